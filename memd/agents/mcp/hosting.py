"""Reaching the host, starting it, and stopping it."""

import fcntl
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from memd import sockets
from memd.agents.mcp import frames
from memd.client import connected
from memd.errors import Unavailable
from memd.paths import Paths

_PATIENCE_SECONDS = 10
_ATTEMPTS = 3
# The host outlives its agent, so it gets only what Python needs, and what tells whose it is.
_CARRIED = re.compile("(PYTHON|LD_|DYLD_).*|HOME|MEMD_HOME")


def join(paths: Paths, hello: bytes) -> socket.socket:
    """A link on which `hello` was welcomed.

    Where no host can be had, as in a sandbox or with too long a path, this process is its own.
    """
    for _ in range(_ATTEMPTS):  # a host may be ending, or too old
        try:
            return _greeted(_connect_or_start(paths), hello)
        except TimeoutError:
            break
        except OSError:
            continue
    from memd.agents.mcp.server import serve_alone

    ours, theirs = socket.socketpair()
    threading.Thread(target=serve_alone, args=[theirs], daemon=True).start()
    return _greeted(ours, hello)


def stop(path: Path) -> None:
    """Relays that are still open start another host when they next need one."""
    with suppress(OSError):
        identity = sockets.identity(path)
        with suppress(ConnectionError, TimeoutError), _connect(path) as link:
            link.sendall(frames.encode("stop"))
            link.recv(1)  # returns when the process has ended
        if path.is_socket():  # of one that was killed, or hangs
            sockets.remove(path, identity)


def _connect_or_start(paths: Paths) -> socket.socket:
    with suppress(FileNotFoundError, ConnectionRefusedError):
        return _connect(paths.mcp_socket)
    paths.state.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(paths.state / "mcp.lock", "ab") as lock, suppress(Unavailable):  # another came first
        fcntl.flock(lock, fcntl.LOCK_EX)  # all relays lose a host at the same moment
        _start(paths.mcp_socket)
    return _connect(paths.mcp_socket)


def _connect(path: Path) -> socket.socket:
    link = connected(str(path), _PATIENCE_SECONDS)
    if sockets.peer_user(link) != os.geteuid():
        link.close()
        raise PermissionError(f"Another user listens at {path}.")
    return link


def _start(path: Path) -> None:
    """The socket is open before the host is, so relays that come meanwhile start no other."""
    with sockets.listen(path) as listener:
        arguments = [str(listener.fileno()), str(path.stat().st_ino)]
        host = subprocess.Popen(
            [sys.executable, "-P", "-m", "memd.agents.mcp.host", *arguments],
            env={name: value for name, value in os.environ.items() if _CARRIED.fullmatch(name)},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
    threading.Thread(target=host.wait, daemon=True).start()


def _greeted(link: socket.socket, hello: bytes) -> socket.socket:
    try:
        link.sendall(hello)
        with link.makefile("rb") as lines:  # nothing follows until the relay has sent more
            if not frames.decode(lines.readline()):
                raise ConnectionResetError("The MCP host hung up.")
    except OSError:
        link.close()
        raise
    link.settimeout(None)
    return link
