"""The local log of conversations, in SQLite. Everything is redacted on its way in."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import structlog

from memd.api.conversations import TurnKind
from memd.errors import InvalidInput, NotFound, StorageError
from memd.records.redaction import redacted_ends

FORMAT = 1
_MAX_TURNS = 5000
_SUBJECT_CHARACTERS = 500
_TITLE_CHARACTERS = 100
_TEXT_CHARACTERS = {"prompt": 4000, "reply": 4000, "tool_failed": 1500, "tool_succeeded": 300}
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS conversations (
        id TEXT PRIMARY KEY, agent TEXT, cwd TEXT, project TEXT, title TEXT,
        started REAL, updated REAL, turns INTEGER, touched REAL);
    CREATE TABLE IF NOT EXISTS turns (
        conversation TEXT REFERENCES conversations ON DELETE CASCADE, number INTEGER,
        time REAL, kind TEXT, text TEXT, tool TEXT, command TEXT, file TEXT,
        PRIMARY KEY (conversation, number));
    PRAGMA user_version = {FORMAT};
"""
_SELECT = "SELECT id, agent, cwd, project, title, started, updated, turns FROM conversations"


class Turn(NamedTuple):
    time: float
    kind: TurnKind
    text: str
    tool: str = ""
    command: str | None = None
    file: str | None = None


class Conversation(NamedTuple):
    id: str
    agent: str = ""
    cwd: str | None = None
    project: str | None = None  # its slug; outside a repository, none
    title: str = ""
    started: float = 0.0
    updated: float = 0.0
    turns: int = 0


class ConversationLog:
    """The file is made by the first turn."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    def add(self, conversation: Conversation, turn: Turn) -> None:
        turn = _redacted(turn)
        with self._open() as database:
            _insert(database, conversation, turn, turn.time)

    def add_whole(self, conversation: Conversation, turns: Iterable[Turn], now: float) -> bool:
        """Adds a past conversation unless its id is there. Its retention starts `now`."""
        redacted = [*map(_redacted, turns)]
        with self._open() as database:
            if database.execute(f"{_SELECT} WHERE id = ?", [conversation.id]).fetchone():
                return False
            for turn in redacted:
                _insert(database, conversation, turn, now)
        return bool(redacted)

    def newest(self) -> list[Conversation]:
        if not self._path.exists():
            return []
        with self._open() as database:
            rows = database.execute(f"{_SELECT} ORDER BY updated DESC")
            return [Conversation(*row) for row in rows]

    def find(self, typed: str) -> Conversation:
        """By its id, or by the start of it."""
        known = [each for each in self.newest() if each.id.startswith(typed)]
        known = [each for each in known if each.id == typed] or known
        if not known:
            raise NotFound(f"There is no conversation {typed!r}. See `memd conversations list`.")
        if len(known) > 1:
            raise InvalidInput(f"{len(known)} conversations start with {typed!r}. Give more of it.")
        return known[0]

    def turns(self, id: str) -> list[Turn]:
        columns = ", ".join(Turn._fields)
        with self._open() as database:
            query = f"SELECT {columns} FROM turns WHERE conversation = ? ORDER BY number"
            return [Turn(*row) for row in database.execute(query, [id])]

    def forget_before(self, moment: float) -> None:
        if self._path.exists():
            with self._lock:
                with self._open() as database:
                    gone = database.execute("DELETE FROM conversations WHERE touched < ?", [moment])
                if gone.rowcount:
                    self.close()  # which empties the write-ahead log of them too

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if not self._path.exists():  # the user may delete it at any time
                    self.close()
                self._connection = self._connection or self._connect()
                with self._connection:
                    yield self._connection
            except sqlite3.Error as error:
                self.close()
                advice = "Check the free space and the permissions."
                if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    structlog.get_logger().warning("damaged state file", path=str(self._path))
                    self._path.replace(f"{self._path}.damaged")
                    advice = "It was moved aside, and a new log starts."
                raise StorageError(f"Cannot use {self._path}: {error}. {advice}") from error

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch(mode=0o600)
        connection = sqlite3.connect(self._path, check_same_thread=False)
        try:
            if connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise StorageError(f"{self._path} was written by a newer memd. Upgrade memd.")
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;"
                f"PRAGMA secure_delete = ON; {_SCHEMA}"
            )
        except BaseException:
            connection.close()
            raise
        return connection


def _redacted(turn: Turn) -> Turn:
    text = redacted_ends(turn.text, _TEXT_CHARACTERS[turn.kind])
    return turn._replace(text=text, command=_subject(turn.command), file=_subject(turn.file))


def _subject(text: str | None) -> str | None:
    return redacted_ends(text, _SUBJECT_CHARACTERS) if text else text


def _insert(database: sqlite3.Connection, about: Conversation, turn: Turn, now: float) -> None:
    title = " ".join(turn.text.split())[:_TITLE_CHARACTERS] if turn.kind == "prompt" else ""
    cwd = _subject(about.cwd)
    database.execute(
        """INSERT INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, 1, ?) ON CONFLICT (id) DO UPDATE
        SET updated = max(updated, excluded.updated), touched = excluded.touched,
            turns = turns + 1, title = coalesce(nullif(title, ''), excluded.title)""",
        [about.id, about.agent, cwd, about.project, title, turn.time, turn.time, now],
    )
    query = "SELECT turns FROM conversations WHERE id = ?"
    (number,) = database.execute(query, [about.id]).fetchone()
    database.execute("INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [about.id, number, *turn])
    database.execute(
        "DELETE FROM turns WHERE conversation = ? AND number = ? AND kind != 'prompt'",
        [about.id, number - _MAX_TURNS],
    )
