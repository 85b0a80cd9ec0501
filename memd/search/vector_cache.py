"""Vectors by the digest of their text, one file per model, shared by all collections."""

import sqlite3
import sys
import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from memd.search.priority import yield_to_queries
from memd.search.tables import batches, connect, marks

_SCHEMA = "create table if not exists vectors (digest blob unique, vector blob)"
_ROWS_AT_ONCE = 2000
_MOST_UNSTORED = 50_000  # more than the largest document has


class VectorCache:
    """It never fails: what cannot be read is a miss, and a damaged file is replaced."""

    def __init__(self, path: Path, width: int) -> None:
        self._path = path
        self._width = width
        self._lock = threading.Lock()
        self._link: sqlite3.Connection | None = None
        # What the disk did not take. A long document would otherwise be embedded for ever.
        self._unstored: OrderedDict[bytes, bytes] = OrderedDict()

    def get(self, digests: Sequence[bytes]) -> dict[bytes, bytes]:
        query = "select digest, vector from vectors where length(vector) = ? and digest in "
        found = {digest: vector for digest in digests if (vector := self._unstored.get(digest))}
        for part in batches(digests):
            found.update(self._run(query + marks(len(part)), [self._width, *part]))
        return found

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        for digest, vector in vectors.items():
            self._run("replace into vectors values (?, ?)", (digest, vector))
            if not self._run("select 1 from vectors where digest = ?", [digest]):
                self._unstored[digest] = vector
                if len(self._unstored) > _MOST_UNSTORED:
                    self._unstored.popitem(last=False)

    def trim(self, in_use: Iterable[bytes], spare: int) -> None:
        """Keeps the newest `spare` unused vectors, for the branch that one switches back to."""
        if not self._run("select rowid from vectors limit 1 offset ?", [spare]):
            return
        used = np.fromiter(map(_start_of, in_use), np.int64)
        used.sort()
        query = "select rowid, digest from vectors where rowid < ? order by rowid desc limit ?"
        before = sys.maxsize
        while rows := self._run(query, [before, _ROWS_AT_ONCE]):
            before = rows[-1][0]
            starts = [_start_of(digest) for _, digest in rows]
            is_unused = used.searchsorted(starts) == used.searchsorted(starts, "right")
            unused = [rowid for rowid, _ in compress(rows, is_unused)]
            for part in batches(unused[spare:]):
                self._run(f"delete from vectors where rowid in {marks(len(part))}", part)
            spare = max(spare - len(unused), 0)
            yield_to_queries()

    def _run(self, statement: str, values: Sequence[object]) -> list[Any]:
        with self._lock:
            try:
                if self._link is None or not self._path.exists():
                    self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    self._link = connect(self._path)
                    self._link.execute(_SCHEMA)
                with self._link:
                    return self._link.execute(statement, values).fetchall()
            except (OSError, sqlite3.OperationalError):  # a full disk, say: keep what is there
                self._link = None
            except sqlite3.DatabaseError:
                self._link = None
                for suffix in ("", "-wal", "-shm"):
                    with suppress(OSError):
                        Path(f"{self._path}{suffix}").unlink()
            return []


def _start_of(digest: bytes) -> int:
    """Enough to tell digests apart, in a tenth of the memory."""
    return int.from_bytes(digest[:8], signed=True)
