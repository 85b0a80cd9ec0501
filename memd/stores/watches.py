"""The folders of one tree, as scans have found them, each with a watch."""

import math
import threading
import time
from collections.abc import Collection, Iterable
from pathlib import Path

from memd.records.scan import is_under_any
from memd.stores.watcher import Listener, Watcher


class Watches:
    """One thread scans at a time. Any may `doubt`."""

    def __init__(self, listener: Listener, watcher: Watcher) -> None:
        self.folders = {""}  # replaced whole
        self._listener, self._watcher = listener, watcher
        self._root_identity = _identity(listener.root)
        self._root_changed_at = time.monotonic()
        self._doubted: set[str] = set()
        self._doubting = threading.Lock()

    @property
    def seconds_gone(self) -> float:
        """For how long the root has been missing. Infinite, if it is there."""
        return math.inf if self._root_identity else time.monotonic() - self._root_changed_at

    def start(self) -> None:
        self._watcher.watch(self._listener, self.folders, ())

    def doubt(self, parts: Iterable[str]) -> None:
        """A folder that was deleted and made again has the same name, but no watch."""
        with self._doubting:
            self._doubted |= self.folders.intersection(parts)

    def has_new_root(self) -> bool:
        return _identity(self._listener.root) != self._root_identity

    def note_root(self) -> None:
        """Call it before a whole scan."""
        identity = _identity(self._listener.root)
        if identity != self._root_identity:
            self._root_identity, self._root_changed_at = identity, time.monotonic()
            self.doubt([""])

    def note_scan(self, scanned: Collection[str], found: Collection[str]) -> None:
        """`scanned` are known folders, and `found` all that there are now at or under any part."""
        with self._doubting:
            doubted, self._doubted = self._doubted, set()
        if not (scanned or found or doubted):
            return
        before = self.folders
        kept = {folder for folder in before if not is_under_any(folder, scanned)}
        self.folders = kept.union(found)
        unwatched = (self.folders - before) | (self.folders & doubted)
        has_spare_watches = before - self.folders and self._listener not in self._watcher.refused
        if unwatched or has_spare_watches:
            self._watcher.watch(self._listener, self.folders, unwatched)


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
