"""The Unix socket. Each connection has a thread, so a stalled client holds up nobody.

Idle threads wait in `accept` themselves: a request is served by the thread that the kernel woke,
with no hand-over.
"""

import os
import socket
import threading
import time
from contextlib import closing, suppress
from typing import BinaryIO

import structlog

from memd.api import MAX_REQUEST_BYTES
from memd.daemon import rpc
from memd.errors import Refused, TooLarge
from memd.sockets import peer_user

log = structlog.get_logger()

MAX_CONNECTIONS = 512
_SPARE_THREADS = 8


class Server:
    def __init__(self, listener: socket.socket, dispatcher: rpc.Dispatcher) -> None:
        self._listener = listener
        self._dispatcher = dispatcher
        self._lock = threading.Lock()
        self._accepting = 0
        # Oldest first, with whether a request is being answered.
        self._links: dict[socket.socket, bool] = {}

    def start(self) -> None:
        self._listener.setblocking(True)
        with self._lock:
            self._add_thread()

    def drain(self, seconds: float) -> None:
        """Gives the requests under way some time to send their replies."""
        deadline = time.monotonic() + seconds
        while any(self._links.copy().values()) and time.monotonic() < deadline:
            time.sleep(0.005)

    def _add_thread(self) -> None:
        self._accepting += 1
        threading.Thread(target=self._accept, name="request", daemon=True).start()

    def _accept(self) -> None:
        while True:
            try:
                link, _ = self._listener.accept()
            except OSError as error:  # out of descriptors, say
                log.warning("cannot accept", error=str(error))
                time.sleep(0.2)
                continue
            with self._lock:
                self._accepting -= 1
                self._make_room()
                self._links[link] = False
                if not self._accepting:
                    self._add_thread()
            with link, suppress(OSError):
                self._serve(link)
            with self._lock:
                del self._links[link]
                if self._accepting >= _SPARE_THREADS:
                    return
                self._accepting += 1

    def _make_room(self) -> None:
        if len(self._links) >= MAX_CONNECTIONS:
            idle = [link for link, busy in self._links.items() if not busy]
            for link in idle[: len(self._links) - MAX_CONNECTIONS + 1]:
                with suppress(OSError):
                    link.shutdown(socket.SHUT_RDWR)

    def _serve(self, link: socket.socket) -> None:
        if peer_user(link) != os.geteuid():
            link.sendall(rpc.failure(None, Refused("This daemon serves only its own user.")))
            return
        peer = _Peer(link)
        with link.makefile("rb") as lines, closing(peer):
            while line := lines.readline(MAX_REQUEST_BYTES + 1):
                if len(line) > MAX_REQUEST_BYTES and not line.endswith(b"\n"):
                    error = TooLarge("The request is over the limit of 8 MiB. Send less text.")
                    peer.send(rpc.failure(None, error))
                    _skip_line(lines)
                elif not line.isspace():
                    self._links[link] = True
                    reply = self._dispatcher.answer(line)
                    peer.send(reply.line)
                    self._links[link] = False
                    if reply.notifications is not None:
                        peer.subscribe(reply.notifications)


class _Peer:
    """The sending side of a connection, which replies and notifications share."""

    def __init__(self, link: socket.socket) -> None:
        self._link = link
        self._sending = threading.Lock()
        self._closed = False

    def send(self, line: bytes) -> None:
        with self._sending:
            self._link.sendall(line)

    def subscribe(self, notifications: rpc.Notifications) -> None:
        threading.Thread(target=self._notify, args=[notifications], daemon=True).start()

    def close(self) -> None:
        self._closed = True
        with suppress(OSError):
            self._link.shutdown(socket.SHUT_RDWR)  # also ends a send that is stuck

    def _notify(self, notifications: rpc.Notifications) -> None:
        with closing(self), closing(notifications), suppress(OSError):
            for notification in notifications:
                if self._closed:
                    break
                if notification:
                    self.send(rpc.encode({"jsonrpc": "2.0", **notification}))


def _skip_line(lines: BinaryIO) -> None:
    while (rest := lines.readline(2**20)) and not rest.endswith(b"\n"):
        pass
