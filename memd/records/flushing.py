"""Getting what was written past the drive's own cache, so that it outlasts a loss of power.

On Linux, `fsync` does that. On macOS it only hands the data to the drive, which may keep and
reorder it. `F_FULLFSYNC` empties the drive's cache. That is slow, but covers all that was fsynced
on the device before, so one is enough for many files.
"""

import fcntl
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

FSYNC_STOPS_AT_THE_DRIVE = sys.platform == "darwin"
F_FULLFSYNC, F_BARRIERFSYNC = 51, 85  # of macOS; Python does not name the second


class Bulk:
    """Many writes that share one flush of each drive, when it is closed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._descriptors: dict[int, int] = {}  # by device

    @contextmanager
    def joined(self) -> Iterator[None]:
        """Takes in the writes of the calling thread."""
        token = _bulk.set(self)
        try:
            yield
        finally:
            _bulk.reset(token)

    def note(self, descriptor: int) -> None:
        device = os.fstat(descriptor).st_dev
        with self._lock:
            if device not in self._descriptors:
                self._descriptors[device] = os.dup(descriptor)

    def close(self) -> None:
        for descriptor in self._descriptors.values():
            _ask_drive(descriptor, F_FULLFSYNC)
            os.close(descriptor)
        self._descriptors.clear()


_bulk: ContextVar[Bulk | None] = ContextVar("bulk", default=None)


def sync_file(descriptor: int, *, replaces: bool) -> None:
    """For a draft. If it `replaces` a file, its bytes must be stored before its new name is."""
    os.fsync(descriptor)
    if replaces and FSYNC_STOPS_AT_THE_DRIVE:
        _ask_drive(descriptor, F_BARRIERFSYNC)


def sync_names(folder: Path, *, last: bool) -> None:
    """As the `last` step of a write, it makes the steps before it durable too."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems cannot sync a folder
            os.fsync(descriptor)
        if last and FSYNC_STOPS_AT_THE_DRIVE:
            if bulk := _bulk.get():
                bulk.note(descriptor)
            else:
                _ask_drive(descriptor, F_FULLFSYNC)
    finally:
        os.close(descriptor)


def _ask_drive(descriptor: int, request: int) -> None:
    with suppress(OSError):  # SMB and others refuse, and `fsync` has done what can be done there
        fcntl.fcntl(descriptor, request)
