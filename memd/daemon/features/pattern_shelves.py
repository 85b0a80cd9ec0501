"""Finding patterns in the open stores: by signature, then by words and meaning."""

import threading
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memd.daemon.store import Store
from memd.errors import TooLarge
from memd.fixes import patterns
from memd.fixes.patterns import Solution
from memd.records.files import read_file
from memd.records.record import Header
from memd.search import ranking
from memd.search.collection import Collection
from memd.search.embedder import Embedder
from memd.search.engine import reading
from memd.search.filters import Filter
from memd.search.graph import IndexedRecord
from memd.search.query import prepare, shortened
from memd.search.terms import terms_of

_NEAR_COSINE = 0.35
_NEAR_COVERAGE = 0.3


class Found(NamedTuple):
    store: Store
    note: IndexedRecord

    def solutions(self) -> list[Solution]:
        try:
            data = read_file(f"{self.store.path}/{self.note.file}")
        except (OSError, TooLarge):  # the index has yet to hear of it
            return []
        return patterns.solutions_in(self.note.file, data)


class Signatures:
    """Each store's files by the signature in their header, so that a renamed one is found too."""

    def __init__(self) -> None:
        self._files: dict[Store, dict[str, tuple[str, ...]]] = {}
        self._lock = threading.Lock()

    def find(self, stores: Iterable[Store], signature: str) -> list[Found]:
        found = []
        for store in stores:
            for file in self._of(store).get(signature, ()):
                note = store.index.by_file.get(file)
                if note and note.meta.get("signature") == signature and _is_pattern(note):
                    found.append(Found(store, note))
        return found

    def update(self, store: Store, changed: Iterable[str]) -> None:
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


def nearest(
    stores: Sequence[Store], message: str, embedder: Embedder | None, limit: int
) -> list[Found]:
    """The patterns that read most like a message. Without an embedder, by words alone."""
    owners = {store.index: store for store in stores if (store.path / patterns.FOLDER).is_dir()}
    if not owners:
        return []
    indexes, now = list(owners), time.time()
    current = Filter(current_at=now)

    def accept(index: Collection[Header], note: IndexedRecord) -> bool:
        return _is_pattern(note) and current(index, note)

    vector = embedder.embed_query(shortened(message)) if embedder else None
    with reading(indexes):
        query = prepare(message, vector, indexes, mend_typos=False)
        ranked = ranking.rank(indexes, query, limit, accept, _NEAR_COSINE, now)
    return [
        Found(owners[ranking.index_of(candidate)], candidate.document)
        for candidate in ranked
        if max(candidate.cosines or [0]) >= _NEAR_COSINE
        or query.coverage(terms_of(candidate.document.meta.description)) >= _NEAR_COVERAGE
    ]


def _is_pattern(note: IndexedRecord) -> bool:
    return patterns.kind_of(note.file, note.meta) is not None


def _add(files: dict[str, tuple[str, ...]], notes: Iterable[IndexedRecord]) -> None:
    for note in notes:
        signature = note.meta.get("signature") if note.file.startswith(patterns.FOLDER) else None
        if isinstance(signature, str) and note.file not in files.get(signature, ()):
            files[signature] = (*files.get(signature, ()), note.file)
