"""Reads and parses files in a process of its own, at low priority.

Parsing would hold the daemon's interpreter lock, and a grammar's C code can crash or hang on odd
input. The process ends with its standard input, so with the daemon.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from memd.code.source import MAX_BYTES, Source, prepared
from memd.errors import TooLarge, Unavailable
from memd.records.files import read_file, revision_of
from memd.search.passages import Analysed
from memd.search.priority import yield_to_queries

_CPU_SECONDS_PER_FILE = 20
_BYTES_PER_REQUEST = 2**19


class Job(NamedTuple):
    root: str
    file: str
    revision: str | None  # as indexed
    parse: bool = True


class Outcome(NamedTuple):
    revision: str
    parsed: tuple[Source, Analysed] | None  # None: the file is as indexed
    size: int = 0


class Worker:
    """Its process starts when needed."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._last_used = 0.0
        self._closed = False

    def run(self, jobs: Sequence[Job]) -> list[Outcome]:
        """The outcomes of the first few jobs, at least one unless it is closed."""
        with self._lock:
            first = jobs[0]
            # A second go tells a process that was killed from a file that kills it.
            for attempt in (jobs, [first], [first._replace(parse=False)]):
                if (outcomes := self._ask(attempt)) or self._closed:
                    return outcomes
        raise Unavailable("The process that parses code keeps ending. See `memd logs`.")

    def end_if_idle(self, seconds: float) -> None:
        with self._lock:
            if time.monotonic() - self._last_used >= seconds:
                self._end()

    def close(self) -> None:
        self._closed = True
        if process := self._process:
            process.kill()  # frees the lock
        self.end_if_idle(0)

    def _ask(self, jobs: Sequence[Job]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        if self._closed:
            return outcomes
        try:
            if self._process is None:
                # -P: a module in the working folder must not stand in for one of ours.
                command = [sys.executable, "-P", "-c", f"import {__name__} as w; w.serve()"]
                pipe = subprocess.PIPE
                self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=2**16)
            requests, replies = self._process.stdin, self._process.stdout
            assert requests and replies
            pickle.dump(jobs, requests)
            requests.flush()
            while outcome := pickle.load(replies):
                outcomes.append(outcome)
                yield_to_queries()
        except (OSError, EOFError, pickle.UnpicklingError):
            self._end()
        self._last_used = time.monotonic()
        return outcomes

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:  # closes the pipes, and waits
                process.kill()


def serve() -> None:
    os.nice(10)
    gc.set_threshold(100_000)  # parsing makes millions of objects, and no cycles
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    with suppress(EOFError):
        while True:
            size = 0
            for job in pickle.load(requests):
                signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS_PER_FILE)  # ends the process
                outcome = _outcome(job)
                pickle.dump(outcome, replies)
                replies.flush()  # so that a crash is put down to the right file
                if (size := size + outcome.size) > _BYTES_PER_REQUEST:
                    break
            pickle.dump(None, replies)
            replies.flush()


def _outcome(job: Job) -> Outcome:
    try:
        data = read_file(f"{job.root}/{job.file}", MAX_BYTES)
    except (OSError, TooLarge):  # whatever mends that changes the file's stamp too
        data = b""
    revision = revision_of(data)
    if revision == job.revision:
        return Outcome(revision, None)
    return Outcome(revision, prepared(job.file, data, job.parse), len(data))
