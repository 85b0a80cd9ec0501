"""The SQLite side of a collection: its documents, and the text of their passages."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from memd.search.damage import CacheDamaged, reports_damage
from memd.search.passages import Passage

_SCHEMA = """
create table if not exists documents (id integer primary key, document blob, digests blob);
create table if not exists passages (key integer primary key, line, heading, text);
create table if not exists checkpoint (id integer primary key, value text);
"""
_ROWS_AT_ONCE = 200
_PASSAGE_BITS = 20


def passage_key(document_id: int, number: int) -> int:
    return document_id << _PASSAGE_BITS | number


def split_key(key: int) -> tuple[int, int]:
    """The id of a passage's document, and its number there."""
    return divmod(key, 1 << _PASSAGE_BITS)


def connect(path: Path) -> sqlite3.Connection:
    """Opens a cache, which needs no protection from a power cut: it can be rebuilt."""
    link = sqlite3.connect(path, check_same_thread=False)
    link.executescript("pragma journal_mode=wal; pragma synchronous=off; pragma cache_size=-500;")
    return link


def batches(items: Sequence[Any], size: int = _ROWS_AT_ONCE) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def marks(count: int) -> str:
    return "(" + ",".join("?" * count) + ")"


class Tables:
    """One thread writes at a time; any may read, and never waits for the writer."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: sqlite3.Connection | None = None
        self._reader = connect(path)
        self._reader.executescript(_SCHEMA)
        self._reading = threading.Lock()

    def checkpoint(self) -> str | None:
        """What the last complete update noted about the keyword indexes."""
        rows = self._read("select value from checkpoint", ())
        return str(rows[0][0]) if rows else None

    def documents(self) -> Iterator[list[bytes]]:
        """All of them, some at a time."""
        query, last = "select id, document from documents where id > ? order by id limit 5000", 0
        while rows := self._read(query, [last]):
            last = rows[-1][0]
            yield [document for _, document in rows]

    def passages(self, first_key: int, count: int) -> list[Passage]:
        query = "select line, heading, text from passages where key between ? and ? order by key"
        return [*map(Passage._make, self._read(query, (first_key, first_key + count - 1)))]

    def passages_at(self, keys: Sequence[int]) -> dict[int, Passage]:
        query = "select key, line, heading, text from passages where key in "
        found = {}
        for part in batches(keys):
            for key, line, heading, text in self._read(query + marks(len(part)), part):
                found[key] = Passage(line, heading, text)
        if not all(key in found for key in keys):
            raise CacheDamaged(self, "a passage is missing from the tables")
        return found

    def digests(self, ids: Sequence[int]) -> dict[int, bytes]:
        query = "select id, digests from documents where id in "
        return dict(r for part in batches(ids) for r in self._read(query + marks(len(part)), part))

    @reports_damage
    def add_passages(self, rows: Sequence[tuple[int, int, str, str]]) -> None:
        with self._open_writer() as writer:
            _insert(writer, "passages", rows)

    @reports_damage
    def commit(
        self,
        added: Sequence[tuple[int, bytes, bytes]],
        touched: Iterable[tuple[bytes, int]],
        removed: Sequence[int],
        checkpoint: str,
    ) -> None:
        with self._open_writer() as writer:
            _insert(writer, "documents", added)
            writer.executemany("update documents set document = ? where id = ?", touched)
            writer.executemany("delete from documents where id = ?", ((i,) for i in removed))
            writer.executemany(
                "delete from passages where key >= ? and key < ?",
                ((passage_key(i, 0), passage_key(i + 1, 0)) for i in removed),
            )
            writer.execute("replace into checkpoint values (1, ?)", (checkpoint,))

    def release_writer(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.close()

    def close(self) -> None:
        self.release_writer()
        with self._reading:
            self._reader.close()

    def _open_writer(self) -> sqlite3.Connection:
        if self._writer is None:
            self._writer = connect(self._path)
        return self._writer

    @reports_damage
    def _read(self, query: str, values: Sequence[Any]) -> list[Any]:
        with self._reading:
            return self._reader.execute(query, values).fetchall()


def _insert(writer: sqlite3.Connection, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
    # Many rows a statement: each statement hands the interpreter's lock over and back.
    for part in batches(rows):
        values = ",".join([marks(len(part[0]))] * len(part))
        writer.execute(f"replace into {table} values {values}", [*chain(*part)])
