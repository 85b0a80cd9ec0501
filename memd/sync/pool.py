"""The daemon's side of its workers, which all stores share and which end when not needed."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import structlog

from memd.errors import MemdError, Unavailable
from memd.sync import jobs

log = structlog.get_logger()

MAX_WORKERS = 8
# Starting one costs as much as a hundred polls, so the last one stays for the next poll.
_SPARE_IDLE_SECONDS, _LAST_IDLE_SECONDS = 45.0, 600.0
# A worker keeps the deadline for the network itself. This is for one that is stuck otherwise.
_SILENCE_SECONDS = 1800.0
_STOP_SECONDS = 4.0


class Pool:
    def __init__(self) -> None:
        self._idle: list[tuple[float, subprocess.Popen[bytes]]] = []  # the freshest is last
        self._busy: set[subprocess.Popen[bytes]] = set()
        self._room = threading.Semaphore(MAX_WORKERS)
        self._lock = threading.Lock()
        self._closed = False

    def run(
        self, job: jobs.Job, timeout: float, result: Any, daemon: jobs.DaemonCallbacks | None = None
    ) -> Any:
        """Does a job in the daemon's present environment. `result` is the type that it gives."""
        with self._room:
            worker, reusable = self._take(), False
            try:
                reply = _converse(worker, jobs.Start(job, timeout, dict(os.environb)), daemon)
                reusable = not reply.retiring
            finally:
                self._give_back(worker, reusable)
        if isinstance(reply, jobs.Done):
            return jobs.decode(reply.result, result)
        if reply.trace:
            log.error("the sync worker failed", trace=reply.trace)
        raise MemdError.from_reply(reply.code, reply.message)

    def trim(self) -> None:
        with self._lock:
            now, idle = time.monotonic(), self._idle
            limits = [_SPARE_IDLE_SECONDS] * (len(idle) - 1) + [_LAST_IDLE_SECONDS]
            expired = [
                entry for entry, limit in zip(idle, limits, strict=False) if now - entry[0] > limit
            ]
            self._idle = [entry for entry in idle if entry not in expired]
        for _, worker in expired:
            _end(worker)

    def close(self) -> None:
        """A busy worker gets a moment to finish its push, and then ends by itself."""
        with self._lock:
            self._closed = True
            idle, busy, self._idle = self._idle, list(self._busy), []
        for _, worker in idle:
            _end(worker)
        for worker in busy:
            with suppress(OSError):
                assert worker.stdin
                worker.stdin.close()
        for worker in busy:
            with suppress(subprocess.TimeoutExpired):
                worker.wait(_STOP_SECONDS)

    def _take(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise Unavailable("The daemon is stopping.")
            while self._idle and self._idle[-1][1].poll() is not None:
                _end(self._idle.pop()[1])
            worker = self._idle.pop()[1] if self._idle else _start()
            self._busy.add(worker)
            return worker

    def _give_back(self, worker: subprocess.Popen[bytes], reusable: bool) -> None:
        with self._lock:
            self._busy.discard(worker)
            if reusable and not self._closed:
                self._idle.append((time.monotonic(), worker))
                return
        _end(worker)


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "memd.sync.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,  # also leaves it without a terminal to prompt on
    )


def _converse(
    worker: subprocess.Popen[bytes], start: jobs.Start, daemon: jobs.DaemonCallbacks | None
) -> jobs.Done | jobs.Failed:
    assert worker.stdin and worker.stdout
    answers = select.poll()
    answers.register(worker.stdout, select.POLLIN)
    message: object = start
    while True:
        try:
            jobs.send(worker.stdin, message)
            if not answers.poll(min(start.timeout_seconds + _SILENCE_SECONDS, 10**6) * 1000):
                raise TimeoutError
            reply: jobs.FromWorker = jobs.decode(jobs.receive(worker.stdout), jobs.FromWorker)
        except (EOFError, OSError, ValueError) as error:
            raise Unavailable("The sync worker ended early. memd will start another.") from error
        if isinstance(reply, jobs.Done | jobs.Failed):
            return reply
        assert daemon is not None
        match reply:
            case jobs.AskRestrictions(files):
                message = daemon.restrictions(files)
            case jobs.AskRequested(files, since_ns):
                message = daemon.requested(files, since_ns)
            case jobs.AskWrite(groups):
                message = daemon.write(groups)


def _end(worker: subprocess.Popen[bytes]) -> None:
    if worker.returncode is None:  # once it is reaped, its number may be another's
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.pid, signal.SIGKILL)
    for pipe in (worker.stdin, worker.stdout):
        with suppress(OSError):
            assert pipe
            pipe.close()
    worker.wait()
