"""The changes that this machine has seen in its stores' folders. It holds no record's text."""

import json
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from memd.records.database import StateDatabase
from memd.stores.changes import ChangeQuery, PastChange

FORMAT = 1
MAX_CHANGES = 10_000  # of each store
THIS_USER = ""  # as an author, so that a new name in git's settings holds for the past too

_REV_PREFIX = "local-"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS changes (
    number INTEGER PRIMARY KEY AUTOINCREMENT, store TEXT,
    time REAL, file TEXT, action TEXT, author TEXT, before TEXT, after TEXT, old_file TEXT);
CREATE INDEX IF NOT EXISTS by_time ON changes (store, time);
CREATE INDEX IF NOT EXISTS by_file ON changes (store, file);
CREATE INDEX IF NOT EXISTS by_old_file ON changes (store, old_file);
CREATE INDEX IF NOT EXISTS by_author ON changes (store, author);
"""
_SELECT = f"""
SELECT time, file, action, author, before, after, old_file, '{_REV_PREFIX}' || number FROM changes
"""
_BY_AUTHORS = "(:authors IS NULL OR author IN (SELECT value FROM json_each(:authors)))"
_NEWEST = f"""{_SELECT} WHERE store = :store AND time >= :since AND {_BY_AUTHORS}
ORDER BY time DESC, number DESC LIMIT :limit
"""
_COUNT = f"""SELECT count(*) FROM (
    SELECT 1 FROM changes WHERE store = :store AND time >= :since AND time < :until
    AND {_BY_AUTHORS} LIMIT :limit)
"""
_OF_FILE = f"{_SELECT} WHERE store = ? AND file = ? AND number < ? ORDER BY number DESC"
_LAST = f"""{_SELECT} WHERE number IN (
    SELECT max(number) FROM changes WHERE store = ?1 AND file = ?2
    UNION ALL SELECT max(number) FROM changes WHERE store = ?1 AND old_file = ?2
) ORDER BY number DESC
"""
_TRIM = """DELETE FROM changes WHERE number IN (
    SELECT number FROM changes WHERE store = ? ORDER BY time DESC, number DESC LIMIT -1 OFFSET ?)
"""
_END = 2**62


class Journal:
    """A store goes by its key, and a version by its revision."""

    def __init__(self, path: Path) -> None:
        self._database = StateDatabase(path, FORMAT, _SCHEMA)

    def close(self) -> None:
        self._database.close()

    def add(self, store: str, changes: Sequence[PastChange]) -> None:
        if not changes:
            return
        rows = [(store, *change[:7]) for change in changes]
        with self._database.transaction() as database:
            database.executemany("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            database.execute(_TRIM, (store, MAX_CHANGES))

    def remove(self, changes: Iterable[PastChange]) -> None:
        with self._database.transaction() as database:
            rows = [(_number(change),) for change in changes]
            database.executemany("DELETE FROM changes WHERE number = ?", rows)

    def last_of(self, store: str, files: Iterable[str]) -> dict[str, PastChange]:
        """A file that was renamed last is left with nothing `after`."""
        found = {}
        with self._database.transaction() as database:
            for file in files:
                if row := database.execute(_LAST, (store, file)).fetchone():
                    change = PastChange(*row)
                    found[file] = change if change.file == file else change._replace(after=None)
        return found

    def of_file(self, store: str, file: str) -> list[PastChange]:
        """Newest first, back through its renames."""
        found: list[PastChange] = []
        name: str | None = file
        with self._database.transaction() as database:
            while name is not None:
                before = _number(found[-1]) if found else _END
                rows, name = database.execute(_OF_FILE, (store, name, before)).fetchall(), None
                for row in rows:
                    found.append(PastChange(*row))
                    if name := found[-1].old_file:
                        break
        return found

    def newest(self, store: str, query: ChangeQuery) -> list[PastChange]:
        with self._database.transaction() as database:
            return [PastChange(*row) for row in database.execute(_NEWEST, _values(store, query))]

    def counts(self, store: str, query: ChangeQuery, bounds: Sequence[float]) -> list[int]:
        spans = [_values(store, query) | {"since": a, "until": b} for a, b in pairwise(bounds)]
        with self._database.transaction() as database:
            return [database.execute(_COUNT, span).fetchone()[0] for span in spans]

    def authors(self, store: str) -> set[str]:
        query = "SELECT min(author) FROM changes WHERE store = ? AND author"
        found: set[str] = set()
        with self._database.transaction() as database:
            # From name to name in the index, where DISTINCT would read every row.
            (name,) = database.execute(f"{query} IS NOT NULL", (store,)).fetchone()
            while name is not None:
                found.add(name)
                (name,) = database.execute(f"{query} > ?", (store, name)).fetchone()
        return found


def _number(change: PastChange) -> int:
    return int(change.rev.removeprefix(_REV_PREFIX))


def _values(store: str, query: ChangeQuery) -> dict[str, object]:
    authors = None if query.authors is None else json.dumps(query.authors)
    return {"store": store, "since": query.since, "limit": query.limit, "authors": authors}
