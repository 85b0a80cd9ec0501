"""Who gets a worker when: a few at a time, and nobody for long behind a silent remote."""

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

SLOW_SECONDS = 3.0
MAX_TURNS = 24  # reached only while nearly as many hosts are silent
_AT_ONCE = 3
_SHARED = 6  # past so many, only a host that has no turn gets one
_STALLED_AT_ONCE = 4
_SLOW_HOST_PATIENCE = 10.0  # more, for a claim on a host that keeps a job waiting


class Claim(NamedTuple):
    host: str = ""
    patience: float = 0.0  # for so many seconds it lets later claims go first
    is_stalled: bool = False  # its last round was slow and failed


@dataclass(eq=False)
class _Turn:
    claim: Claim
    begin: Callable[["_Turn"], None]
    rank: float
    slow_at: float = -math.inf


class Turns:
    """A job that is silent for `SLOW_SECONDS` most likely waits for a host, and makes room."""

    def __init__(self) -> None:
        self._waiting: dict[Hashable, _Turn] = {}
        self._running: set[_Turn] = set()
        self._own = threading.local()  # the turn of each thread that has one
        self._changed = threading.Condition()
        self._has_usher = False

    def later(self, key: Hashable, claim: Claim, work: Callable[[], None]) -> None:
        """Does the work in its turn, and takes no thread until then. A key waits only once."""

        def run(turn: _Turn) -> None:
            with self._held(turn):
                work()

        def begin(turn: _Turn) -> None:
            threading.Thread(target=run, args=[turn], name="sync", daemon=True).start()

        self._queue(key, claim, begin)

    @contextmanager
    def turn(self, claim: Claim) -> Iterator[None]:
        """Waits for one, unless this thread has one."""
        if getattr(self._own, "turn", None):
            self.note_life()
            yield
            return
        begun = threading.Event()
        turn = self._queue(begun, claim, lambda _: begun.set())
        begun.wait()
        with self._held(turn):
            yield

    def note_life(self) -> None:
        """This thread's job is not waiting for a host."""
        if not self._own.turn.claim.is_stalled:
            self._own.turn.slow_at = time.monotonic() + SLOW_SECONDS

    def _queue(self, key: Hashable, claim: Claim, begin: Callable[[_Turn], None]) -> _Turn:
        turn = _Turn(claim, begin, time.monotonic() + claim.patience)
        with self._changed:
            if earlier := self._waiting.get(key):
                turn.rank = min(turn.rank, earlier.rank)
            self._waiting[key] = turn
            self._admit()
            if self._waiting and not self._has_usher:
                self._has_usher = True
                threading.Thread(target=self._usher, name="sync turns", daemon=True).start()
        return turn

    @contextmanager
    def _held(self, turn: _Turn) -> Iterator[None]:
        self._own.turn = turn
        try:
            yield
        finally:
            self._own.turn = None
            with self._changed:
                self._running.remove(turn)
                self._admit()

    def _usher(self) -> None:
        """While anything waits, it sees to the room that slow jobs make."""
        with self._changed:
            while self._waiting:
                now = time.monotonic()
                left = (turn.slow_at - now for turn in self._running if turn.slow_at > now)
                self._changed.wait(min(left, default=SLOW_SECONDS))
                self._admit()
            self._has_usher = False

    def _admit(self) -> None:
        now = time.monotonic()
        slow = {t.claim.host for t in self._running if t.slow_at <= now and not t.claim.is_stalled}

        def rank(turn: _Turn) -> float:
            return turn.rank + (_SLOW_HOST_PATIENCE if turn.claim.host in slow else 0)

        for key, turn in sorted(self._waiting.items(), key=lambda each: rank(each[1])):
            if sum(other.slow_at > now for other in self._running) >= _AT_ONCE:
                return
            if self._has_room_for(turn.claim):
                del self._waiting[key]
                if not turn.claim.is_stalled:
                    turn.slow_at = now + SLOW_SECONDS
                self._running.add(turn)
                turn.begin(turn)

    def _has_room_for(self, claim: Claim) -> bool:
        running = [turn.claim for turn in self._running]
        if len(running) >= MAX_TURNS:
            return False
        stalled = [other.host for other in running if other.is_stalled]
        if claim.is_stalled:
            return len(stalled) < _STALLED_AT_ONCE and claim.host not in stalled
        if len(running) - len(stalled) < _SHARED:
            return True
        return all(other.is_stalled or other.host != claim.host for other in running)
