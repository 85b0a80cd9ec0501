"""A collection's passage vectors: one flat int8 matrix, scanned whole."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray

_PASSAGES_TO_TRUST = 50  # in a smaller store, what the passages share may be the very topic


def quantise(vector: NDArray[np.floating]) -> bytes:
    """Each vector uses the whole int8 range; a cosine does not mind the scale."""
    peak = float(np.abs(vector).max()) or 1.0
    return bytes(np.round(vector * (127 / peak)).astype(np.int8).tobytes())


def cosines(vector: bytes, others: bytes | NDArray[np.int8]) -> NDArray[np.float64]:
    """The similarity of a vector to each of several, given joined or as a matrix."""
    one = np.frombuffer(vector, np.int8)[None]
    matrix = np.frombuffer(others, np.int8).reshape(-1, len(vector))
    return 1 - np.asarray(simsimd.cdist(one, matrix, metric="cosine"), np.float64).ravel()


class Similarities(NamedTuple):
    """A query's cosine with every passage of a collection."""

    values: NDArray[np.float64]
    owners: NDArray[np.int64]
    rows: dict[int, slice]

    def of(self, document_id: int) -> list[float] | None:
        rows = self.rows.get(document_id)
        return None if rows is None else self.values[rows].tolist()

    def best_owners(self, limit: int, floor: float) -> list[int]:
        """The documents of the most similar passages, best first, once a passage."""
        rows = np.flatnonzero(self.values > floor)
        if len(rows) > limit:
            rows = rows[np.argpartition(-self.values[rows], limit)[:limit]]
        owners: list[int] = self.owners[rows[np.argsort(-self.values[rows])]].tolist()
        return owners


class Vectors:
    """A document's rows are adjacent. Callers hold the collection's lock."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._matrix = np.zeros((0, width), np.int8)
        self._owners = np.zeros(0, np.int64)
        self._rows: dict[int, slice] = {}
        self._used = 0
        self.total = np.zeros(width, np.int64)  # of all vectors
        self.count = 0

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, document_id: int, joined: bytes) -> None:
        block = np.frombuffer(joined, np.int8).reshape(-1, self.width)
        if self._used + len(block) > len(self._matrix):
            self._repack(len(block))
        rows = self._rows[document_id] = slice(self._used, self._used + len(block))
        self._matrix[rows], self._owners[rows], self._used = block, document_id, rows.stop
        self.total += block.sum(axis=0)
        self.count += len(block)

    def remove(self, document_ids: Iterable[int]) -> None:
        for document_id in document_ids:
            if rows := self._rows.pop(document_id, None):
                self.total -= self._matrix[rows].sum(axis=0)
                self.count -= rows.stop - rows.start
                self._matrix[rows], self._owners[rows] = 0, 0

    def of(self, document_id: int) -> bytes | None:
        rows = self._rows.get(document_id)
        return None if rows is None else self._matrix[rows].tobytes()

    def compare(self, vector: bytes) -> Similarities:
        values = cosines(vector, self._matrix[: self._used]) if self._used else np.zeros(0)
        return Similarities(values, self._owners, self._rows)

    def _repack(self, more: int) -> None:
        """Drops the rows of removed documents, and makes room."""
        live = np.flatnonzero(self._owners[: self._used])
        size = (len(live) + more) * 3 // 2 + 64
        matrix, owners = np.zeros((size, self.width), np.int8), np.zeros(size, np.int64)
        matrix[: len(live)], owners[: len(live)] = self._matrix[live], self._owners[live]
        if len(live) < self._used:
            start = 0
            for document_id, rows in self._rows.items():
                self._rows[document_id] = slice(start, start := start + rows.stop - rows.start)
        self._matrix, self._owners, self._used = matrix, owners, len(live)


def centred_cosines(
    vector: bytes, documents: Sequence[bytes | None], among: Collection[Vectors]
) -> list[list[float] | None]:
    """Each document's passages against a query, less its part along the mean of `among`."""
    query = _unit(np.frombuffer(vector, np.int8))
    mean = _unit(np.sum([vectors.total for vectors in among], axis=0))
    count = sum(vectors.count for vectors in among)
    query -= mean * (query @ mean) * count / (count + _PASSAGES_TO_TRUST)
    scaled = cosines(quantise(query), b"".join(filter(None, documents))) * np.sqrt(query @ query)
    values = iter(scaled.tolist())
    return [[*islice(values, len(rows) // len(vector))] if rows else None for rows in documents]


def _unit(vector: NDArray[np.integer]) -> NDArray[np.float64]:
    floats = vector.astype(np.float64)
    return floats / max(float(np.sqrt(floats @ floats)), 1.0)
