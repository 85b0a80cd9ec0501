"""An SQLite file under the state folder, which threads share. It carries its format's version."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog

from memd.errors import StorageError

_SETTINGS = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;
"""


class StateDatabase:
    """The file is made when it is first used. A damaged one is moved aside, not lost."""

    def __init__(self, path: Path, version: int, schema: str) -> None:
        self.path = path
        self._version, self._schema = version, schema
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if not self.path.exists():  # the user may delete it at any time
                    self.close()
                self._connection = self._connection or self._connect()
                with self._connection:
                    yield self._connection
            except sqlite3.Error as error:
                self.close()
                advice = "Check the free space and the permissions."
                if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    structlog.get_logger().warning("damaged state file", path=str(self.path))
                    self.path.replace(f"{self.path}.damaged")
                    advice = "It was moved aside, and a new log starts."
                raise StorageError(f"Cannot use {self.path}: {error}. {advice}") from error

    def close(self) -> None:
        """It also empties the write-ahead log, and so removes what was deleted from the disk."""
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch(mode=0o600)
        connection = sqlite3.connect(self.path, check_same_thread=False)
        try:
            if connection.execute("PRAGMA user_version").fetchone()[0] > self._version:
                raise StorageError(f"{self.path} was written by a newer memd. Upgrade memd.")
            connection.executescript(
                f"{_SETTINGS} {self._schema} PRAGMA user_version = {self._version};"
            )
        except BaseException:
            connection.close()
            raise
        return connection
