"""The local log of conversations, in SQLite. Everything is redacted on its way in."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from memd.api.conversations import GivenRecord, TurnKind
from memd.errors import InvalidInput, NotFound
from memd.records.database import StateDatabase
from memd.records.redaction import redacted_ends

FORMAT = 1
_MAX_TURNS = 5000
_SUBJECT_CHARACTERS = 500
_TITLE_CHARACTERS = 100
_TEXT_CHARACTERS = {"prompt": 4000, "reply": 4000, "tool_failed": 1500, "tool_succeeded": 300}
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS conversations (
        id TEXT PRIMARY KEY, agent TEXT, cwd TEXT, project TEXT, title TEXT,
        started REAL, updated REAL, turns INTEGER, touched REAL);
    CREATE TABLE IF NOT EXISTS turns (
        conversation TEXT REFERENCES conversations ON DELETE CASCADE, number INTEGER,
        time REAL, kind TEXT, text TEXT, tool TEXT, command TEXT, file TEXT,
        PRIMARY KEY (conversation, number));
    CREATE TABLE IF NOT EXISTS briefs (
        conversation TEXT, turn INTEGER, time REAL, kind TEXT, tool TEXT, command TEXT, file TEXT,
        given TEXT);
    CREATE INDEX IF NOT EXISTS briefs_by_conversation ON briefs (conversation);
    CREATE INDEX IF NOT EXISTS briefs_by_time ON briefs (time);
"""
_SELECT = "SELECT id, agent, cwd, project, title, started, updated, turns FROM conversations"
_FORGET_BRIEFS = (
    "DELETE FROM briefs WHERE time < ? AND conversation NOT IN (SELECT id FROM conversations)"
)


class Turn(NamedTuple):
    time: float
    kind: TurnKind
    text: str
    tool: str = ""
    command: str | None = None
    file: str | None = None


class LoggedBrief(NamedTuple):
    """The records given at one event. A start is no turn, and makes no conversation by itself."""

    turn: int | None  # the event's number, if it is logged as a turn
    time: float
    kind: str  # of the agent's event
    tool: str
    command: str | None
    file: str | None
    given: Sequence[GivenRecord]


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
        self._database = StateDatabase(path, FORMAT, _SCHEMA)
        self._open = self._database.transaction

    def add(self, conversation: Conversation, turn: Turn) -> int:
        """Gives the turn's number."""
        turn = _redacted(turn)
        with self._open() as database:
            return _insert(database, conversation, turn, turn.time)

    def add_brief(self, id: str, brief: LoggedBrief) -> None:
        brief = brief._replace(command=_subject(brief.command), file=_subject(brief.file))
        row = [id, *brief[:-1], json.dumps(brief.given)]
        with self._open() as database:
            database.execute("INSERT INTO briefs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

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
        if not self._database.path.exists():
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
        return [*self.numbered_turns(id).values()]

    def numbered_turns(self, id: str) -> dict[int, Turn]:
        columns = ", ".join(Turn._fields)
        with self._open() as database:
            query = f"SELECT number, {columns} FROM turns WHERE conversation = ? ORDER BY number"
            return {number: Turn(*row) for number, *row in database.execute(query, [id])}

    def briefs(self, id: str) -> list[LoggedBrief]:
        columns = ", ".join(LoggedBrief._fields)
        with self._open() as database:
            query = f"SELECT {columns} FROM briefs WHERE conversation = ? ORDER BY rowid"
            rows = database.execute(query, [id]).fetchall()
        return [LoggedBrief._make((*row, json.loads(given))) for *row, given in rows]

    def forget_before(self, moment: float) -> None:
        if self._database.path.exists():
            with self._open() as database:
                gone = database.execute("DELETE FROM conversations WHERE touched < ?", [moment])
                orphans = database.execute(_FORGET_BRIEFS, [moment])
            if gone.rowcount or orphans.rowcount:
                self.close()

    def close(self) -> None:
        self._database.close()


def _redacted(turn: Turn) -> Turn:
    text = redacted_ends(turn.text, _TEXT_CHARACTERS[turn.kind])
    return turn._replace(text=text, command=_subject(turn.command), file=_subject(turn.file))


def _subject(text: str | None) -> str | None:
    return redacted_ends(text, _SUBJECT_CHARACTERS) if text else text


def _insert(database: sqlite3.Connection, about: Conversation, turn: Turn, now: float) -> int:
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
    return int(number)
