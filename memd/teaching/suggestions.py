"""The rules that nobody has saved, kept in the state folder until their author decides."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import RLock

import msgspec

from memd.records import state
from memd.records.names import digest
from memd.records.times import DAY
from memd.teaching.gist import Gist, gist_of, is_same, subject_of, unreadable

_VERSION = 1
_EXPIRES_AFTER = 30 * DAY
_MAX_OCCASIONS = 20_000

_gist = lru_cache(maxsize=2000)(gist_of)  # each new rule is compared with all that wait


class Taught(msgspec.Struct):
    """A rule, and where it was given."""

    text: str  # redacted
    project: str  # its slug or, outside a project, the store's name
    store: str
    cwd: str | None
    store_dir: str | None
    conversation: str  # a digest
    time: float  # when it was last given, or mined
    count: int = 1
    rivals: list[str] = []
    may_yet_be_saved: bool = False  # its turn was never seen to end

    @property
    def key(self) -> str:
        return digest(f"{self.project} {self.text}", 16)

    @property
    def occasion(self) -> str:
        """Alike whether the words were seen live or in a transcript."""
        return digest(f"{self.conversation} {' '.join(self.text.split())}", 16)

    def repeats(self, other: "Taught") -> bool:
        if self.project != other.project:
            return False
        return self.key == other.key or is_same(_gist(self.text), _gist(other.text))


class _Dropped(msgspec.Struct):
    key: str
    gist: Gist  # unreadable


class Suggestions(msgspec.Struct):
    open: list[Taught] = []  # in turns that have not ended
    waiting: list[Taught] = []
    dropped: list[_Dropped] = []
    occasions: dict[str, int] = {}  # how often each has been counted

    def count(self, occasion: str, times: int) -> None:
        self.occasions[occasion] = self.occasions.get(occasion, 0) + times
        if len(self.occasions) > _MAX_OCCASIONS:
            del self.occasions[next(iter(self.occasions))]

    def count_past(self, taught: Taught, messages: list[str]) -> int:
        """How many of a transcript's messages with this rule are news. Some have no id.

        They may have been seen live, mined before, or copied from another conversation by a fork.
        """
        marks = [digest(f"{message} {taught.text}", 16) for message in messages if message]
        unmarked = [mark for mark in marks if mark not in self.occasions]
        counted = max(self.occasions.get(taught.occasion, 0), len(marks) - len(unmarked))
        for mark in unmarked:
            self.count(mark, 1)
        news = max(len(messages) - counted, 0)
        self.count(taught.occasion, news)
        return news

    def twin_of(self, taught: Taught) -> Taught | None:
        return next(filter(taught.repeats, self.waiting), None)

    def add(self, taught: Taught) -> None:
        """A repeat counts up the one that waits, and the wording that says more stays."""
        if self.is_dropped(taught):
            return
        if twin := self.twin_of(taught):
            self.waiting.remove(twin)
            taught = msgspec.structs.replace(taught, count=taught.count + twin.count)
            if len(subject_of(_gist(twin.text))) >= len(subject_of(_gist(taught.text))):
                taught.text = twin.text
        self.waiting.append(taught)

    def drop(self, taught: Taught) -> None:
        self.waiting.remove(taught)
        self.dropped.append(_Dropped(taught.key, unreadable(_gist(taught.text), taught.project)))

    def is_dropped(self, taught: Taught) -> bool:
        key, gist = taught.key, unreadable(_gist(taught.text), taught.project)
        return any(each.key == key or is_same(each.gist, gist) for each in self.dropped)


class SuggestionFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = RLock()

    def read(self) -> Suggestions:
        with self._lock:
            kept = state.load(self._path, _VERSION, Suggestions) or Suggestions()
            fresh = [each for each in kept.waiting if each.time > time.time() - _EXPIRES_AFTER]
            if len(fresh) < len(kept.waiting):
                kept.waiting = fresh
                state.save(self._path, _VERSION, kept)
            return kept

    @contextmanager
    def editing(self) -> Iterator[Suggestions]:
        with self._lock:
            kept = self.read()
            before = msgspec.msgpack.encode(kept)
            yield kept
            if msgspec.msgpack.encode(kept) != before:
                state.save(self._path, _VERSION, kept)
