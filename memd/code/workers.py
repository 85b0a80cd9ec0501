"""A few workers side by side. One edit starts one process; only a whole tree starts them all."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue

from memd.code.worker import Job, Outcome, Worker
from memd.search.tables import batches

_COUNT = min(os.cpu_count() or 1, 3)  # the daemon cannot index what more would parse
_JOBS_PER_TURN = 25

Done = list[tuple[Job, Outcome]]


class Workers:
    def __init__(self) -> None:
        self._all = [Worker() for _ in range(_COUNT)]
        self._free: LifoQueue[Worker] = LifoQueue()
        for worker in self._all:
            self._free.put(worker)

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Outcome]]:
        """Each job with its outcome, in order. It works only a little ahead of its reader."""
        with ThreadPoolExecutor(_COUNT) as threads:
            ahead: deque[Future[Done]] = deque()
            for turn in batches(jobs, _JOBS_PER_TURN):
                ahead.append(threads.submit(self._take_turn, turn))
                if len(ahead) > 2 * _COUNT:
                    yield from ahead.popleft().result()
            for future in ahead:
                yield from future.result()

    def end_idle(self, seconds: float) -> None:
        for worker in self._all:
            worker.end_if_idle(seconds)

    def close(self) -> None:
        for worker in self._all:
            worker.close()

    def _take_turn(self, jobs: Sequence[Job]) -> Done:
        worker = self._free.get()
        try:
            done: Done = []
            while (rest := jobs[len(done) :]) and (outcomes := worker.run(rest)):
                done += zip(rest, outcomes, strict=False)
            return done
        finally:
            self._free.put(worker)
