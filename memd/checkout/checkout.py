"""One work tree, with all that has been read of it."""

import hashlib
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from memd.checkout.arrivals import Arrival, Arrivals
from memd.checkout.files import read_status
from memd.checkout.git import Git, GitProcesses
from memd.checkout.history import History, read_history
from memd.checkout.inspector import Inspector, Outdated
from memd.checkout.marks import Mark
from memd.checkout.subjects import Subject
from memd.errors import InvalidInput
from memd.records.files import write_atomic
from memd.repositories import WorkTree

_FORMAT = 2  # raise it when `History`, or what counts as a definition, changes
_PORTION = 2000  # commits whose patches are read at once; a check waits only for the first portion
_WORTH_SAVING = 100  # commits


class Report(NamedTuple):
    outdated: list[Outdated]
    arrivals: dict[Mark, Arrival]
    limits: list[str]  # why something may have been missed
    has_more_to_read: bool = False


class Checkout:
    def __init__(self, processes: GitProcesses, tree: WorkTree, cache_folder: Path) -> None:
        self.tree = tree
        self.used_at = time.monotonic()
        self._git, self._cache_folder = Git(processes, tree.root), cache_folder
        self.lock = threading.RLock()
        self._history = History()
        self._cache_file: Path | None = None
        self._unsaved = 0
        self._inspector, self._arrivals = Inspector(), Arrivals()

    def examine(self, subjects: list[Subject]) -> Report:
        """As the checkout is now."""
        git, has_symbols = self._git, _name_symbols(subjects)
        with self.lock:
            status = read_status(git)
            arrivals = self._arrivals.of(git, status, _marks_of(subjects))
            if status.head is None or not any(subject.names for subject in subjects):
                return Report([], arrivals, [])
            history = self._history_of(git, status.head)
            if has_symbols and (newest := history.unread_among(_PORTION)):
                history.read_symbols(git, newest)
                self._unsaved += len(newest)
            self._inspector.look_at(git, status, history)
            outdated = self._inspector.outdated(git, subjects)
            limits = self._inspector.limits(has_symbols)
            if self.tree.shallow_ends():
                limits.append("This clone is shallow, so what went before its start is unknown.")
            self.save()
            return Report(outdated, arrivals, limits, has_symbols and self._inspector.unread > 0)

    def examine_since(self, subjects: list[Subject], revision: str) -> Report:
        """Only what has been lost since HEAD parted from a revision."""
        git, has_symbols = self._git, _name_symbols(subjects)
        status = read_status(git)
        advice = " This clone is shallow: fetch more of it." if self.tree.shallow_ends() else ""
        if not (commit := git.commit_of(revision)):
            raise InvalidInput(f"{revision[:200]!r} is no commit of {git.root}.{advice}")
        if not status.head or not (base := git.merge_base(status.head, commit)):
            raise InvalidInput(f"{revision!r} and HEAD have no commit in common.{advice}")
        history, inspector = read_history(git, status.head, after=base), Inspector()
        while has_symbols and (unread := history.unread):
            history.read_symbols(git, unread[:_PORTION])
        inspector.look_at(git, status, history)
        return Report(inspector.outdated(git, subjects), {}, inspector.limits(has_symbols))

    def read_on(self) -> bool:
        """Reads the symbols of older commits, without holding up a check. Says if more remain."""
        history = self._history
        if portion := history.unread[:_PORTION]:
            history.read_symbols(self._git, portion)
            self._unsaved += len(portion)
        return bool(history.unread)

    def save(self) -> None:
        if self._cache_file and self._unsaved >= _WORTH_SAVING:
            self._unsaved = 0
            with suppress(OSError):  # it is only a cache
                data = msgspec.msgpack.encode(self._history)
                write_atomic(self._cache_file, data, new_mode=0o600)

    def _history_of(self, git: Git, head: str) -> History:
        # Work trees start from one another's history. Deepening a shallow clone changes it.
        key = " ".join((str(self.tree.common), *self.tree.shallow_ends()))
        digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]
        file = self._cache_folder / f"{digest}.{_FORMAT}.history"
        if file != self._cache_file:
            self._cache_file, self._history = file, History()
            with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
                self._history = msgspec.msgpack.decode(file.read_bytes(), type=History)
        before = len(self._history.commits)
        self._history = self._history.moved_to(git, head)
        self._unsaved += abs(len(self._history.commits) - before)
        return self._history


def _marks_of(subjects: list[Subject]) -> dict[Mark, float]:
    """Each with the time of the oldest record that bears it."""
    marks: dict[Mark, float] = {}
    for subject in subjects:
        for mark in subject.marks:
            marks[mark] = min(subject.edited, marks.get(mark, subject.edited))
    return marks


def _name_symbols(subjects: list[Subject]) -> bool:
    return any(not name.is_path for subject in subjects for name in subject.names)
