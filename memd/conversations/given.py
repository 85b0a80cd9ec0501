"""What each conversation has in its context, so that nothing is given twice."""

import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

import msgspec
import structlog
from msgspec.structs import replace

from memd.records import state
from memd.search.excerpts import Excerpt, Item
from memd.search.reader import WHOLE
from memd.search.sentences import Span
from memd.timers import Timers

log = structlog.get_logger()

_STATE_VERSION = 1
_MAX_CONVERSATIONS = 500  # a subagent counts as one
_MAX_FILES = 200
_SAVE_SECONDS = 5


class Given(msgspec.Struct, frozen=True, omit_defaults=True):
    standing: bool = False
    revisions: dict[str, str] = {}  # by id
    parts: dict[str, list[Span]] = {}  # of the records that were not given whole
    files: dict[str, list[str]] = {}  # those that have had their records, and the ids of these
    named: dict[str, str] = {}  # the revisions of those that came only as a line, or as a fix

    def naming(self, items: Iterable[Item]) -> "Given":
        return replace(self, named=self.named | {item.id: item.revision for item in items})

    def without(self, ids: Collection[str]) -> "Given":
        return replace(
            self,
            revisions={id: each for id, each in self.revisions.items() if id not in ids},
            parts={id: each for id, each in self.parts.items() if id not in ids},
            named={id: each for id, each in self.named.items() if id not in ids},
        )

    def spans_of(self, id: str) -> list[Span]:
        return self.parts.get(id, [WHOLE])

    def plus(
        self, excerpts: Sequence[Excerpt], files: dict[str, list[str]] | None = None
    ) -> "Given":
        revisions, parts = dict(self.revisions), dict(self.parts)
        for item, _, span in excerpts:
            earlier = parts.pop(item.id, [])
            if revisions.get(item.id) != item.revision:
                earlier = []
            revisions[item.id] = item.revision
            if span != WHOLE:
                parts[item.id] = [*earlier, span]
        latest = [*(self.files | (files or {})).items()][-_MAX_FILES:]
        return replace(self, revisions=revisions, parts=parts, files=dict(latest))


class GivenLists:
    def __init__(self, file: Path, timers: Timers) -> None:
        self._file, self._timers = file, timers
        self._lock = threading.Lock()
        self._turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        # The least recent first.
        self._lists = state.load(file, _STATE_VERSION, dict[str, Given]) or {}
        self._unsaved = False

    @contextmanager
    def turn_of(self, conversation: str) -> Iterator[None]:
        """An agent runs tools side by side, and only one of them is to be given a record."""
        with self._lock:
            turn = self._turns.setdefault(conversation, threading.Lock())
        with turn:
            yield

    def get(self, conversation: str) -> Given | None:
        with self._lock:
            return self._lists.get(conversation)

    def put(self, conversation: str, given: Given) -> None:
        with self._lock:
            changed = self._lists.pop(conversation, None) != given
            self._lists[conversation] = given
            if len(self._lists) > _MAX_CONVERSATIONS:
                del self._lists[next(iter(self._lists))]
            if changed and not self._unsaved:
                self._unsaved = True
                self._timers.later(_SAVE_SECONDS, self.save, "save what agents were given")

    def save(self) -> None:
        with self._lock:
            unsaved, self._unsaved, lists = self._unsaved, False, dict(self._lists)
        if unsaved:
            try:
                state.save(self._file, _STATE_VERSION, lists)
            except OSError as error:  # at worst, a record is given twice
                log.warning("cannot save what agents were given", error=str(error))
