"""Who gets a worker when: a few at a time, and nobody for long behind a silent remote."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

SLOW_SECONDS = 3.0
_AT_ONCE = 6
_STALLED_AT_ONCE = 4


class Turns:
    """A job that has run for `SLOW_SECONDS` most likely waits for a host, and makes room."""

    def __init__(self) -> None:
        # Taken first by a store whose last round was slow and failed.
        self.stalled = threading.Semaphore(_STALLED_AT_ONCE)
        self._slow_at: dict[object, float] = {}
        self._changed = threading.Condition()

    @contextmanager
    def turn(self) -> Iterator[None]:
        job = object()
        with self._changed:
            while wait := self._seconds_until_room():
                self._changed.wait(wait)
            self._slow_at[job] = time.monotonic() + SLOW_SECONDS
        try:
            yield
        finally:
            with self._changed:
                del self._slow_at[job]
                self._changed.notify()

    def _seconds_until_room(self) -> float:
        now = time.monotonic()
        left = [at - now for at in self._slow_at.values() if at > now]
        return min(left) if len(left) >= _AT_ONCE else 0
