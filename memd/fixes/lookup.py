"""Finding patterns in the open stores: by signature, then by words and meaning."""

import functools
import threading
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memd.api.fixes import PatternKind
from memd.errors import TooLarge
from memd.fixes import patterns
from memd.fixes.diagnosis import diagnose
from memd.fixes.patterns import Solution
from memd.fixes.signatures import is_same, message_of
from memd.records.files import read_file
from memd.records.record import PATTERNS_FOLDER, Header, pattern_kind
from memd.records.verdicts import Verdict
from memd.search import ranking
from memd.search.collection import Collection
from memd.search.engine import reading, with_repair
from memd.search.filters import Filter
from memd.search.graph import IndexedRecord
from memd.search.meaning import MeaningOf
from memd.search.query import Query, prepare
from memd.search.terms import terms_of
from memd.search.verdicts import latest_objection, solution_subject
from memd.stores.store import Store

_LOOKED_AT = 8
_FEW_IN = 20  # patterns are few in a store with more records than this for each
_NEAR_COSINE = 0.35
_NEAR_COVERAGE = 0.3


class Found(NamedTuple):
    store: Store
    record: IndexedRecord

    @property
    def kind(self) -> PatternKind | None:
        return pattern_kind(self.record.file, self.record.meta)

    @property
    def is_mined(self) -> bool:
        """Whether memd learned it by itself, and it waits for review."""
        return self.record.meta.is_draft

    def is_about(self, message: str) -> bool:
        """A pattern that a person or an older memd wrote may word this error in another way."""
        description = self.record.meta.description
        if is_same(description, message) or is_same(message_of(description), message):
            return True
        if description.startswith(message):  # an example may be an excerpt, which says less
            return False
        return self.kind == "error" and self._examples_show(message)

    def solutions(self) -> list[Solution]:
        return patterns.solutions_in(self.record.file, self._bytes())

    def objection_to(self, solution: Solution) -> Verdict | None:
        subject = solution_subject(self.record.meta, solution.text)
        return latest_objection(self.store.index.verdicts.about(subject))

    def _examples_show(self, message: str) -> bool:
        """All of them must: one that is named after a wrapper may have gathered several causes."""
        examples = patterns.examples_in(self._bytes())
        return bool(examples) and all(is_same(_error_in(each), message) for each in examples)

    def _bytes(self) -> bytes:
        try:
            return read_file(f"{self.store.path}/{self.record.file}")
        except (OSError, TooLarge):  # the index has yet to hear of it
            return b""


class Signatures:
    """Each store's files by the signature in their header, so that a renamed one is found too."""

    def __init__(self) -> None:
        self._files: dict[Store, dict[str, tuple[str, ...]]] = {}
        self._lock = threading.Lock()

    def find(self, stores: Iterable[Store], signature: str) -> list[Found]:
        found = []
        for store in stores:
            for file in self._of(store).get(signature, ()):
                record = store.index.by_file.get(file)
                if record and record.meta.get("signature") == signature and _is_pattern(record):
                    found.append(Found(store, record))
        return found

    def note_change(self, store: Store, changed: list[str], removed: list[str]) -> None:
        with self._lock:
            if store in self._files:
                _add(self._files[store], filter(None, map(store.index.by_file.get, changed)))

    def drop(self, store: Store) -> None:
        with self._lock:
            self._files.pop(store, None)

    def _of(self, store: Store) -> dict[str, tuple[str, ...]]:
        with self._lock:
            if store not in self._files:
                _add(self._files.setdefault(store, {}), store.index.documents())
            return self._files[store]


def nearest(stores: Sequence[Store], message: str, meaning_of: MeaningOf) -> list[Found]:
    """The patterns that read most like a message. Without its meaning, by words alone."""
    owners = {store.index: store for store in stores if (store.path / PATTERNS_FOLDER).is_dir()}
    if not owners:
        return []
    indexes, now = list(owners), time.time()
    current = Filter(current_at=now)

    def accept(index: Collection[Header], record: IndexedRecord) -> bool:
        return _is_pattern(record) and current(index, record)

    meaning = meaning_of(message)

    def rank() -> tuple[Query, list[ranking.Ranked]]:
        with reading(indexes):
            query = prepare(message, meaning, indexes, mend_typos=False)
            few = [i for i in indexes if len(i.pattern_ids) * _FEW_IN < len(i.by_id)]
            query.among = {index: list(index.pattern_ids) for index in few}
        return query, ranking.rank(indexes, query, _LOOKED_AT, accept, _NEAR_COSINE, now)

    query, ranked = with_repair(indexes, rank)
    near = []
    for candidate in ranked:
        found = Found(owners[ranking.index_of(candidate)], candidate.document)
        if (
            candidate.top_cosine >= _NEAR_COSINE
            or query.coverage(terms_of(found.record.meta.description)) >= _NEAR_COVERAGE
            or found.is_about(message)
        ):
            near.append(found)
    return near


@functools.lru_cache(maxsize=256)
def _error_in(example: str) -> str:
    errors = diagnose(example)
    if not errors or errors[0].vague:
        return ""
    return errors[0].message


def _is_pattern(record: IndexedRecord) -> bool:
    return pattern_kind(record.file, record.meta) is not None


def _add(files: dict[str, tuple[str, ...]], records: Iterable[IndexedRecord]) -> None:
    for record in records:
        if not record.file.startswith(PATTERNS_FOLDER):
            continue
        signature = record.meta.get("signature")
        if isinstance(signature, str) and record.file not in files.get(signature, ()):
            files[signature] = (*files.get(signature, ()), record.file)
