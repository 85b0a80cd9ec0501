"""The memd command, one module per area."""
