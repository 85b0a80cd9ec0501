"""Ends a daemon that nobody can reach, since its lock would keep the next one from starting.

That happens when someone deletes the socket, or systemd puts its own in the place.
"""

import threading
from pathlib import Path

import structlog

from memd.sockets import identity

log = structlog.get_logger()


class SocketGuard:
    def __init__(self, socket: Path, stopping: threading.Event) -> None:
        self._socket, self._stopping = socket, stopping
        self._ours = identity(socket)

    def check(self) -> None:
        if self._ours is not None and identity(self._socket) != self._ours:
            log.warning("the socket is gone or replaced, so the daemon ends")
            self._stopping.set()
