"""Keeps an index in step with a folder.

Events are only hints of where to look; `stat` says what changed. One `reconcile` serves start-up,
events, `settle` and the periodic sweep that makes up for lost events.
"""

import os
import threading
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Protocol

import structlog

from memd.errors import MemdError, StorageError
from memd.records.scan import UNSURE, FileState, Rules, Scan, is_under, scan
from memd.stores.watcher import Watcher

log = structlog.get_logger()

_BATCH_FILES = 2000
_MANY_HINTS = 500  # the kernel's queue may have overflowed, which it does silently
_RELEASE_SECONDS = 2.0
_FILL_WAIT_SECONDS = 10.0
# Between sweeps: at least this long, and long enough to keep their cost under a share of a core.
_SWEEP_SECONDS, _SWEEP_SHARE = 120.0, 0.001
_POLL_SECONDS, _POLL_SHARE = 2.0, 0.005


class Sink(Protocol):
    """An index, as its indexer sees it. One thread at a time changes it."""

    def stamp(self, file: str) -> int | None: ...

    def files(self) -> Collection[str]: ...

    def update(self, changed: Mapping[str, FileState], removed: Collection[str]) -> None:
        """Raises `Restart` if the index had to be emptied."""

    def release_writers(self) -> None:
        """Nothing has changed for a while. It may raise `Restart` too."""


class Restart(StorageError):
    """The index was emptied. A caller sees this only if filling it again fails too."""


class FolderIndexer:
    def __init__(self, root: Path, rules: Rules, sink: Sink, watcher: Watcher) -> None:
        self.root = root
        self.prefix = os.path.join(root, "")
        self.rules = rules
        self.caught_up = threading.Event()  # the index is filled, at the start or after a reset
        self.backlog = 0  # files seen, but not indexed yet
        self.skipped: dict[str, str] = {}
        self.error: str | None = None
        self.polling = False
        self._awaited_until = 0.0
        self._sink = sink
        self._watcher = watcher
        self._folders: set[str] = set()
        self._root_identity: tuple[int, int] | None = None
        self._scan_seconds = 0.0
        self._hints = {""}
        self._stale_watches = True
        self._hinted = threading.Condition()
        self._reconciling = threading.Lock()  # whole scans, so that two do not read files twice
        self._updating = threading.Lock()  # one batch, so that a write overtakes an import
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="indexer", daemon=True)

    @property
    def watch_problem(self) -> str | None:
        if not self.polling:
            return None
        return (
            "The system has no file watches left, so changes show with a delay. "
            "Raise fs.inotify.max_user_watches, then run `memd stop`."
        )

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Once it returns, the sink gets no more calls."""
        with self._hinted:
            self._stopped = True
            self._hinted.notify()
        self.caught_up.set()
        with self._reconciling, self._updating:
            self._watcher.forget(self)

    def expect_fill(self) -> None:
        """The index is about to be filled, and for a while queries should wait for that."""
        self._awaited_until = time.monotonic() + _FILL_WAIT_SECONDS
        self.caught_up.clear()

    def await_fill(self) -> None:
        if not self.caught_up.is_set():
            self.caught_up.wait(max(0, self._awaited_until - time.monotonic()))

    def hint(self, parts: Iterable[str]) -> None:
        """Asks for a look at these files or folders, soon. The root is `""`."""
        matters = [p for p in parts if not p or self.rules.takes(p) or self.rules.enters(p)]
        with self._hinted:
            self._hints.update(matters)
            # A folder that was deleted and made again has the same name, but no watch.
            self._stale_watches |= not self._folders.isdisjoint(matters)
            if matters:
                self._hinted.notify()

    def tick(self) -> None:
        if _identity(self.root) != self._root_identity:  # a replaced root sends no more events
            self.hint([""])

    def reconcile(self, parts: Iterable[str] = ("",)) -> None:
        """Returns once the index holds what these files or folders hold now."""
        with self._reconciling:
            try:
                self._reconcile(set(parts))
            except Restart:
                self._refill()

    def refresh(self, files: Iterable[str]) -> None:
        """`reconcile` for files alone, which does not wait for a long one to end."""
        try:
            with self._updating:
                self._update(files, forced=True)
        except Restart:
            with self._reconciling:
                self._refill()

    def _run(self) -> None:
        last_sweep, released = time.monotonic(), True
        while not self._stopped:
            until_sweep = last_sweep + self._sweep_interval() - time.monotonic()
            with self._hinted:
                self._hinted.wait_for(
                    lambda: self._hints or self._stopped,
                    until_sweep if released else min(until_sweep, _RELEASE_SECONDS),
                )
                parts, self._hints = self._hints, set()
            overdue = time.monotonic() - last_sweep >= self._sweep_interval()
            if overdue or len(parts) > _MANY_HINTS:
                parts = {""}
            try:
                if parts:
                    self.reconcile(parts)
                else:
                    self._release_writers()
                self.error = None if "" in parts else self.error
            except Exception as error:
                log.error("indexing failed", root=str(self.root), exc_info=True)
                known = isinstance(error, MemdError)
                self.error = str(error) if known else f"Indexing failed: {error!r}."
            released = not parts
            last_sweep = time.monotonic() if "" in parts else last_sweep
            self.caught_up.set()

    def _sweep_interval(self) -> float:
        if self.polling or self.error:
            return max(_POLL_SECONDS, self._scan_seconds / _POLL_SHARE)
        return max(_SWEEP_SECONDS, self._scan_seconds / _SWEEP_SHARE)

    def _release_writers(self) -> None:
        with self._reconciling:
            try:
                with self._updating:
                    if not self._stopped:
                        self._sink.release_writers()
            except Restart:
                self._refill()

    def _refill(self) -> None:
        try:
            self._reconcile({""})
        finally:
            self.caught_up.set()

    def _reconcile(self, parts: set[str]) -> None:
        if self._stopped:
            return
        parts = {""} if "" in parts else parts
        found = self._scan(parts)
        unreadable = [path for path in found.skipped if self._is_unreadable(path)]
        folders = [part for part in parts if not part or part in self._folders]
        if folders or found.folders:
            kept = {folder for folder in self._folders if not _under_any(folder, folders)}
            before, self._folders = self._folders, kept.union(found.folders)
            if not (self.polling or before <= self._folders):  # give up the watches of the rest
                self._stale_watches = True
                self._renew_watches(self._folders)
        self.skipped = {
            path: why for path, why in self.skipped.items() if not _under_any(path, parts)
        } | found.skipped

        known = (f for f in self._sink.files() if _under_any(f, folders)) if folders else ()
        stamp = self._sink.stamp
        suspects = [f for f in {*known, *parts} if f not in found.files and stamp(f) is not None]
        with self._updating:  # `refresh` may have indexed a file that is newer than the scan
            self._update(f for f in suspects if not _under_any(f, unreadable))

        changed = [f for f, state in found.files.items() if self._differs(f, state)]
        for start in range(0, len(changed), _BATCH_FILES):
            self.backlog = len(changed) - start
            with self._updating:
                batch = changed[start : start + _BATCH_FILES]
                if not self._stopped:
                    self._sink.update({file: found.files[file] for file in batch}, ())
            time.sleep(0)  # lets a waiting `refresh` have the lock
        self.backlog = 0

    def _scan(self, parts: set[str]) -> Scan:
        """Scans until every folder found was already watched, so that no change falls between."""
        watched = self._folders
        if "" in parts:
            identity = _identity(self.root)
            self._stale_watches |= identity != self._root_identity
            self._root_identity = identity
            if not watched:  # spares most stores, which are flat, a second scan at start
                watched = {""}
        for _ in range(3):
            self._renew_watches(watched)
            began, found = time.thread_time(), Scan()
            for part in parts:
                scan(self.root, self.rules, part, found)
            if "" in parts:
                self._scan_seconds = time.thread_time() - began
            if self.polling or watched.issuperset(found.folders):
                return found
            watched = watched.union(found.folders)
            self._stale_watches = True
        self.hint(parts)  # folders keep appearing
        return found

    def _renew_watches(self, folders: set[str]) -> None:
        if self._stale_watches:
            self._stale_watches = False
            self.polling = not self._watcher.watch(self, folders)

    def _update(self, files: Iterable[str], forced: bool = False) -> None:
        """Looks at files afresh, while the lock is held."""
        asked, found = list(files), Scan()
        for file in asked:
            scan(self.root, self.rules, file, found)
        states = {file: found.files[file] for file in asked if file in found.files}
        changed = {f: state for f, state in states.items() if forced or self._differs(f, state)}
        removed = [f for f in asked if f not in states and self._sink.stamp(f) is not None]
        if (changed or removed) and not self._stopped:
            self._sink.update(changed, removed)

    def _differs(self, file: str, state: FileState) -> bool:
        return state.stamp == UNSURE or self._sink.stamp(file) != state.stamp

    def _is_unreadable(self, path: str) -> bool:
        """What is under such a folder stays indexed. A missing root or a link is simply gone."""
        full = self.prefix + path
        return os.path.isdir(full) and not os.path.islink(full)


def _under_any(path: str, folders: Iterable[str]) -> bool:
    return any(is_under(path, folder) for folder in folders)


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
