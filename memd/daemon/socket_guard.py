"""Ends a daemon that nobody can reach, since its lock would keep the next one from starting.

That happens when someone deletes the socket, or systemd puts its own in the place.
"""

import threading
from pathlib import Path

import structlog

log = structlog.get_logger()


class SocketGuard:
    def __init__(self, socket: Path, stopping: threading.Event) -> None:
        self._socket, self._stopping = socket, stopping
        self._ours = self._identity()

    def check(self) -> None:
        if self._ours is not None and self._identity() != self._ours:
            log.warning("the socket is gone or replaced, so the daemon ends")
            self._stopping.set()

    def _identity(self) -> int | None:
        try:
            return self._socket.stat().st_ino
        except FileNotFoundError:
            return None
