"""The config in force. A bad edit is reported and changes nothing, even across a restart."""

import threading
from collections.abc import Callable
from contextlib import suppress

import structlog

from memd import config
from memd.errors import ConfigError
from memd.paths import Paths
from memd.records.files import write_atomic
from memd.records.scan import UNSURE, state_of

log = structlog.get_logger()


class ConfigFile:
    def __init__(self, paths: Paths) -> None:
        self.path = paths.config
        self.problem: str | None = None
        self.listeners: list[Callable[[], None]] = []  # they run after a change, under the lock
        self.lock = threading.RLock()
        self._last_good = paths.state / "last-good-config.toml"
        self._stamp: int | None = self._current_stamp()
        try:
            self._load()
        except ConfigError as error:
            if not self._last_good.exists():
                raise
            self.value = config.parse(config.read_text(self._last_good), self._last_good)
            self._report(error)

    def reload(self) -> bool:
        """Says whether the config changed. If so, the change is in force on return."""
        with self.lock:
            return self._reload_at(self._current_stamp())

    def poll(self) -> None:
        """`reload`, unless the file changed just now, and so may be half saved."""
        with self.lock:
            stamp = self._current_stamp()
            if stamp != UNSURE:
                self._reload_at(stamp)

    def edit(self, change: config.ConfigEdit) -> None:
        with self.lock:
            config.edit(self.path, change)
            self.reload()

    def _reload_at(self, stamp: int | None) -> bool:
        if stamp != UNSURE and stamp == self._stamp:
            return False
        self._stamp, before = stamp, self.value
        try:
            self._load()
        except ConfigError as error:
            self._report(error)
        if self.value == before:
            return False
        for listener in self.listeners:
            listener()
        return True

    def _load(self) -> None:
        text = config.read_text(self.path)
        self.value = config.parse(text, self.path)
        self.problem = None
        with suppress(OSError, ConfigError):
            if text != config.read_text(self._last_good):
                write_atomic(self._last_good, text.encode(), new_mode=0o600)

    def _report(self, error: ConfigError) -> None:
        self.problem = f"{error} The last good config stays in force."
        log.error("bad config", problem=str(error))

    def _current_stamp(self) -> int | None:
        try:
            return state_of(self.path.stat()).stamp
        except OSError:
            return None
