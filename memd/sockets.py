"""Unix sockets that serve one user."""

import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path

from memd.errors import Unavailable
from memd.paths import MAX_SOCKET_BYTES


def listen(path: Path) -> socket.socket:
    """Binds the socket for its owner alone, in place of a dead one."""
    if len(bytes(path)) > MAX_SOCKET_BYTES:
        raise Unavailable(
            f"The socket's path, {path}, is over {MAX_SOCKET_BYTES} bytes. "
            "Set MEMD_SOCKET to a shorter one."
        )
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(path)) == 0:
                raise Unavailable(f"Something else listens at {path}. Stop it, or set MEMD_SOCKET.")
        path.unlink()
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    path.chmod(0o600)  # before `listen`, so nobody can connect earlier
    listener.listen(socket.SOMAXCONN)
    return listener


def peer_user(link: socket.socket) -> int:
    if sys.platform == "darwin":
        sol_local, local_peercred, xucred_size = 0, 1, 76
        credentials = link.getsockopt(sol_local, local_peercred, xucred_size)
    else:
        credentials = link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int(struct.unpack_from("2I", credentials)[1])  # the second field of both structures


def identity(path: Path) -> int | None:
    """Tells a socket's file from one that takes its place."""
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None


def remove(path: Path, ours: int | None) -> None:
    """Leaves a socket that someone else, such as systemd, has put in the place."""
    with suppress(OSError):
        if identity(path) == ours:
            path.unlink()
