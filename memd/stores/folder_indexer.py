"""Keeps an index in step with a folder.

Events are only hints of where to look; `stat` says what changed. One `reconcile` serves start-up,
events, `settle` and the periodic sweep that makes up for lost events.
"""

import math
import os
import threading
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Protocol

import structlog

from memd.errors import MemdError, StorageError
from memd.records.scan import (
    UNSURE,
    Backlog,
    FileState,
    Rules,
    Scan,
    has_ancestor_in,
    is_under_any,
    scan,
    walk,
)
from memd.stores.watcher import Watcher
from memd.stores.watches import Watches

log = structlog.get_logger()

_BATCH_FILES = 2000
_MANY_HINTS = 500  # the kernel's queue may have overflowed, which it does silently
_RELEASE_SECONDS = 2.0
_FILL_WAIT_SECONDS = 10.0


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
        self.rules = rules
        self.caught_up = threading.Event()  # the index is filled, at the start or after a reset
        self.backlog = 0  # files seen, but not indexed yet
        self.skipped: dict[str, str] = {}
        self.error: str | None = None
        self._awaited_until = 0.0
        self._sink = sink
        self._watcher, self._looks = watcher, watcher.looks
        self._watches = Watches(self, watcher)
        self._scan_seconds = 0.0
        self._sweep_at = 0.0
        self._release_at = math.inf
        self._hints: set[str] = set()
        self._noting = threading.Lock()
        self._reconciling = threading.Lock()  # whole scans, so that two do not read files twice
        self._updating = threading.Lock()  # one batch, so that a write overtakes an import
        self._started = self._stopped = False

    @property
    def polling(self) -> bool:
        return self in self._watcher.refused

    @property
    def watch_problem(self) -> str | None:
        if not self.polling:
            return None
        return (
            "The system has no file watches left, so changes show with a delay. "
            "Raise fs.inotify.max_user_watches, then run `memd stop`."
        )

    def start(self) -> None:
        self._watches.start()
        self._started = True
        self._looks.ask(self, time.monotonic())

    def hurry(self) -> None:
        """Its next look goes before those that nobody waits for."""
        if self._started:
            self._looks.ask(self)

    def stop(self) -> None:
        """Once it returns, the sink gets no more calls."""
        self._stopped = True
        self.caught_up.set()
        with self._reconciling, self._updating:
            self._watcher.forget(self)
            self._looks.forget(self)

    def expect_fill(self) -> None:
        """The index is about to be filled, and for a while queries should wait for that."""
        self._awaited_until = time.monotonic() + _FILL_WAIT_SECONDS
        self.caught_up.clear()

    def await_fill(self) -> None:
        if not self.caught_up.is_set():
            self.hurry()
            self.caught_up.wait(max(0, self._awaited_until - time.monotonic()))

    def await_caught_up(self) -> None:
        """As `await_fill`, however long it takes."""
        if not self.caught_up.is_set():
            self.hurry()
            self.caught_up.wait()

    def hint(self, parts: Iterable[str]) -> None:
        """Asks for a look at these files or folders, soon. The root is `""`."""
        matters = [p for p in parts if not p or self.rules.takes(p) or self.rules.enters(p)]
        self._watches.doubt(matters)
        self.look_again(matters)

    def look_again(self, parts: Collection[str]) -> None:
        """As `hint`, for what is known to be watched."""
        with self._noting:
            self._hints.update(parts)
        if parts:
            self.hurry()

    def tick(self) -> None:
        if self._watches.has_new_root():  # it sends no more events
            self.look_again([""])

    def cool(self) -> None:
        self._release_at = 0.0

    def look(self) -> None:
        if self._stopped:
            return
        with self._noting:
            parts, self._hints = self._hints, set()
        if time.monotonic() >= self._sweep_at or len(parts) > _MANY_HINTS:
            parts = {""}
        try:
            if not self._sweep_at:  # spares most stores, which are flat, a second scan at start
                self._watcher.hurry(self)
            if parts:
                self.reconcile(parts)
            if time.monotonic() >= self._release_at:
                self._release_writers()
            self.error = None if "" in parts else self.error
        except Exception as error:
            log.error("indexing failed", root=str(self.root), exc_info=True)
            known = isinstance(error, MemdError)
            self.error = str(error) if known else f"Indexing failed: {error!r}."
        if self._stopped:
            return
        if "" in parts:
            self._sweep_at = time.monotonic() + self._rest_until_sweep()
            self.caught_up.set()
        elif self.error:
            self._sweep_at = min(self._sweep_at, time.monotonic() + self._rest_until_sweep())
        self._looks.ask(self, min(self._sweep_at, self._release_at))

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

    def is_behind(self, file: str) -> bool:
        """Whether the file has come, gone or changed since it was indexed."""
        state = scan(self.root, self.rules, file).files.get(file)
        return self._differs(file, state) if state else self._sink.stamp(file) is not None

    def _rest_until_sweep(self) -> float:
        pace, other = self._looks.sweeps, self._looks.polls
        if self.polling or self.error:
            pace, other = other, pace
        other.forget(self)
        # A root that has just gone is often about to be made again.
        return min(pace.rest_after(self, self._scan_seconds), max(1, self._watches.seconds_gone))

    def _release_writers(self) -> None:
        with self._reconciling:
            try:
                with self._updating:
                    self._release_at = math.inf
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
        parts = {""} if "" in parts else {p for p in parts if not has_ancestor_in(p, parts)}
        changed, missing = self._scan(parts)
        # Looked at afresh, since `refresh` may have indexed a file that is newer than the scan.
        for start in range(0, len(missing), _BATCH_FILES):
            with self._updating:
                self._update(missing[start : start + _BATCH_FILES])
        while changed and not self._stopped:
            self.backlog = len(changed)
            with self._updating:
                self._send(changed.take(_BATCH_FILES), ())
            time.sleep(0)  # lets a waiting `refresh` have the lock
        self.backlog = 0

    def _scan(self, parts: set[str]) -> tuple[Backlog, list[str]]:
        """The files that differ from the index, and those that only the index has."""
        began, found, changed = time.thread_time(), Scan(), Backlog()
        if "" in parts:
            self._watches.note_root()
        unseen = {part for part in parts if self._sink.stamp(part) is not None}
        if folders := {part for part in parts if not part or part in self._watches.folders}:
            unseen.update(file for file in self._sink.files() if is_under_any(file, folders))
        for part in parts:
            for file, state in walk(self.root, self.rules, part, found):
                unseen.discard(file)
                if self._differs(file, state):
                    changed.add(file, state)
        self._watches.note_scan(folders, found.folders)
        self.skipped = {
            path: why for path, why in self.skipped.items() if not is_under_any(path, parts)
        } | found.skipped
        if "" in parts:
            self._scan_seconds = time.thread_time() - began
        unreadable = {path for path in found.skipped if self._is_unreadable(path)}
        return changed, [file for file in unseen if not is_under_any(file, unreadable)]

    def _update(self, files: Iterable[str], forced: bool = False) -> None:
        """Looks at files afresh, while the lock is held."""
        asked, found = list(files), Scan()
        for file in asked:
            scan(self.root, self.rules, file, found)
        states = {file: found.files[file] for file in asked if file in found.files}
        changed = {f: state for f, state in states.items() if forced or self._differs(f, state)}
        removed = [f for f in asked if f not in states and self._sink.stamp(f) is not None]
        if changed or removed:
            self._send(changed, removed)

    def _send(self, changed: Mapping[str, FileState], removed: Collection[str]) -> None:
        if self._stopped:
            return
        try:
            self._sink.update(changed, removed)
        finally:
            self._release_at = time.monotonic() + _RELEASE_SECONDS
            self._looks.ask(self, self._release_at)
            self._looks.keep_warm(self)

    def _differs(self, file: str, state: FileState) -> bool:
        return state.stamp == UNSURE or self._sink.stamp(file) != state.stamp

    def _is_unreadable(self, path: str) -> bool:
        """What is under such a folder stays indexed. A missing root or a link is simply gone."""
        full = os.path.join(self.root, path)
        return os.path.isdir(full) and not os.path.islink(full)
