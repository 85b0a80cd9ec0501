"""What systemd and the daemon tell each other. Without systemd, none of it does anything."""

import os
import socket
from contextlib import suppress

_FIRST_INHERITED_DESCRIPTOR = 3


class Supervisor:
    def __init__(self) -> None:
        # Taken out of the environment, so that child processes do not answer for the daemon.
        take = os.environ.pop
        ours = str(os.getpid())
        self._address = take("NOTIFY_SOCKET", "")
        self._inherits = take("LISTEN_PID", "") == ours and take("LISTEN_FDS", "0") != "0"
        watchdog = take("WATCHDOG_USEC", "")
        watched = watchdog.isdecimal() and take("WATCHDOG_PID", ours) == ours
        self.heartbeat_seconds = int(watchdog) / 2e6 if watched and int(watchdog) else None

    def inherited_listener(self) -> socket.socket | None:
        if not self._inherits:
            return None
        listener = socket.socket(fileno=_FIRST_INHERITED_DESCRIPTOR)
        listener.set_inheritable(False)
        return listener

    def notify(self, message: str) -> None:
        if self._address:
            abstract = self._address.startswith("@")
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link, suppress(OSError):
                address = "\0" + self._address[1:] if abstract else self._address
                link.sendto(message.encode(), socket.MSG_DONTWAIT, address)
