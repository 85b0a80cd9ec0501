"""A collection's passage vectors: one flat int8 matrix, scanned whole."""

import functools
import math
from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray

_PASSAGES_TO_TRUST = 50  # in a smaller store, what the passages share may be the very topic


def quantise(vector: NDArray[np.floating]) -> bytes:
    """Each vector uses the whole int8 range; a cosine does not mind the scale."""
    peak = float(np.abs(vector).max()) or 1.0
    return bytes(np.rint(vector * (127 / peak)).astype(np.int8).tobytes())


def blended(parts: Sequence[tuple[int, bytes, int]]) -> dict[int, bytes]:
    """Of keys in order, each with a vector and its weight: the mean vector for each key."""
    means = {key: vector for key, vector, _ in parts}
    if len(means) == len(parts):
        return means
    keys, vectors, weights = zip(*parts, strict=True)
    matrix = np.frombuffer(b"".join(vectors), np.int8).reshape(len(parts), -1).astype(np.float32)
    matrix *= (np.array(weights) / np.linalg.norm(matrix, axis=1).clip(1))[:, None]
    sums = np.add.reduceat(matrix, np.searchsorted(keys, [*means]))
    return dict(zip(means, map(quantise, sums), strict=True))


def cosines(vector: bytes, others: bytes) -> NDArray[np.float64]:
    """The similarity of a vector to each of several, which are joined."""
    one = np.frombuffer(vector, np.int8)[None]
    matrix = np.frombuffer(others, np.int8).reshape(-1, len(vector))
    return 1 - np.asarray(simsimd.cdist(one, matrix, metric="cosine"), np.float64).ravel()


class Similarities(NamedTuple):
    """A query's cosine with every vector of a collection."""

    values: NDArray[np.float32]
    owners: NDArray[np.int32]

    def best_owners(self, limit: int, floor: float) -> list[int]:
        """The documents of the most similar passages, best first, once a passage."""
        bar = np.partition(self.values, -limit)[-limit] if limit < len(self.values) else floor
        rows = np.flatnonzero(self.values >= bar if bar > floor else self.values > floor)
        owners: list[int] = self.owners[rows[np.argsort(-self.values[rows])[:limit]]].tolist()
        return owners


class Vectors:
    """A document's rows are adjacent, and not each of its passages need have one.

    Callers hold the collection's lock.
    """

    def __init__(self, width: int) -> None:
        self.width = width
        self._matrix = np.zeros((0, width), np.int8)
        self._scales = np.zeros(0, np.float32)  # to length 1: a product is quicker than a cosine
        self._owners = np.zeros(0, np.int32)
        self._numbers = np.zeros(0, np.int32)  # of each row's passage
        self._starts, self._sizes = array("I"), array("I")  # of each document's rows, by its id
        self._used = 0
        self.total = np.zeros(width, np.int64)  # of all vectors
        self.count = 0

    def put(self, document_id: int, vectors: Mapping[int, bytes]) -> None:
        """Replaces a document's vectors by these, which go by the number of their passage."""
        self.remove([document_id])
        block = np.frombuffer(b"".join(vectors.values()), np.int8).reshape(-1, self.width)
        if self._used + len(block) > len(self._matrix):
            self._repack(len(block))
        rows = slice(self._used, self._used + len(block))
        self._matrix[rows], self._owners[rows], self._numbers[rows] = block, document_id, [*vectors]
        self._scales[rows] = 1 / np.linalg.norm(block, axis=1).clip(1)
        for column in (self._starts, self._sizes):
            column.extend([0] * (document_id + 1 - len(column)))
        self._starts[document_id], self._sizes[document_id] = rows.start, len(block)
        self._used = rows.stop
        self.total += block.sum(axis=0)
        self.count += len(block)

    def remove(self, document_ids: Iterable[int]) -> None:
        for document_id in document_ids:
            if rows := self._rows_of(document_id):
                self.total -= self._matrix[rows].sum(axis=0)
                self.count -= rows.stop - rows.start
                self._scales[rows], self._owners[rows], self._sizes[document_id] = 0, 0, 0

    def of(self, document_id: int) -> bytes:
        rows = self._rows_of(document_id)
        return self._matrix[rows].tobytes() if rows else b""

    def compare(self, vector: bytes) -> Similarities:
        values = self._scales[: self._used].copy()
        if self._used:
            one, matrix = np.frombuffer(vector, np.int8), self._matrix[: self._used]
            values *= np.asarray(simsimd.cdist(one[None], matrix, "dot", out_dtype="float32"))[0]
            values /= _length(one)
        return Similarities(values, self._owners)

    def by_passage(self, similarities: Similarities, document_id: int) -> dict[int, float]:
        rows = self._rows_of(document_id)
        if not rows:
            return {}
        numbers, values = self._numbers[rows].tolist(), similarities.values[rows].tolist()
        return dict(zip(numbers, values, strict=True))

    def _rows_of(self, document_id: int) -> slice | None:
        if document_id >= len(self._sizes) or not self._sizes[document_id]:
            return None
        start = self._starts[document_id]
        return slice(start, start + self._sizes[document_id])

    def _repack(self, more: int) -> None:
        """Drops the rows of removed documents, and makes room. Unused room takes no memory."""
        live = np.flatnonzero(self._owners[: self._used])
        size = (len(live) + more) * 3 // 2
        self._matrix = _packed(self._matrix, live, size)
        self._scales = _packed(self._scales, live, size)
        self._owners = _packed(self._owners, live, size)
        self._numbers = _packed(self._numbers, live, size)
        if len(live) < self._used:
            self._starts = array("I", np.searchsorted(live, self._starts).astype("I").tobytes())
        self._used = len(live)


def centred_cosines(
    vector: bytes, documents: Sequence[bytes], among: Collection[Vectors]
) -> list[float]:
    """These documents' passages against a query, less its part along the mean of `among`."""
    query = _unit(np.frombuffer(vector, np.int8))
    mean = _unit(functools.reduce(np.add, [vectors.total for vectors in among]))
    count = sum(vectors.count for vectors in among)
    query -= mean * (float(query @ mean) * count / (count + _PASSAGES_TO_TRUST))
    length = math.sqrt(query @ query)
    return [length * each for each in cosines(quantise(query), b"".join(documents)).tolist()]


def _packed(column: NDArray[Any], rows: NDArray[np.intp], size: int) -> NDArray[Any]:
    packed = np.zeros((size, *column.shape[1:]), column.dtype)
    np.take(column, rows, axis=0, out=packed[: len(rows)], mode="clip")  # needs no copy between
    return packed


def _length(vector: NDArray[np.integer]) -> float:
    floats = vector.astype(np.float64)
    return max(math.sqrt(floats @ floats), 1.0)


def _unit(vector: NDArray[np.integer]) -> NDArray[np.float64]:
    return vector / _length(vector)
