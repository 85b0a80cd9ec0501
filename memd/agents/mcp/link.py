"""The relay's end of a link to the host."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from memd import sockets
from memd.agents.mcp import frames
from memd.api import Json
from memd.paths import Paths


class Link:
    """It connects and sends in threads of its own, so the relay never waits for a host.

    `deliver` gets each frame, and at last `None`.
    """

    def __init__(
        self, paths: Paths, follow_roots: bool, deliver: Callable[[Json | None], None]
    ) -> None:
        self._paths, self._follow_roots, self._deliver = paths, follow_roots, deliver
        self._outgoing: SimpleQueue[bytes | None] = SimpleQueue()
        self._joined: tuple[socket.socket, int | None] | None = None  # with its file's identity
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, kind: str, **keys: object) -> None:
        self._outgoing.put(frames.encode(kind, **keys))

    def end_if_stopped(self) -> None:
        """A host that hangs does not end at `memd stop`, but it loses its socket's file."""
        with suppress(OSError):
            if self._joined and self._joined[1] != sockets.identity(self._paths.mcp_socket):
                self._joined[0].shutdown(socket.SHUT_RDWR)

    def _read(self) -> None:
        try:
            with self._join() as link, link.makefile("rb") as lines, suppress(OSError):
                threading.Thread(target=self._write, args=[link.dup()], daemon=True).start()
                while frame := frames.decode(lines.readline()):
                    self._deliver(frame)
        finally:
            self._outgoing.put(None)
            self._deliver(None)

    def _join(self) -> socket.socket:
        # The first answers go out without waiting for these.
        from memd.agents.mcp import calls, hosting

        hello = frames.encode("hello", follow_roots=self._follow_roots, **calls.offer())
        link = hosting.join(self._paths, hello)
        with suppress(OSError):
            self._joined = link, sockets.identity(self._paths.mcp_socket)
        return link

    def _write(self, link: socket.socket) -> None:
        with link, suppress(OSError):
            while line := self._outgoing.get():
                link.sendall(line)
