"""Background work gives way to queries, which would otherwise wait for the interpreter's lock."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_PAUSE_SECONDS = 0.001
_MAX_PAUSES = 4  # background work goes on, slowly, under a steady load
_WORK_SECONDS = 0.001

_queries: set[int] = set()
_resumed = threading.local()


@contextmanager
def foreground() -> Iterator[None]:
    """Marks a query that someone is waiting for."""
    thread = threading.get_ident()
    _queries.add(thread)
    try:
        yield
    finally:
        _queries.discard(thread)


def is_only_query() -> bool:
    """Whether this thread answers a query, and no other does."""
    return _queries == {threading.get_ident()}


def yield_to_queries() -> None:
    """Call this between small steps of background work. A query's own work goes on."""
    if not _queries or threading.get_ident() in _queries:
        return
    if time.monotonic() - getattr(_resumed, "at", 0.0) > _WORK_SECONDS:
        for _ in range(_MAX_PAUSES):
            if _queries:
                time.sleep(_PAUSE_SECONDS)
        _resumed.at = time.monotonic()


def lower_thread_priority() -> None:
    """Not to the very lowest: a starved thread that holds the interpreter's lock stalls all."""
    with suppress(OSError):
        if sys.platform == "darwin":
            darwin_thread, darwin_background = 3, 0x1000
            os.setpriority(darwin_thread, 0, darwin_background)
        else:
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
