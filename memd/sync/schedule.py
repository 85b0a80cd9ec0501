"""When a store's next round is due. All times are the monotonic clock's."""

import math
import random
from collections import deque

from memd.config import SyncConfig

BUSY_POLL_SECONDS = 4.0
IDLE_POLL_SECONDS = 420.0  # a look takes two requests, which makes under 20 an hour
WORK_SECONDS = 300.0  # someone counts as at work for so long after the last sign of it
_BUSY_POLLS_A_SECOND = 2.5  # of all the stores that one person sees
PUSHES_A_MINUTE = 6  # what GitHub asks of a repository

_QUIET_SECONDS, _PATIENCE_SECONDS = 1.0, 5.0
_MIN_OWN_PATIENCE_SECONDS = 30.0
_FIRST_RETRY_SECONDS = 4.0
_BUSY_BACKOFF_SECONDS, _OWN_BACKOFF_SECONDS = 60.0, 300.0
_MAX_DOUBLED_PAUSE_SECONDS = 600.0
_FRESH_SECONDS = 1.0
_MINUTE = 61.0  # with a margin, since the host counts by its own clock


class Schedule:
    """A value that the user has set is followed to the letter, whoever is at work."""

    def __init__(self, config: SyncConfig, first_poll_at: float = math.inf) -> None:
        """An early `first_poll_at` sets this store's idle polls off from the other stores'."""
        self.config = config
        self._first_poll_at = first_poll_at
        self._busy_seconds = BUSY_POLL_SECONDS
        self._worked_at = -math.inf
        self._paced_at = -math.inf  # the last work that asked for `_busy_seconds`
        self._ended_at = -math.inf  # the last round; infinite while one runs
        self._hurried_at = math.inf
        self._jitter = 1.0  # keeps teammates, and one user's stores, from all calling at once
        self._failures = 0  # rounds in a row that did not reach the remote
        self._refusals = 0  # pushes in a row that failed
        self._paused_until = self._pushes_paused_until = -math.inf
        self._quiet_at = self._patience_ends_at = self._resend_at = math.inf
        self._pushes: deque[float] = deque(maxlen=PUSHES_A_MINUTE)

    @property
    def due(self) -> float:
        poll_at = min(self._hurried_at, self._ended_at + self._interval() * self._jitter)
        if self.config.pull_seconds is None and not self._failures:
            poll_at = min(poll_at, self._first_poll_at)
        push_at = max(self._ready_at, self._push_allowed_at())
        return max(self._paused_until, min(poll_at, push_at))

    def may_send(self, now: float) -> bool:
        """A poll that falls amid a burst of edits only pulls, so half a change does not go out."""
        is_waiting = now < self._ready_at < math.inf
        return not is_waiting and self._push_allowed_at() <= now

    def pushes_left(self, now: float) -> int:
        """How many a round that may send has to itself, should it need several."""
        if self.config.push_delay_seconds is not None:
            return PUSHES_A_MINUTE
        return PUSHES_A_MINUTE - sum(at + _MINUTE > now for at in self._pushes)

    @property
    def awaits_person(self) -> bool:
        """A login would open a browser, or ask for a touch."""
        return math.inf in (self._paused_until, self._pushes_paused_until)

    def is_in_use(self, now: float) -> bool:
        return now - self._worked_at < WORK_SECONDS

    def worked(self, now: float, among: int = 1) -> None:
        """`among` is the count of the synced stores that this work is with."""
        seconds = max(BUSY_POLL_SECONDS, among / _BUSY_POLLS_A_SECOND)
        if seconds <= self._busy_seconds or now - self._paced_at >= WORK_SECONDS:
            self._paced_at, self._busy_seconds = now, seconds
        self._worked_at = now

    def conversation_began(self, now: float, among: int = 1) -> None:
        self.worked(now, among)
        if self.config.pull_seconds is None:
            self.hurry(max(now, min(self._ended_at, now) + _FRESH_SECONDS))

    def edited(self, now: float, is_live: bool = True) -> None:
        """Edits go out after a quiet moment, or without one if they never let up."""
        delay, patience = _QUIET_SECONDS, _PATIENCE_SECONDS
        if self.config.push_delay_seconds is not None:
            delay = self.config.push_delay_seconds
            patience = max(_MIN_OWN_PATIENCE_SECONDS, 10 * delay)
        self._quiet_at, self._resend_at = now + delay, math.inf
        self._patience_ends_at = min(self._patience_ends_at, now + patience)
        if is_live:  # what a start finds is no sign that anybody is at work
            self.worked(now)

    def forget_edits(self) -> None:
        self._quiet_at = self._patience_ends_at = self._resend_at = math.inf

    def left_unsent(self, now: float) -> None:
        """A round that could not send has found something that should go out."""
        if self._ready_at == math.inf:
            self._resend_at = now

    def hurry(self, at: float) -> None:
        self._hurried_at = min(self._hurried_at, at)

    def resume(self) -> None:
        """A person has acted, and may have mended what was in the way."""
        self._paused_until = self._pushes_paused_until = -math.inf

    def began(self) -> None:
        self._ended_at = self._hurried_at = math.inf

    def fetched(self, now: float) -> None:
        self._ended_at, self._failures = now, 0
        if now >= self._first_poll_at:
            self._first_poll_at = math.inf
        self._jitter = random.uniform(0.9, 1)

    def fetch_failed(self, now: float, pause: float = 0) -> None:
        doubled = min(pause * 2.0 ** min(self._failures, 30), _MAX_DOUBLED_PAUSE_SECONDS)
        self._ended_at, self._paused_until = now, now + max(pause, doubled)
        self._failures += 1
        self._jitter = random.uniform(0.75, 1)

    def pushed(self, now: float, count: int = 1) -> None:
        self._pushes.extend([now] * count)
        self._refusals = 0

    def push_failed(self, now: float, count: int = 1, pause: float = 0) -> None:
        """Polls go on as ever, so that a host which takes no push can still be read."""
        self._pushes.extend([now] * count)
        self._pushes_paused_until = now + pause
        self._refusals += 1
        self._resend_at = now + self._backoff(self._refusals)

    @property
    def _is_busy(self) -> bool:
        return self._ended_at - self._worked_at < WORK_SECONDS

    @property
    def _ready_at(self) -> float:
        return min(self._quiet_at, self._patience_ends_at, self._resend_at)

    def _push_allowed_at(self) -> float:
        """The more pushes the last minute has had, the longer the gap, up to its full share."""
        allowed_at = self._pushes_paused_until
        if self.config.push_delay_seconds is None:
            for count, at in enumerate(reversed(self._pushes), 1):
                allowed_at = max(allowed_at, at + _MINUTE * (count / PUSHES_A_MINUTE) ** 1.5)
        return allowed_at

    def _interval(self) -> float:
        if self._failures:
            return self._backoff(self._failures)
        if self.config.pull_seconds is not None:
            return self.config.pull_seconds
        return self._busy_seconds if self._is_busy else IDLE_POLL_SECONDS

    def _backoff(self, failures: int) -> float:
        first = _FIRST_RETRY_SECONDS
        longest = _BUSY_BACKOFF_SECONDS if self._is_busy else IDLE_POLL_SECONDS
        if (interval := self.config.pull_seconds) is not None:
            first, longest = min(first, interval), min(10 * interval, _OWN_BACKOFF_SECONDS)
        return min(first * 2.0 ** min(failures, 30), longest)
