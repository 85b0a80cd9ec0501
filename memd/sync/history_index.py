"""Who changed which file when: an index of the branch's history, rebuilt whenever it is lost.

It holds exactly the ancestors of the last tip, each with all its objects in the private repository.
So it also answers whether a commit has landed, and whether the remote was rewound.
"""

import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from memd.errors import NotFound
from memd.sync.ledger import FORMAT, Id, check_format
from memd.sync.trailers import acceptance

HISTORY_FILE = "chronicle.db"
_LANDMARKS = 16  # as many as git names at first

_SCHEMA = f"""
BEGIN;
CREATE TABLE commits (seq INTEGER PRIMARY KEY, id BLOB UNIQUE, author TEXT, subject TEXT);
CREATE TABLE changes (
    file TEXT, seq INTEGER, blob BLOB, time INTEGER, source TEXT, PRIMARY KEY (file, seq)
) WITHOUT ROWID;
CREATE TABLE accepted (token TEXT PRIMARY KEY, seq INTEGER) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# They are no part of the format: any release keeps them up, and one that needs them makes them.
_INDEXES = """
CREATE INDEX IF NOT EXISTS by_time ON changes (time, seq);
CREATE INDEX IF NOT EXISTS by_commit ON changes (seq, source);
CREATE INDEX IF NOT EXISTS by_author ON commits (author);
"""
_LAST_CHANGE = """
SELECT file, blob, time, source FROM changes WHERE file = ? AND seq < ? ORDER BY seq DESC LIMIT 1
"""
_END = 2**62
_VERSIONS = """
SELECT seq, id, author, subject, file, blob, time, source FROM changes JOIN commits USING (seq)
WHERE file = ? AND seq < ? ORDER BY seq DESC
"""
_CHANGES = """
SELECT file, (
    SELECT blob FROM changes WHERE file = this.file AND seq < this.seq ORDER BY seq DESC LIMIT 1
), blob FROM changes AS this WHERE seq = ? ORDER BY file
"""


class CommittedChange(NamedTuple):
    file: str
    blob: Id | None
    time: int
    source: str | None = None  # the name that this very content had before the commit


class Entry(NamedTuple):
    id: Id
    author: str
    subject: str
    changes: list[CommittedChange]
    accepted: list[str]


class Version(NamedTuple):
    number: int
    commit: Id
    author: str
    subject: str
    change: CommittedChange


class HistoryIndex:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, timeout=60)
        try:
            found = self._db.execute("PRAGMA user_version").fetchone()[0]
            check_format(path, found)
            if not found:
                self._db.executescript(_SCHEMA)
            self._db.executescript(_INDEXES)
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def __contains__(self, commit: object) -> bool:
        return self._exists("commits WHERE id = ?", commit)

    @property
    def tip(self) -> Id | None:
        row = self._db.execute("SELECT id FROM commits ORDER BY seq DESC LIMIT 1").fetchone()
        return row[0] if row else None

    def landmarks(self) -> list[Id]:
        """A few commits by which a server can tell what we have, from the tip to the first.

        The gaps grow, so after a rewind one that it still knows is not much older than the fork.
        """
        count = self._db.execute("SELECT ifnull(max(seq), 0) FROM commits").fetchone()[0]
        steps = range(_LANDMARKS)
        distances = (max(step, round(count ** (step / steps[-1])) - 1) for step in steps)
        query = f"SELECT id FROM commits WHERE seq IN ({','.join('?' * _LANDMARKS)})"
        rows = self._db.execute(f"{query} ORDER BY seq DESC", [count - each for each in distances])
        return [id for (id,) in rows]

    def extend(self, entries: Iterable[Entry], *, afresh: bool = False) -> None:
        """Adds commits, parents first: all of them or none."""
        with self._db as db:
            if afresh:
                for table in ("commits", "changes", "accepted"):
                    db.execute(f"DELETE FROM {table}")
            for entry in entries:
                seq = db.execute("INSERT INTO commits VALUES (NULL, ?, ?, ?)", entry[:3]).lastrowid
                changes = ((c.file, seq, *c[1:]) for c in entry.changes)
                db.executemany("REPLACE INTO changes VALUES (?, ?, ?, ?, ?)", changes)
                tokens = ((token, seq) for token in entry.accepted)
                db.executemany("REPLACE INTO accepted VALUES (?, ?)", tokens)

    def had(self, file: str, id: Id) -> bool:
        return self._exists("changes WHERE file = ? AND blob = ?", file, id)

    def came_before(self, file: str, id: Id, later: Id) -> bool:
        last = "SELECT max(seq) FROM changes WHERE file = ?1 AND blob = ?3"
        return self._exists(
            f"changes WHERE file = ?1 AND blob = ?2 AND seq < ({last})", file, id, later
        )

    def has_purged(self, file: str, id: Id) -> bool:
        """Whether someone has accepted the loss of this version, and nobody has restored it."""
        is_accepted = self._exists("accepted WHERE token = ?", acceptance(file, id))
        return is_accepted and not self.had(file, id)

    @property
    def first_subject(self) -> str:
        row = self._db.execute("SELECT subject FROM commits ORDER BY seq LIMIT 1").fetchone()
        return row[0] if row else ""

    def accepts(self, file: str, token: str) -> bool:
        edited = "SELECT ifnull(max(seq), 0) FROM changes WHERE file = ? AND blob IS NOT NULL"
        return self._exists(f"accepted WHERE token = ? AND seq >= ({edited})", token, file)

    def edit_of(self, file: str, id: Id) -> tuple[str, int] | None:
        """Who gave a file this content, and when. A rename is no edit."""
        for version in self.versions(file):
            if version.change.blob == id and version.change.source is None:
                return version.author, version.change.time
        return None

    def version_at(self, file: str, revision: str) -> Version | None:
        """The file's last change up to a commit, which the start of its id names."""
        number = self._number_of(revision)
        return next((v for v in self.versions(file) if v.number <= number), None)

    def changes_of(self, revision: str) -> list[tuple[str, Id | None, Id | None]]:
        """Each file that one commit changed, with its blob before and after.

        A rename shows as its two names. "Before" is the previous version that `versions` lists.
        """
        return self._db.execute(_CHANGES, (self._number_of(revision),)).fetchall()

    def versions(self, file: str) -> Iterable[Version]:
        """A file's changes, newest first, back through its renames."""
        name: str | None = file
        before = _END
        while name is not None:
            rows, name = self._db.execute(_VERSIONS, (name, before)).fetchall(), None
            for seq, commit, author, subject, *change in rows:
                version = Version(seq, commit, author, subject, CommittedChange(*change))
                yield version
                if version.change.source is not None:
                    name, before = version.change.source, seq
                    break

    def select(self, query: str, values: Mapping[str, object]) -> list[Any]:
        return self._db.execute(query, values).fetchall()

    def authors(self) -> set[str]:
        return {name for (name,) in self._db.execute("SELECT DISTINCT author FROM commits")}

    def last_change(self, file: str, before: int = _END) -> CommittedChange | None:
        row = self._db.execute(_LAST_CHANGE, (file, before)).fetchone()
        return CommittedChange(*row) if row else None

    def blob_before(self, version: Version) -> Id | None:
        last = self.last_change(version.change.source or version.change.file, version.number)
        return last.blob if last else None

    def _number_of(self, revision: str) -> int:
        start = revision.strip().lower().encode(errors="replace")
        query = "SELECT seq FROM commits WHERE id >= ? AND id < ? LIMIT 2"
        found = self._db.execute(query, (start, start + b"g")).fetchall()
        if len(start) < 4 or len(found) != 1:
            raise NotFound(f"{revision!r} names no one revision. Take one from `memd history`.")
        return int(found[0][0])

    def _exists(self, where: str, *values: object) -> bool:
        return self._db.execute(f"SELECT 1 FROM {where}", values).fetchone() is not None
