"""The daemon's side of its workers, which all stores share and which end when not needed."""

import os
import select
from typing import Any

import structlog
from msgspec import msgpack

from memd.errors import MemdError, Unavailable
from memd.processes import Process, Processes
from memd.sync import jobs
from memd.sync.addresses import host_of
from memd.sync.turns import MAX_TURNS, Claim, Turns

log = structlog.get_logger()

MAX_WORKERS = MAX_TURNS
# Starting one costs as much as a hundred polls, so the last one stays for the next poll.
_SPARE_IDLE_SECONDS, _LAST_IDLE_SECONDS = 45.0, 600.0
# A worker keeps the deadline for the network itself. This is for one that is stuck otherwise.
_SILENCE_SECONDS = 1800.0
_STOP_SECONDS = 0.5


class Pool:
    def __init__(self) -> None:
        self.turns = Turns()
        self._workers = Processes("memd.sync.worker", MAX_WORKERS, detached=True)

    def run(
        self, job: jobs.Job, timeout: float, result: Any, daemon: jobs.DaemonCallbacks | None = None
    ) -> Any:
        """Does a job in the daemon's present environment. `result` is the type that it gives."""
        with self.turns.turn(Claim(_host_of(job))), self._workers.lend() as worker:
            reply = _converse(
                worker, jobs.Start(job, timeout, dict(os.environb)), daemon, self.turns
            )
            if reply.retiring:
                self._workers.end(worker)
        if isinstance(reply, jobs.Done):
            return msgpack.decode(reply.result, type=result)
        if reply.trace:
            log.error("the sync worker failed", trace=reply.trace)
        raise MemdError.from_reply(reply.code, reply.message)

    def trim(self) -> None:
        self._workers.end_idle(_SPARE_IDLE_SECONDS, _LAST_IDLE_SECONDS)

    def close(self) -> None:
        """A busy worker goes on for a moment to finish its push, and then ends by itself."""
        self._workers.close(_STOP_SECONDS)


def _host_of(job: jobs.Job) -> str:
    if isinstance(job, jobs.CodeJob):
        return host_of(job.remote)
    is_offline = isinstance(job, jobs.ReadJob) or (isinstance(job, jobs.RoundJob) and not job.fetch)
    return "" if is_offline else host_of(job.target.remote)


def _converse(
    worker: Process, start: jobs.Start, daemon: jobs.DaemonCallbacks | None, turns: Turns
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
            reply = msgpack.decode(jobs.receive(worker.stdout), type=jobs.FromWorker)
        except (EOFError, OSError, ValueError) as error:
            raise Unavailable("The sync worker ended early. memd will start another.") from error
        turns.note_life()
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
