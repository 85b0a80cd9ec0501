"""Installing the daemon as a systemd or launchd user service."""
