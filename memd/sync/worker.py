"""The process that does all git work, one job at a time.

A thread that waits for a silent server cannot be cancelled, but a process can. This one leads a
group of its own, so that ssh and credential helpers end with it: when a deadline passes, and soon
after the daemon is gone.
"""

import os
import queue
import signal
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import msgspec

from memd.errors import MemdError, StorageError, Unavailable
from memd.processes import peak_bytes
from memd.sync import jobs, tasks
from memd.sync.addresses import masked
from memd.sync.git import programs
from memd.sync.git.failures import silence
from memd.sync.git.shared_ssh import DAEMON_VARIABLE

_ORPHAN_SECONDS = 3.0  # time for a push under way to end well
_RETIRING_BYTES = 150 * 2**20  # Python keeps what a big job took, so a fresh worker takes over


class Worker:
    """Also the `DaemonCallbacks` of its rounds, whose questions it passes to the daemon."""

    def __init__(self) -> None:
        # No child may read from the daemon's pipes or write to them.
        self._input, self._output = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0), os.dup2(nowhere, 1)
        self._inbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._sending = threading.Lock()

    def serve(self) -> NoReturn:
        daemon = str(os.getppid())
        threading.Thread(target=self._listen, daemon=True).start()
        while True:
            start: jobs.Start = self._receive(jobs.Start)
            os.environb.clear()
            os.environb.update(start.environment)
            os.environ.update(programs.NO_PROMPTS | {DAEMON_VARIABLE: daemon})
            self._send(self._perform(start))

    def restrictions(self, files: list[str]) -> dict[str, jobs.Restriction]:
        self._send(jobs.AskRestrictions(files))
        return dict(self._receive(dict[str, jobs.Restriction]))

    def requested(self, files: list[str], since_ns: int) -> list[str]:
        self._send(jobs.AskRequested(files, since_ns))
        return list(self._receive(list[str]))

    def write(self, groups: list[list[jobs.Write]]) -> jobs.WriteReport:
        self._send(jobs.AskWrite(groups))
        report: jobs.WriteReport = self._receive(jobs.WriteReport)
        return report

    def _perform(self, start: jobs.Start) -> jobs.Done | jobs.Failed:
        try:
            result = tasks.perform(start.job, self, lambda: self._deadline(start.timeout_seconds))
        except MemdError as error:
            return jobs.Failed(error.code, str(error), retiring=peak_bytes() > _RETIRING_BYTES)
        except OSError as error:
            message = (
                f"Sync cannot use {error.filename or 'the disk'}: {error.strerror}. Mend that."
            )
            return jobs.Failed(StorageError.code, message)
        except Exception as error:  # its own text is left out: it could quote a record
            message = f"Sync failed with {type(error).__name__}. `memd logs` has the details."
            trace = "".join(traceback.format_tb(error.__traceback__))
            return jobs.Failed(MemdError.code, message, masked(trace), retiring=True)
        retiring = peak_bytes() > _RETIRING_BYTES
        return jobs.Done(msgspec.Raw(msgspec.msgpack.encode(result)), retiring)

    @contextmanager
    def _deadline(self, seconds: float) -> Iterator[None]:
        def expire() -> None:
            programs.end_all()  # first, since the daemon ends this process when it hears
            self._send(jobs.Failed(Unavailable.code, str(silence(seconds)), retiring=True))
            _end_group()

        timer = threading.Timer(seconds, expire)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._inbox.put(jobs.receive(self._input))
        self._inbox.put(None)
        time.sleep(_ORPHAN_SECONDS)
        _end_group()

    def _receive(self, kind: Any) -> Any:
        data = self._inbox.get()
        return _end_group() if data is None else msgspec.msgpack.decode(data, type=kind)

    def _send(self, message: jobs.FromWorker) -> None:
        with self._sending, suppress(BrokenPipeError):
            jobs.send(self._output, message)


def _end_group() -> NoReturn:
    programs.end_all()
    if os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def serve() -> NoReturn:
    Worker().serve()
