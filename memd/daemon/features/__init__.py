"""What the daemon offers, one feature a module."""
