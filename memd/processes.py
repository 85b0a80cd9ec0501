"""Worker processes that start when needed, serve one thread at a time, and end when idle."""

import os
import resource
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memd.errors import Unavailable

Process = subprocess.Popen[bytes]


def peak_bytes() -> int:
    """The most memory that this process has held."""
    # Linux's getrusage would start at the size of the parent.
    with suppress(OSError), open("/proc/self/status", "rb") as status:
        for line in status:
            if line.startswith(b"VmHWM:"):
                return int(line.split()[1]) * 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


class Processes:
    """Each runs `serve()` of a module, and must end by itself when its standard input closes.

    A `detached` one has no terminal to prompt or print on, and its children end with it.
    """

    def __init__(self, module: str, limit: int, *, detached: bool = False) -> None:
        self.closed = False
        self._module, self._detached = module, detached
        self._idle: dict[Process, float] = {}  # since when; the freshest is last
        self._busy: set[Process] = set()
        self._room = threading.Semaphore(limit)
        self._lock = threading.Lock()

    @contextmanager
    def lend(self) -> Iterator[Process]:
        """An exception ends the process, which may be in the middle of a message."""
        with self._room:
            process = self._take()
            try:
                yield process
            except BaseException:
                self.end(process)
                raise
            finally:
                self._give_back(process)

    def end(self, process: Process) -> None:
        if self._detached and process.returncode is None:  # once reaped, its number is free
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        with suppress(OSError), process:  # closes the pipes, and waits
            process.kill()

    def end_idle(self, seconds: float, freshest_seconds: float) -> None:
        """Ends those that have been idle for so long. The one used last has a limit of its own."""
        expired = []
        with self._lock:
            for rank, (process, since) in enumerate(reversed(list(self._idle.items()))):
                if time.monotonic() - since >= (seconds if rank else freshest_seconds):
                    del self._idle[process]
                    expired.append(process)
        for process in expired:
            self.end(process)

    def close(self, grace_seconds: float = 0) -> None:
        """A busy one is killed, or else is told to stop and awaited for `grace_seconds`."""
        with self._lock:
            self.closed = True
            busy = list(self._busy)
        self.end_idle(0, 0)
        for process in busy:
            if not grace_seconds:
                process.kill()
            elif process.stdin:
                with suppress(OSError):
                    process.stdin.close()
        for process in busy:
            with suppress(subprocess.TimeoutExpired):
                process.wait(grace_seconds or None)

    def _take(self) -> Process:
        with self._lock:
            if self.closed:
                raise Unavailable("The daemon is stopping.")
            while self._idle:
                process, _ = self._idle.popitem()
                if process.poll() is None:
                    break
                self.end(process)
            else:
                process = self._start()
            self._busy.add(process)
            return process

    def _give_back(self, process: Process) -> None:
        with self._lock:
            self._busy.discard(process)
            if process.returncode is None and not self.closed:
                self._idle[process] = time.monotonic()
                return
        self.end(process)

    def _start(self) -> Process:
        return subprocess.Popen(
            # -P: a module in the working folder must not stand in for one of ours.
            [sys.executable, "-P", "-c", f"from {self._module} import serve; serve()"],
            bufsize=2**16,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if self._detached else None,
            cwd="/",
            start_new_session=self._detached,
        )
