"""The history's changes to all records, by time. A query costs the same however long it is."""

import json
from collections.abc import Sequence

from memd.records.files import INDEX_CATALOG, MEMORY_CATALOG, VERDICTS_FOLDER
from memd.sync.history_index import CommittedChange, HistoryIndex, Version

_FEW_CHANGES = 2000
_FOREVER = 2**62

# SQLite keeps the order of a CROSS JOIN.
_BY_TIME = "changes AS this INDEXED BY by_time CROSS JOIN commits USING (seq)"
_BY_AUTHOR = "commits CROSS JOIN changes AS this INDEXED BY by_commit USING (seq)"
_OF_AUTHORS = "author IN (SELECT value FROM json_each(:authors))"
# Records alone, of which a rename is one change and not two.
_OF_RECORDS = f"""time >= :since AND time < :until
AND file NOT GLOB '{VERDICTS_FOLDER}*.json'
AND '/' || file NOT GLOB '*/{INDEX_CATALOG}' AND '/' || file NOT GLOB '*/{MEMORY_CATALOG}'
AND (blob IS NOT NULL
    OR NOT EXISTS (SELECT 1 FROM changes WHERE seq = this.seq AND source = this.file))
"""


class Timeline:
    def __init__(self, index: HistoryIndex, authors: Sequence[str] | None) -> None:
        self._index, self._authors = index, json.dumps(authors)
        self._rows = f"{_BY_TIME} WHERE {_OF_RECORDS}"
        if authors is not None:
            # A walk through time would pass all other changes in search of a rare author's.
            theirs = self._count(f"{_BY_AUTHOR} WHERE {_OF_AUTHORS}", limit=_FEW_CHANGES)
            tables = _BY_AUTHOR if theirs < _FEW_CHANGES else _BY_TIME
            self._rows = f"{tables} WHERE {_OF_AUTHORS} AND {_OF_RECORDS}"

    def newest(self, since: float, limit: int) -> list[Version]:
        columns = "seq, id, author, subject, file, blob, time, source"
        query = f"SELECT {columns} FROM {self._rows} ORDER BY time DESC, seq DESC LIMIT :limit"
        values = {"authors": self._authors, "since": int(since), "until": _FOREVER, "limit": limit}
        return [
            Version(seq, id, author, subject, CommittedChange(*change))
            for seq, id, author, subject, *change in self._index.select(query, values)
        ]

    def count(self, since: float, until: float, limit: int) -> int:
        return self._count(self._rows, since=int(since), until=int(until), limit=limit)

    def _count(self, rows: str, **values: int) -> int:
        query = f"SELECT count(*) FROM (SELECT 1 FROM {rows} LIMIT :limit)"
        [(count,)] = self._index.select(query, {"authors": self._authors, **values})
        return int(count)
