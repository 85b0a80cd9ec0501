"""A few workers side by side. One edit starts one process; only a whole tree starts them all."""

import os
import pickle
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from memd.code.worker import Job, Outcome
from memd.errors import Unavailable
from memd.processes import Processes
from memd.search.priority import yield_to_queries
from memd.search.tables import batches

_COUNT = min(os.cpu_count() or 1, 3)  # the daemon cannot index what more would parse
_JOBS_PER_TURN = 25

Done = list[tuple[Job, Outcome]]


class Workers(Processes):
    def __init__(self) -> None:
        super().__init__("memd.code.worker", _COUNT)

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

    def _take_turn(self, jobs: Sequence[Job]) -> Done:
        done: Done = []
        while rest := jobs[len(done) :]:
            # A second go tells a process that was killed from a file that kills it.
            for attempt in (rest, [rest[0]], [rest[0]._replace(parse=False)]):
                if outcomes := self._ask(attempt):
                    break
            if self.closed:
                break
            if not outcomes:
                raise Unavailable("The process that parses code keeps ending. See `memd logs`.")
            done += zip(rest, outcomes, strict=False)
        return done

    def _ask(self, jobs: Sequence[Job]) -> list[Outcome]:
        """What one process delivers before it has had enough, or dies."""
        outcomes = []
        failures = (OSError, EOFError, pickle.UnpicklingError, Unavailable)
        with suppress(*failures), self.lend() as worker:
            assert worker.stdin and worker.stdout
            pickle.dump(jobs, worker.stdin)
            worker.stdin.flush()
            while outcome := pickle.load(worker.stdout):
                outcomes.append(outcome)
                yield_to_queries()
        return outcomes
