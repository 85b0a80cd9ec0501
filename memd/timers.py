"""Jobs that run later, or again and again, on a few shared threads.

They go by the monotonic clock, so setting the machine's time neither stops nor hurries them.
"""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import structlog

log = structlog.get_logger()

_THREADS = 10


class _Timer(NamedTuple):
    due: float
    job: Callable[[], object]
    repeats_after: float | None = None


class Timers:
    """No job runs before `start`, and none starts after `stop`."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._pending: dict[Hashable, _Timer] = {}
        self._running: set[Hashable] = set()
        self._stopped = False
        self._pool = ThreadPoolExecutor(_THREADS, "timer")

    def start(self) -> None:
        threading.Thread(target=self._hand_out, name="timers", daemon=True).start()

    def stop(self) -> None:
        """Does not wait for the jobs that are running."""
        with self._changed:
            self._stopped = True
            self._changed.notify()
        self._pool.shutdown(wait=False, cancel_futures=True)

    def every(self, seconds: float, job: Callable[[], object]) -> None:
        """Counts from the end of each run, so that a slow job does not pile up."""
        self._set(object(), _Timer(time.monotonic() + seconds, job, seconds))

    def later(self, seconds: float, job: Callable[[], object], id: str) -> None:
        """Runs a job once, and not before the last run with this id has ended.

        Another call with the same id before then moves it.
        """
        self._set(id, _Timer(time.monotonic() + seconds, job))

    def _set(self, id: Hashable, timer: _Timer) -> None:
        with self._changed:
            self._pending[id] = timer
            self._changed.notify()

    def _hand_out(self) -> None:
        with self._changed:
            while not self._stopped:
                free = self._pending.keys() - self._running
                if not free:
                    self._changed.wait()
                    continue
                id = min(free, key=lambda id: self._pending[id].due)
                seconds = self._pending[id].due - time.monotonic()
                if seconds > 0:
                    self._changed.wait(min(seconds, threading.TIMEOUT_MAX))
                    continue
                self._running.add(id)
                self._pool.submit(self._run, id, self._pending.pop(id))

    def _run(self, id: Hashable, timer: _Timer) -> None:
        try:
            timer.job()
        except Exception:
            log.exception("a timer's job failed", job=getattr(timer.job, "__qualname__", id))
        finally:
            with self._changed:
                self._running.remove(id)
                if timer.repeats_after is not None:
                    self._pending[id] = timer._replace(due=time.monotonic() + timer.repeats_after)
                self._changed.notify()
