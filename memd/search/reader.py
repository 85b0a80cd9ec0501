"""Whom records are chosen for: which stores it reads, where it works, and what it has had."""

import functools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from memd.search.filters import Filter
from memd.search.graph import IndexedRecord
from memd.search.record_index import RecordIndex
from memd.search.sentences import Span
from memd.search.succession import Succession

WHOLE: Span = (0, 2**31)

# Why a record may not hold in the reader's checkout, in a short sentence each.
Caveats = Callable[[RecordIndex, IndexedRecord], Sequence[str]]


def no_caveats(index: RecordIndex, record: IndexedRecord) -> Sequence[str]:
    return ()


@dataclass(frozen=True)
class Reader:
    indexes: Sequence[RecordIndex]
    folder: str | None = None  # from its project's root, if that is known
    exclude: frozenset[str] = frozenset()
    had: Mapping[str, Sequence[Span]] = field(default_factory=dict)  # of each body, by id
    caveats: Caveats = no_caveats
    beside: Sequence[RecordIndex] = ()  # not read, but their records supersede too
    now: float = field(default_factory=time.time)

    def filter(self, patterns: bool = False) -> Filter:
        """Passes the records that hold now and may hold here; fix patterns only if asked."""
        return Filter(
            exclude=self.exclude,
            current_at=self.now,
            folder=self.folder,
            patterns=patterns,
            as_fact=True,
            succession=self.succession,
        )

    @functools.cached_property
    def succession(self) -> Succession:
        return Succession(dict.fromkeys((*self.indexes, *self.beside)))
