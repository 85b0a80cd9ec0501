"""Jobs that take turns on one thread of low priority."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import structlog

from memd.errors import MemdError
from memd.search.priority import lower_thread_priority
from memd.timers import Timers

log = structlog.get_logger()


class Background:
    def __init__(self, timers: Timers) -> None:
        self._timers = timers
        self._thread = ThreadPoolExecutor(1, "checkout", initializer=lower_thread_priority)
        self._waiting: dict[str, float] = {}  # the delay that each job was given
        self._lock = threading.Lock()

    def soon(self, id: str, seconds: float, job: Callable[[], object]) -> None:
        """A job that waits is never put off, so a steady stream of calls cannot starve it."""
        with self._lock:
            if id in self._waiting and self._waiting[id] <= seconds:
                return
            self._waiting[id] = seconds
        self._timers.later(seconds, lambda: self._submit(id, job), f"checkout {id}")

    def stop(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _submit(self, id: str, job: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # the daemon is stopping
            self._thread.submit(self._run, id, job)

    def _run(self, id: str, job: Callable[[], object]) -> None:
        with self._lock:
            self._waiting.pop(id, None)
        quietly(job)


def quietly(job: Callable[[], object]) -> None:
    """Nobody has asked for this work, so nobody is bothered with its failure."""
    try:
        job()
    except (MemdError, OSError) as error:
        log.debug("a checkout cannot be read", error=str(error))
    except Exception:
        log.exception("reading a checkout failed")
