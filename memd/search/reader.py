"""Whom records are chosen for: which stores it reads, where it works, and what it has had."""

import functools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from memd.search.filters import Filter
from memd.search.graph import IndexedRecord
from memd.search.record_index import RecordIndex
from memd.search.sentences import Span
from memd.search.succession import Succession

WHOLE: Span = (0, 2**31)


class Caveats:
    """What the reader's checkout says against records. This one, for no checkout, says nothing."""

    def about(self, index: RecordIndex, record: IndexedRecord) -> Sequence[str]:
        """Why it may not hold there, in a short sentence each."""
        return ()

    def is_unmerged(self, index: RecordIndex, record: IndexedRecord) -> bool:
        """Whether it was written on a branch whose work the checkout may lack."""
        return False


@dataclass(frozen=True)
class Reader:
    indexes: Sequence[RecordIndex]
    folder: str | None = None  # from its project's root, if that is known
    exclude: frozenset[str] = frozenset()
    had: Mapping[str, Sequence[Span]] = field(default_factory=dict)  # of each body, by id
    caveats: Caveats = field(default_factory=Caveats)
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
            catalogs=True,
        )

    @functools.cached_property
    def succession(self) -> Succession:
        return Succession(dict.fromkeys((*self.indexes, *self.beside)), self.caveats.is_unmerged)
