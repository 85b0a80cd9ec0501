"""How often each record has been given to an agent on this machine."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import structlog

from memd.api.records import Use
from memd.errors import StorageError
from memd.records import state
from memd.records.times import format_time
from memd.timers import Timers

log = structlog.get_logger()

_STATE_VERSION = 1
_MAX_RECORDS = 20_000
_SAVE_SECONDS = 30

_Counts = dict[str, tuple[int, int]]  # how often and when last, by id; the least recent first


class GivenCounts:
    def __init__(self, file: Path, timers: Timers) -> None:
        self._file, self._timers = file, timers
        self._lock = threading.Lock()
        self._counts: _Counts | None = None  # read when first needed
        self._unsaved = False

    def add(self, ids: Iterable[str]) -> None:
        with self._lock:
            counts = self._loaded()
            for id in ids:
                count, _ = counts.pop(id, (0, 0))
                counts[id] = count + 1, int(time.time())
            while len(counts) > _MAX_RECORDS:
                del counts[next(iter(counts))]
            if not self._unsaved:
                self._unsaved = True
                self._timers.later(_SAVE_SECONDS, self.save, "save how often records were given")

    def of(self, id: str) -> Use:
        count = last = 0
        with self._lock, suppress(StorageError, OSError):  # no reason to keep a record from anyone
            count, last = self._loaded().get(id, (0, 0))
        return {"count": count, "last": format_time(last) if count else None}

    def save(self) -> None:
        with self._lock:
            unsaved, self._unsaved, counts = self._unsaved, False, dict(self._counts or {})
        if unsaved:
            try:
                state.save(self._file, _STATE_VERSION, counts)
            except OSError as error:
                log.warning("cannot save how often records were given", error=str(error))

    def _loaded(self) -> _Counts:
        if self._counts is None:
            self._counts = state.load(self._file, _STATE_VERSION, _Counts) or {}
        return self._counts
