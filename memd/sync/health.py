"""How a store's last rounds went."""

import time
from contextlib import suppress
from pathlib import Path

import structlog

from memd.api.sync import SyncState
from memd.records.times import format_time
from memd.sync import reasons
from memd.sync.jobs import Outcome, Target

log = structlog.get_logger()


class Health:
    """For one remote. `has_history` says that the stored time of the last success is of that."""

    def __init__(self, target: Target, has_history: bool) -> None:
        self.has_run = self.history_follows = False
        self.fetch_error: str | None = None
        self._push_error: str | None = None  # it outlasts the polls that succeed meanwhile
        self._push_warning: str | None = None
        self._root = target.root
        self._success_file = Path(target.state) / "succeeded"  # its time is all that it holds
        self._last_success: float | None = None
        if has_history:
            with suppress(OSError):
                self._last_success = self._success_file.stat().st_mtime

    @property
    def is_whole(self) -> bool:
        return self.has_run and not self.history_follows

    def record(self, outcome: Outcome, settles_pushes: bool) -> None:
        """`settles_pushes` is false for a poll that left something unsent."""
        before = self._error
        self.has_run, self.fetch_error = True, outcome.fetch_error
        if not self.fetch_error:
            self.history_follows = outcome.history_follows
            if settles_pushes:
                self._push_error = outcome.error
        if outcome.pushes:
            self._push_warning = outcome.warning
        if self._error is None:
            self._last_success = time.time()
            with suppress(OSError):
                self._success_file.touch()
            if before:
                log.info("sync works again", root=self._root)
        elif self._error != before:
            log.warning("sync failed", root=self._root, error=self._error)

    def add_to(self, state: SyncState) -> None:
        if self._last_success:
            state["last_success"] = format_time(self._last_success)
        if self.history_follows:
            state.setdefault("warnings", []).append(reasons.HISTORY_FOLLOWS)
        if self._push_warning:
            state.setdefault("warnings", []).append(self._push_warning)
        if self._error:
            state["state"], state["error"] = "error", self._error

    @property
    def _error(self) -> str | None:
        return self.fetch_error or self._push_error
