"""Serves the page on a random port of the loopback interface, until it is ended."""

import html
import os
import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from memd.ui.guard import Guard
from memd.ui.routes import application

_DOOR_SECONDS = 60


def serve(cwd: str, opens_browser: bool, announce: Callable[[str], None]) -> None:
    secret = secrets.token_urlsafe(24)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # Else the body of a response waits 40 ms for the acknowledgement of its head.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        door = _Door(f"http://127.0.0.1:{port}/{secret}/")
        config = uvicorn.Config(
            Guard(application(secret, cwd), port, secret, door.close),
            log_level="error",
            access_log=False,  # every line would hold the secret
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        for ending in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, signal.default_int_handler)
        try:
            announce(door.address)
            if opens_browser:
                door.open()
            uvicorn.Server(config).run([listener])
        except KeyboardInterrupt:
            pass
        finally:
            door.close()


class _Door:
    """A file that leads the browser to the page, since any user can read a command's arguments.

    It lies in the home folder itself: a browser from a snap reads neither /tmp nor hidden folders.
    """

    def __init__(self, address: str) -> None:
        self.address = address
        self._file: Path | None = None

    def open(self) -> None:
        file = Path.home() / f"memd-ui-{secrets.token_hex(4)}.html"
        with suppress(OSError):  # the address has been printed
            with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as door:
                self._file = file
                door.write(f'<meta http-equiv="refresh" content="0;{html.escape(self.address)}">')
            # On a thread, since some browsers return only when they are closed.
            threading.Thread(target=self._show, args=[file], daemon=True).start()

    def close(self) -> None:
        if file := self._file:
            self._file = None
            file.unlink(missing_ok=True)

    def _show(self, file: Path) -> None:
        timer = threading.Timer(_DOOR_SECONDS, self.close)
        timer.daemon = True
        timer.start()
        if not webbrowser.open(file.as_uri()):
            self.close()
