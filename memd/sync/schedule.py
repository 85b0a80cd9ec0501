"""When a store's next round is due. Times are the wall clock's, which goes on during sleep."""

import math
import random
from dataclasses import dataclass

from memd.config import SyncConfig

_MAX_BACKOFF_SECONDS = 300.0
_FIRST_RETRY_SECONDS = 4.0
_MIN_PATIENCE_SECONDS = 30.0


@dataclass
class Schedule:
    config: SyncConfig
    failures: int = 0
    _poll_at: float = 0.0
    _quiet_at: float = math.inf
    _patience_ends_at: float = math.inf

    @property
    def due(self) -> float:
        return min(self._poll_at, self._push_at)

    @property
    def _push_at(self) -> float:
        return min(self._quiet_at, self._patience_ends_at)

    def may_send(self, now: float) -> bool:
        """A poll that falls amid a burst of edits only pulls, so half a change does not go out."""
        return bool(self.failures) or not now < self._push_at < math.inf

    def edited(self, now: float) -> None:
        """Edits go out after a quiet moment, or without one if they never let up."""
        delay = self.config.push_delay_seconds
        self._quiet_at = now + delay
        patience = max(_MIN_PATIENCE_SECONDS, 10 * delay)
        self._patience_ends_at = min(self._patience_ends_at, now + patience)

    def forget_edits(self) -> None:
        self._quiet_at = self._patience_ends_at = math.inf

    def hurry(self, at: float) -> None:
        self._poll_at = min(self._poll_at, at)

    def began(self) -> None:
        self._poll_at = math.inf

    def ended(self, now: float, failed: bool) -> None:
        """The jitter keeps teammates, and one user's stores, from all calling at once."""
        interval = self.config.pull_seconds
        self.failures = self.failures + 1 if failed else 0
        if failed:
            backoff = min(_FIRST_RETRY_SECONDS, interval) * 2 ** min(self.failures, 30)
            wait = min(backoff, 10 * interval, _MAX_BACKOFF_SECONDS) * random.uniform(0.5, 1)
        else:
            wait = interval * random.uniform(0.9, 1)
        self.hurry(now + wait)
