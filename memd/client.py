"""The Python client. It imports the standard library only, so that commands start at once."""

from __future__ import annotations

import json
import os
import socket
import warnings
from collections.abc import Iterator, Mapping

from memd import api
from memd.api.calls import Calls, Folder
from memd.environment import full_path, locations
from memd.errors import MemdError, OutdatedDaemon, SocketDenied, Stopping, TooLarge, Unavailable

TYPE_CHECKING = False  # importing typing would add a tenth to a shell search
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from memd.paths import Paths


class Client(Calls):
    """Talks to the daemon, and starts it if none answers.

    Each call has a connection of its own, so a client outlives restarts of the daemon and can be
    shared by threads. Failures raise `MemdError`. `timeout` bounds each wait for the daemon.
    """

    def __init__(
        self,
        socket_path: Folder | None = None,
        *,
        autostart: bool | None = None,
        timeout: float | None = None,
    ) -> None:
        self._socket = full_path(socket_path or locations()["socket"])
        allowed = os.environ.get("MEMD_AUTOSTART", "").lower() not in ("0", "false", "no", "off")
        self._autostart = allowed if autostart is None else autostart
        self._timeout = timeout

    def call(self, method: str, /, **params: object) -> Any:
        """Calls any method. `None` leaves a parameter out; `cwd` brings `MEMD_STORE_DIR` along."""
        result, replies = self._open(method, params)
        replies.close()
        return result

    def _stream(self, method: str, /, **params: object) -> Iterator[Any]:
        """Yields each notification from the moment that this returns."""
        _, replies = self._open(method, params)

        def notifications() -> Iterator[Any]:
            with replies:
                while True:
                    yield self._read(replies)["params"]

        return notifications()

    def _open(self, method: str, params: dict[str, object]) -> tuple[Any, BinaryIO]:
        sent: api.Json = {key: value for key, value in params.items() if value is not None}
        if "cwd" in sent:
            sent["cwd"] = full_path(sent["cwd"])
            if store_dir := os.environ.get("MEMD_STORE_DIR"):
                sent.setdefault("store_dir", os.path.expanduser(store_dir))
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": sent}
        try:
            return self._exchange(request | {"client": api.VERSION})
        except OutdatedDaemon as notice:
            if self._autostart:
                self._exchange(request | {"method": "stop", "params": {}})[1].close()
                self._await_exit()
            else:
                warnings.warn(str(notice), stacklevel=4)
        except Stopping:
            self._await_exit()
        return self._exchange(request)

    @property
    def _paths(self) -> Paths:
        from memd.paths import Paths, absolute

        return Paths.from_environment()._replace(socket=absolute(self._socket))

    def _await_exit(self) -> None:
        from memd.autostart import wait_for_exit

        wait_for_exit(self._paths, self._timeout)

    def _exchange(self, request: Mapping[str, object]) -> tuple[Any, BinaryIO]:
        line = json.dumps(request, ensure_ascii=False, default=_plain).encode(errors="replace")
        if len(line) > api.MAX_REQUEST_BYTES:
            raise TooLarge("The request is over the limit of 8 MiB. Send less text.")
        with self._connect() as link:
            try:
                link.sendall(line + b"\n")
            except OSError as error:
                raise Unavailable(f"The daemon took no request ({error}). Try again.") from error
            replies = link.makefile("rb")  # keeps the connection until it is closed itself
        try:
            return self._read(replies)["result"], replies
        except BaseException:
            replies.close()
            raise

    def _read(self, replies: BinaryIO) -> api.Json:
        try:
            line = replies.readline()
        except OSError as error:
            raise Unavailable(f"The daemon did not answer ({error}). See `memd logs`.") from error
        if not line.endswith(b"\n"):
            raise Unavailable("The daemon closed the connection. See `memd logs`.")
        reply: api.Json = json.loads(line)
        if "error" in reply:
            raise MemdError.from_reply(reply["error"]["code"], reply["error"]["message"])
        return reply

    def _connect(self) -> socket.socket:
        if link := self._dial():
            return link
        if not self._autostart:
            raise Unavailable(f"No daemon answers at {self._socket}. Start one with `memd serve`.")
        from memd.autostart import start_daemon

        return start_daemon(self._paths, self._dial, self._timeout)

    def _dial(self) -> socket.socket | None:
        try:
            return connected(self._socket, self._timeout)
        except (FileNotFoundError, ConnectionRefusedError):
            return None
        except PermissionError as error:
            raise SocketDenied(
                f"This process may not use the socket {self._socket} ({error.strerror}). "
                "The likely cause is an agent's sandbox. From there, use memd's MCP tools, such as "
                "`search`, `remember` and `feedback`. Otherwise, check who owns the socket "
                "and its folder."
            ) from error
        except OSError as error:
            raise Unavailable(
                f"Cannot use the socket {self._socket} ({error}). "
                "MEMD_SOCKET can name another path, of at most 103 bytes."
            ) from error


def connected(path: str, timeout: float | None) -> socket.socket:
    link = socket.socket(socket.AF_UNIX)
    link.settimeout(timeout)
    try:
        link.connect(path)
    except OSError:
        link.close()
        raise
    return link


def _plain(value: Any) -> str | list[object]:
    return str(os.fspath(value)) if isinstance(value, os.PathLike) else list(value)
