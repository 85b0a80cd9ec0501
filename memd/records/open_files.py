"""Telling whether a program has a file open for writing.

Linux refuses a read lease on such a file. Elsewhere, on another user's file, and on network file
systems, which refuse leases for other reasons too, there is no telling.
"""

import fcntl
import functools
import os
import signal
import sys
import time
from pathlib import Path

_NETWORK_FILE_SYSTEMS = {"nfs", "nfs4", "cifs", "smb3"}
_EMPTY_SECONDS = 60.0


def has_writer(descriptor: int) -> bool | None:
    """`None` if there is no telling. The descriptor must be open for reading alone."""
    if sys.platform != "linux" or _is_on_network(os.fstat(descriptor).st_dev):
        return None
    try:
        # Whoever opens the file during the lease sets off a signal, and the usual one would end us.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False


def is_being_written(path: Path) -> bool:
    """Where there is no telling, a file that has only just been emptied is taken to be."""
    try:
        descriptor = open_to_read(path)
    except OSError:
        return False
    try:
        known, status = has_writer(descriptor), os.fstat(descriptor)
    finally:
        os.close(descriptor)
    if known is None:
        return not status.st_size and abs(time.time() - status.st_mtime) < _EMPTY_SECONDS
    return known


def open_to_read(path: Path) -> int:
    return os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)


@functools.cache
def _is_on_network(device: int) -> bool:
    try:
        mounts = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    except OSError:
        return False
    number = f"{os.major(device)}:{os.minor(device)}"
    kinds = {line.partition(" - ")[2].split()[0] for line in mounts if line.split()[2] == number}
    return not kinds.isdisjoint(_NETWORK_FILE_SYSTEMS)
