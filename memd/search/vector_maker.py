"""The vectors of documents: from the cache where it has them, and else from the model."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from memd.errors import Unavailable
from memd.search.backlog import Step
from memd.search.collection import Collection
from memd.search.damage import CacheDamaged
from memd.search.encoders import Encoder
from memd.search.endpoint import Busy
from memd.search.passages import Piece, digest_of, unpacked
from memd.search.priority import yield_to_queries
from memd.search.tables import batches, passage_key
from memd.search.vector_cache import VectorCache
from memd.search.vectors import blended
from memd.wording import counted

_PROBE = ["memory"]
_PROBE_SECONDS = 30.0  # a server may first have to load its model
_BATCH_SECONDS = 60.0
_TEXTS_AT_ONCE = 128  # so that a huge document lets others have their turn
_SPARE_VECTORS = 100_000


class Progress(NamedTuple):
    vectors: dict[int, bytes]  # by the number of their passage
    next_step: Step


class VectorMaker:
    def __init__(self, encoder: Encoder, prefix: str, cache_folder: Path) -> None:
        self.encoder = encoder
        self.width = len(encoder.encode(_PROBE, _PROBE_SECONDS)[0])
        self.identity = f"{encoder.identity} {self.width} {prefix}".removesuffix(" ")
        self.used_at = time.monotonic()
        self._prefix = prefix
        file = cache_folder / f"{digest_of(self.identity).hex()}.sqlite"
        self._cache = VectorCache(file, self.width)
        self._rejected: set[bytes] = set()
        self._last_rejection = ""

    @property
    def problem(self) -> str | None:
        if not self._rejected:
            return None
        return f"{counted(len(self._rejected), 'text')} left to keywords. {self._last_rejection}"

    def probe(self) -> None:
        """Raises `Unavailable` if the model cannot embed even a word."""
        self.encode(_PROBE, _PROBE_SECONDS)

    def encode(self, texts: Sequence[str], seconds: float) -> list[bytes]:
        self.used_at = time.monotonic()
        vectors = self.encoder.encode(texts, seconds) if texts else []
        if any(len(vector) != self.width for vector in vectors):
            raise Unavailable("The model's vectors changed their width.")
        return vectors

    def cached(self, texts: Sequence[str], most_new: int, seconds: float) -> dict[str, bytes]:
        digests = {digest_of(text): text for text in texts}
        known = self._cache.get([*digests])
        new = [text for d, text in digests.items() if d not in known and d not in self._rejected]
        known |= self._compute(new[:most_new], seconds)
        return {digests[digest]: vector for digest, vector in known.items()}

    def advance(
        self, collection: Collection[Any], ids: list[int], step: Step, goes_on: Callable[[], bool]
    ) -> dict[int, Progress]:
        """Takes one step for these documents. Those that are gone are left out."""
        pieces = _pieces_of(collection, ids)
        known = self._cache.get([piece.digest for each in pieces.values() for piece in each])

        def lacks(piece: Piece) -> bool:
            return piece.digest not in known and piece.digest not in self._rejected

        if step != Step.LOOK_UP:
            reach = 1 if step == Step.HEADING else None
            wanted = [(i, p) for i, each in pieces.items() for p in each[:reach] if lacks(p)]
            texts = _texts_of(collection, wanted[:_TEXTS_AT_ONCE])
            for batch in batches(texts, self.encoder.batch_size):
                if goes_on():
                    yield_to_queries()
                    known |= self._compute_what_it_takes(batch)
        return {i: _progress(each, known, lacks) for i, each in pieces.items()}

    def trim_cache(self, collections: Iterable[Collection[Any]]) -> None:
        self._cache.trim(_digests_in(collections), _SPARE_VECTORS)

    def _compute_what_it_takes(self, texts: Sequence[str]) -> dict[bytes, bytes]:
        """A text that fails twice, while the model takes others, is not tried again."""
        vectors = self._attempt(texts)
        if not vectors:
            for text in texts:
                vectors |= self._attempt([text], is_last=True)
        return vectors

    def _attempt(self, texts: Sequence[str], is_last: bool = False) -> dict[bytes, bytes]:
        try:
            return self._compute(texts, _BATCH_SECONDS)
        except Busy:
            raise
        except Unavailable as error:
            self.probe()
            if is_last:
                self._last_rejection = str(error)
                self._rejected.update(map(digest_of, texts))
            return {}

    def _compute(self, texts: Sequence[str], seconds: float) -> dict[bytes, bytes]:
        encoded = self.encode([self._prefix + text for text in texts], seconds)
        vectors = dict(zip(map(digest_of, texts), encoded, strict=True))
        self._cache.put(vectors)
        return vectors


def _pieces_of(collection: Collection[Any], ids: Sequence[int]) -> dict[int, list[Piece]]:
    tables = collection.tables
    try:
        return {i: unpacked(packed) for i, packed in tables.digests(ids).items()}
    except (msgspec.DecodeError, TypeError) as error:
        raise CacheDamaged(tables, "a document's pieces cannot be read") from error


def _digests_in(collections: Iterable[Collection[Any]]) -> Iterator[bytes]:
    for collection in collections:
        with collection.lock:
            ids = [*collection.by_id]
        for part in batches(ids):
            yield_to_queries()
            yield from (p.digest for each in _pieces_of(collection, part).values() for p in each)


def _texts_of(collection: Collection[Any], wanted: Sequence[tuple[int, Piece]]) -> list[str]:
    with collection.lock:  # or a document that goes just now would look like damage
        keyed = [(passage_key(i, p.passage), p) for i, p in wanted if i in collection.by_id]
        passages = collection.tables.passages_at([key for key, _ in keyed])
    texts = {piece.digest: piece.text_in(passages[key]) for key, piece in keyed}
    if any(digest_of(text) != digest for digest, text in texts.items()):
        raise CacheDamaged(collection.tables, "a passage is not what was indexed")
    return [*texts.values()]


def _progress(
    pieces: Sequence[Piece], known: Mapping[bytes, bytes], lacks: Callable[[Piece], bool]
) -> Progress:
    unfinished = {piece.passage for piece in pieces if lacks(piece)}
    parts = [
        (piece.passage, known[piece.digest], piece.size)
        for piece in pieces
        if piece.digest in known and piece.passage not in unfinished
    ]
    if not unfinished:
        return Progress(blended(parts), Step.DONE)
    return Progress(blended(parts), Step.HEADING if lacks(pieces[0]) else Step.BODY)
