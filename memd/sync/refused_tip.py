"""A tip that was past a limit. While the branch stays there, a poll only asks for its tip."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memd.api import VERSION
from memd.sync.git.limits import PastLimit, rationed
from memd.sync.git.remote import Remote
from memd.sync.jobs import Target
from memd.sync.ledger import FORMAT, Id, Stored, load, save

_FILE = "refused"
_REST_PER_CPU_SECOND = 20  # so that a branch which keeps moving takes a twentieth of a core


class _Refused(Stored):
    tip: Id | None = None
    cause: str = ""
    limits: str = ""  # what the limits depend on


class RefusedTip:
    def __init__(self, target: Target, remote: Remote) -> None:
        self._path, self._remote = Path(target.state) / _FILE, remote
        self._timeout = target.config.timeout_seconds
        self._limits = f"{VERSION} {self._timeout}"
        self._began = time.process_time()

    @contextmanager
    def fetching(self) -> Iterator[None]:
        with rationed(self._timeout):
            refused = load(self._path, _Refused)
            if refused.tip:
                if (refused.limits, refused.tip) == (self._limits, self._remote.tip()):
                    raise PastLimit(refused.cause)
                self._path.unlink()
            yield

    def note(self, failure: PastLimit) -> None:
        """It is about what the last fetch found."""
        if tip := self._remote.last_tip:
            save(self._path, _Refused(FORMAT, tip, failure.cause, self._limits))
            failure.pause_seconds = _REST_PER_CPU_SECOND * (time.process_time() - self._began)
