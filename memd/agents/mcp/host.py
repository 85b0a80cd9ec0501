"""The process that serves every relay. `hosting.py` starts it, with its socket already open."""

import asyncio
import os
import signal
import socket
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import NoReturn

from memd import sockets
from memd.agents.mcp.server import Channel, serve
from memd.api import VERSION, is_newer

_LINGER_SECONDS = 10  # for a script that runs one agent after another
_CHECK_SECONDS = 2


class Host:
    """It may end at any moment, since relays send again what was not answered."""

    def __init__(self, listener: socket.socket, identity: int) -> None:
        self._listener, self._identity = listener, identity
        self._path = Path(listener.getsockname())
        self._connections: set[asyncio.Task[None]] = set()
        self._last_left = time.monotonic()

    async def run(self) -> NoReturn:
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._end)
        accepting = asyncio.create_task(self._accept())
        try:
            while not accepting.done() and self._is_wanted():
                await asyncio.sleep(_CHECK_SECONDS)
        finally:
            self._end()

    def _is_wanted(self) -> bool:
        in_use = bool(self._connections) or time.monotonic() - self._last_left < _LINGER_SECONDS
        return in_use and sockets.identity(self._path) == self._identity

    async def _accept(self) -> None:
        self._listener.setblocking(False)
        while True:
            link, _ = await asyncio.get_running_loop().sock_accept(self._listener)
            connection = asyncio.create_task(self._serve(link))
            self._connections.add(connection)
            connection.add_done_callback(self._forget)

    async def _serve(self, link: socket.socket) -> None:
        with closing(await Channel.over(link)) as channel:
            if sockets.peer_user(link) == os.geteuid() and (first := await channel.receive()):
                if first["kind"] == "stop" or is_newer(first["version"], VERSION):
                    self._end()
                await serve(channel, first)

    def _forget(self, connection: asyncio.Task[None]) -> None:
        self._connections.remove(connection)
        self._last_left = time.monotonic()

    def _end(self) -> NoReturn:
        sockets.remove(self._path, self._identity)
        os._exit(0)


if __name__ == "__main__":
    descriptor, identity = map(int, sys.argv[1:3])
    asyncio.run(Host(socket.socket(fileno=descriptor), identity).run())
