"""Finds the documents worth ranking, with their raw scores by words and by meaning."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from memd.search.collection import Collection, Document, M
from memd.search.damage import CacheDamaged
from memd.search.passages import Passage
from memd.search.query import Query, boosts
from memd.search.tables import passage_key, split_key

T = TypeVar("T")
Accept = Callable[[Collection[M], Document[M]], bool]

_PASSAGES_PER_DOCUMENT = 3
_WIDENING = 8


@dataclass(slots=True)
class Candidate(Generic[M]):
    collection: Collection[M]
    document: Document[M]
    whole: float = 0.0  # BM25 of the document
    words: dict[int, float] = field(default_factory=dict)  # BM25 of its best passages, by number
    cosines: dict[int, float] = field(default_factory=dict)  # of those that have a vector
    # The ranker's to fill in:
    score: float = 0.0
    best: int = 0
    passage: Passage = Passage(1, "", "")  # noqa: RUF009

    @property
    def top_cosine(self) -> float:
        return max(self.cosines.values(), default=0.0)


@contextmanager
def reading(collections: Sequence[Collection[Any]]) -> Iterator[None]:
    """Holds these collections still. Do all work on candidates inside, and nothing slow."""
    locks = [collection.lock for collection in sorted(collections, key=id)]
    for lock in locks:
        lock.acquire()
    try:
        yield
    finally:
        for lock in locks:
            lock.release()


def with_repair(collections: Sequence[Collection[Any]], query: Callable[[], T]) -> T:
    """Runs a query. If it finds a cache damaged, it waits for that one's rebuild and runs again."""
    for _ in collections:
        try:
            return query()
        except CacheDamaged as damage:
            for collection in collections:
                collection.repair(damage)
    return query()


@contextmanager
def retrieving(
    collections: Sequence[Collection[M]],
    query: Query,
    depth: int,
    accept: Accept[M],
    min_cosine: float,
) -> Iterator[list[Candidate[M]]]:
    """From each collection, about `depth` accepted documents by each signal, held still.

    The words are looked up while the query's vector is being made, and no lock waits for that.
    """
    with reading(collections):
        pools = _by_words(collections, query, depth, accept)
    vector = query.vector()
    with reading(collections):
        if not all(pool.is_current for pool in pools):
            pools = _by_words(collections, query, depth, accept)
        if vector is not None:
            for pool in pools:
                pool.add_by_meaning(vector, min_cosine)
        yield [candidate for pool in pools for candidate in pool.found.values() if candidate]


def _by_words(
    collections: Sequence[Collection[M]], query: Query, depth: int, accept: Accept[M]
) -> list["_Pool[M]"]:
    collections = [collection for collection in collections if collection.by_id]
    whole_boosts = boosts(query.weights, [c.whole_words for c in collections])
    passage_boosts = boosts(query.weights, [c.passage_words for c in collections])
    pools = []
    for collection, whole, passages in zip(collections, whole_boosts, passage_boosts, strict=True):
        pools.append(_Pool(collection, accept, depth))
        pools[-1].add_by_words(whole, passages, query.among.get(collection))
    return pools


def load_passages(candidates: Sequence[Candidate[M]]) -> None:
    """Gives each candidate the text of its `best` passage."""
    for collection in {candidate.collection for candidate in candidates}:
        own = {
            passage_key(c.document.id, c.best): c for c in candidates if c.collection is collection
        }
        for key, passage in collection.tables.passages_at([*own]).items():
            own[key].passage = passage


class _Pool(Generic[M]):
    def __init__(self, collection: Collection[M], accept: Accept[M], depth: int) -> None:
        self.found: dict[int, Candidate[M] | None] = {}  # None: not accepted
        self._collection = collection
        self._changes = collection.changes
        self._accept = accept
        self._depth = depth

    @property
    def is_current(self) -> bool:
        """Whether none of its candidates has been edited or removed."""
        if self._collection.changes == self._changes:
            return True
        by_id = self._collection.by_id
        return all(i in by_id for i, candidate in self.found.items() if candidate)

    def add_by_words(
        self, whole: dict[str, float], passages: dict[str, float], among: list[int] | None
    ) -> None:
        def by_whole(limit: int) -> list[tuple[int, float]]:
            return self._collection.whole_words.search(whole, limit, among)

        def by_passage(limit: int) -> list[tuple[int, tuple[int, float]]]:
            rows = self._collection.passage_words.search(passages, limit, among)
            return [(i, (number, score)) for key, score in rows for i, number in [split_key(key)]]

        for candidate, score in self._best(by_whole, self._depth):
            candidate.whole = score
        for candidate, (number, score) in self._best(by_passage, self._passage_depth()):
            candidate.words[number] = score

    def add_by_meaning(self, vector: bytes, min_cosine: float) -> None:
        vectors = self._collection.vectors
        if vectors is None or vectors.width != len(vector):
            return
        similarities = vectors.compare(vector)
        self._best(
            lambda limit: [(i, None) for i in similarities.best_owners(limit, min_cosine)],
            self._passage_depth(),
        )
        for document_id, candidate in self.found.items():
            if candidate:
                candidate.cosines = vectors.by_passage(similarities, document_id)

    def _passage_depth(self) -> int:
        """Deeper where documents are long, since one document's passages crowd out others."""
        each = len(self._collection.passage_words) / (len(self._collection.by_id) or 1)
        return round(self._depth * max(1, min(each, _PASSAGES_PER_DOCUMENT)))

    def _best(
        self, fetch: Callable[[int], Sequence[tuple[int, Any]]], wanted: int
    ) -> list[tuple[Candidate[M], Any]]:
        """Looks further down the list for as long as filters leave too few rows."""
        limit = wanted
        while True:
            rows = fetch(limit)
            kept = []
            for document_id, value in rows:
                if candidate := self._candidate(document_id):
                    kept.append((candidate, value))
                    if len(kept) == wanted:
                        break
            if len(rows) < limit or len(kept) * 2 >= wanted:
                return kept
            limit *= _WIDENING

    def _candidate(self, document_id: int) -> Candidate[M] | None:
        if document_id in self.found:
            return self.found[document_id]
        collection, candidate = self._collection, None
        document = collection.by_id.get(document_id)
        if document is not None and self._accept(collection, document):
            candidate = Candidate(collection, document)
        self.found[document_id] = candidate
        return candidate
