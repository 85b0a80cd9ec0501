"""When each follower of a folder has its look. Threads exist only while there is work."""

import math
import threading
import time
from typing import Protocol

# So many looks at once, not counting the long ones, and so many in all.
_AT_ONCE, _MOST = 2, 5
_URGENT_AT_ONCE, _MOST_URGENT = 3, 8
_LONG_SECONDS = 1.0
_MOST_WARM = 3
_URGENT, _FOREMOST = 0.0, -1.0  # as times, so that they come before all others


class Follower(Protocol):
    def look(self) -> None:
        """Does what is due, and asks for its next look. It raises nothing."""

    def cool(self) -> None:
        """At its next look, it should give up its index's writers."""


class Pace:
    """The rests between scans, so that those of all folders take about a share of a core."""

    def __init__(self, shortest: float, share: float) -> None:
        self._shortest, self._share = shortest, share
        self._costs: dict[Follower, float] = {}

    def rest_after(self, follower: Follower, seconds: float) -> float:
        self._costs[follower] = seconds
        # Capped at its own cost, so that a small folder does not wait for a large one's sake.
        total = sum(min(cost, seconds) for cost in list(self._costs.values()))
        return max(self._shortest, total / self._share)

    def forget(self, follower: Follower) -> None:
        self._costs.pop(follower, None)


class Looks:
    """A follower has one look at a time. Someone must call `start_due` now and then."""

    def __init__(self) -> None:
        self.sweeps = Pace(120.0, 0.001)
        self.polls = Pace(2.0, 0.005)
        self._lock = threading.Lock()
        self._due: dict[Follower, float] = {}
        self._earliest = math.inf  # no look is due before
        self._running: dict[Follower, float] = {}  # since when
        self._warm: list[Follower] = []  # they hold writers; the last wrote last

    def ask(self, follower: Follower, at: float = _URGENT) -> None:
        """Asks for a look by that monotonic time. Without one, it goes before all that have one."""
        with self._lock:
            self._due[follower] = min(at, self._due.get(follower, at))
            self._earliest = min(at, self._earliest)
        self.start_due()

    def keep_warm(self, follower: Follower) -> None:
        """Writers take megabytes and a dozen threads, so only the last few to write keep them."""
        with self._lock:
            warm = [*(other for other in self._warm if other is not follower), follower]
            self._warm = warm[-_MOST_WARM:]
        for other in warm[:-_MOST_WARM]:
            other.cool()
            self.ask(other, _FOREMOST)

    def forget(self, follower: Follower) -> None:
        with self._lock:
            self._due.pop(follower, None)
            self._warm = [other for other in self._warm if other is not follower]
        self.sweeps.forget(follower)
        self.polls.forget(follower)

    def start_due(self) -> None:
        while follower := self._take():
            threading.Thread(target=self._run, args=[follower], name="indexer", daemon=True).start()

    def _run(self, follower: Follower) -> None:
        try:
            follower.look()
        finally:
            with self._lock:
                del self._running[follower]
            self.start_due()

    def _take(self) -> Follower | None:
        now = time.monotonic()
        with self._lock:
            if now < self._earliest:
                return None
            free = (follower for follower in self._due if follower not in self._running)
            first = min(free, key=self._due.__getitem__, default=None)
            if first is None or not self._may_start(self._due[first], now):
                self._earliest = min(self._due.values(), default=math.inf)
                return None
            del self._due[first]
            self._running[first] = now
            return first

    def _may_start(self, due: float, now: float) -> bool:
        at_once, most = (_URGENT_AT_ONCE, _MOST_URGENT) if due <= _URGENT else (_AT_ONCE, _MOST)
        recent = sum(now - since < _LONG_SECONDS for since in self._running.values())
        return due <= now and recent < at_once and len(self._running) < most
