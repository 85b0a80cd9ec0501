"""The records of a store that could be named at a conversation's start.

They are the special ones, such as rules, and the first of the others by priority and age. It is
kept up record by record, so a start does not look at every record of a large store.
"""

import heapq
import threading
from collections.abc import Callable, Iterable

from memd.records.files import is_memory_catalog
from memd.records.record import Header, pattern_kind
from memd.search.graph import IndexedRecord

OTHERS = 500  # at least so many, if the store has them

_Rank = tuple[int, float, str]


class Shortlist:
    def __init__(
        self,
        records: Callable[[], Iterable[IndexedRecord]],
        edited: Callable[[IndexedRecord], float],
    ) -> None:
        self._records, self._edited = records, edited
        self._lock = threading.Lock()
        self._special: set[str] = set()
        self._others: dict[str, _Rank] = {}
        self._floor: _Rank | None = None  # no record that is left out ranks as high

    def files(self) -> list[str]:
        with self._lock:
            if self._floor is not None and len(self._others) < OTHERS:
                self._others, self._floor = {}, None
                self._add(self._records())
            return [*self._special, *self._others]

    def add(self, records: Iterable[IndexedRecord]) -> None:
        """They are new, or have another header or time."""
        with self._lock:
            self._add(records)

    def remove(self, files: Iterable[str]) -> None:
        with self._lock:
            for file in files:
                self._drop(file)

    def _drop(self, file: str) -> None:
        self._special.discard(file)
        self._others.pop(file, None)

    def _add(self, records: Iterable[IndexedRecord]) -> None:
        for record in records:
            file, header = record.file, record.meta
            self._drop(file)
            if pattern_kind(file, header) or is_memory_catalog(file):
                continue
            if _is_special(header):
                self._special.add(file)
                continue
            rank = header.priority, self._edited(record), file
            if self._floor is None or rank >= self._floor:
                self._others[file] = rank
                if len(self._others) > 3 * OTHERS:
                    best = heapq.nlargest(2 * OTHERS, self._others.values())
                    self._others, self._floor = {each[2]: each for each in best}, best[-1]


def _is_special(header: Header) -> bool:
    """Whether its place, or whether it has one, depends on more than priority and age."""
    is_rule = header.always or bool(header.paths) or "guidance" in header.tags
    return is_rule or header.superseded or header.expires is not None
