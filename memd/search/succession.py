"""Which records have been superseded, and by which, also across stores."""

from collections.abc import Callable, Iterable

from memd.config import BRAIN
from memd.records.names import original_of
from memd.search.graph import IndexedRecord
from memd.search.record_index import RecordIndex


class Succession:
    """Only the records of `indexes` supersede, so a project's own rule hides none elsewhere."""

    def __init__(
        self,
        indexes: Iterable[RecordIndex] = (),
        is_unmerged: Callable[[RecordIndex, IndexedRecord], bool] = lambda *_: False,
    ) -> None:
        self._claimants = [index for index in indexes if index.claims()]
        self._is_unmerged = is_unmerged

    def covers(self, index: RecordIndex, record: IndexedRecord) -> bool:
        return record.meta.superseded or self.successor(index, record) is not None

    def successor(self, index: RecordIndex, record: IndexedRecord) -> str | None:
        """Its id. A conflict copy goes with its original."""
        if not self._claimants:
            return None
        record = index.by_file.get(original_of(record.file) or "", record)
        if (new := index.retired().get(record.id)) and self._holds(index, new, index, record):
            return index.id_of(new.file)
        for other in self._claimants:
            new = _claimant(other, index, record)
            if new is None or (other is index and new.id == record.id):
                continue
            if not self._holds(other, new, index, record):
                continue
            # Of two that supersede each other, the newer stays.
            rival = _claimant(index, other, new)
            is_mutual = rival is not None and rival.id == record.id
            if not is_mutual or other.recency(new, record) > index.recency(record, new):
                return other.id_of(new.file)
        return None

    def _holds(
        self, other: RecordIndex, new: IndexedRecord, index: RecordIndex, old: IndexedRecord
    ) -> bool:
        """Not for a reader who lacks the new one's work, nor where a person's word is needed."""
        is_guarded = index.confirmed_only and old.meta.is_rule and index.is_vouched_for(old)
        if is_guarded and not other.is_vouched_for(new):
            return False
        return not self._is_unmerged(other, new)


def _claimant(among: RecordIndex, index: RecordIndex, old: IndexedRecord) -> IndexedRecord | None:
    claims = among.claims()
    # Each teammate has a brain of their own, so an id does not say whose record is meant.
    by_id = None if index.name == BRAIN else claims.get(index.id_of(old.file))
    return by_id or claims.get(old.revision)
