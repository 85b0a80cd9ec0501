"""What a branch may cost. A few bytes of a pack can stand for gigabytes, or for a billion paths."""

import resource
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memd.processes import peak_bytes
from memd.sync.git.failures import RemoteError

MIB, GIB = 2**20, 2**30

MAX_PATHS = 500_000  # of one commit, outside hidden folders
MAX_TREE_BYTES = 32 * MIB  # of one tree, and of one commit's paths with their ids
MAX_COMMIT_BYTES = 16 * MIB  # of a larger one, only the head is read
HEAD_BYTES = 2**16
MAX_PARENTS = 100
MAX_ATTRIBUTES_BYTES = 2**18
MAX_WILDCARDS = 3  # in one pattern, whose matching time grows with that power
MAX_INCOMING_BYTES = 2 * GIB  # of the records that one round brings

# Of one fetch:
MAX_OBJECTS = 2_000_000
MAX_CHANGES = 5_000_000
MAX_UNPACKED_BYTES = 4 * GIB  # of oversized objects that others are deltas of
MAX_MEMORY_BYTES = GIB
MIN_CPU_SECONDS = 600.0

_GLANCE_SECONDS = 0.05


class PastLimit(RemoteError):
    """What the branch holds is at fault, so another try is of no use until it has moved."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The remote's branch is too large to sync: {cause}. Nothing here has changed. Mend "
            "that with git, or give the store another branch."
        )
        self.cause = cause


class Oversized(Exception):
    """An object that memd does without."""


def size_of(count: int) -> str:
    for unit, name in ((GIB, "GiB"), (MIB, "MiB")):
        if count >= unit:
            return f"{count / unit:g} {name}"
    return f"{count / 1024:g} KiB"


@contextmanager
def rationed(timeout_seconds: float) -> Iterator[None]:
    """The last resort, for what no other limit foresees. It may raise at any step inside."""
    if threading.current_thread() is not threading.main_thread():  # no signal would reach it
        yield
        return
    cpu_seconds = max(MIN_CPU_SECONDS, 10 * timeout_seconds)
    last_moment, most_bytes = time.process_time() + cpu_seconds, peak_bytes() + MAX_MEMORY_BYTES

    def look(*_: object) -> None:
        if peak_bytes() > most_bytes:
            raise _too_much_memory()
        if time.process_time() > last_moment:
            raise PastLimit(
                f"it takes more than the limit of {cpu_seconds:g} seconds of computing, which "
                "a longer `timeout_seconds` raises"
            )

    before = signal.signal(signal.SIGPROF, look)
    signal.setitimer(signal.ITIMER_PROF, _GLANCE_SECONDS, _GLANCE_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


@contextmanager
def memory_capped() -> Iterator[None]:
    """For work that may take gigabytes in one step, and starts no program. It needs Linux."""
    before, sizes = resource.getrlimit(resource.RLIMIT_AS), Path("/proc/self/statm")
    if sizes.exists():
        cap = int(sizes.read_text().split()[0]) * resource.getpagesize() + MAX_MEMORY_BYTES
        if before[0] == resource.RLIM_INFINITY or cap < before[0]:
            resource.setrlimit(resource.RLIMIT_AS, (cap, before[1]))
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error  # dulwich may fail again as it cleans up
        while cause and not isinstance(cause, MemoryError | PastLimit):
            cause = cause.__context__
        if cause is None:
            raise
        raise cause if isinstance(cause, PastLimit) else _too_much_memory() from None
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def _too_much_memory() -> PastLimit:
    return PastLimit(f"it takes more than the limit of {size_of(MAX_MEMORY_BYTES)} of memory")
