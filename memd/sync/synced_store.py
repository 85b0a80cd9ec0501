"""The daemon's side of one synced store: when its rounds run, and what they left behind."""

import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import structlog
from msgspec import field

from memd.api.sync import SyncState
from memd.errors import MemdError, Unavailable
from memd.records.open_files import is_being_written
from memd.records.times import format_time
from memd.stores.store import Store
from memd.sync import ledger, status
from memd.sync.edits import Edits
from memd.sync.jobs import (
    Decisions,
    Outcome,
    Restriction,
    RoundJob,
    Target,
    UpkeepJob,
    Write,
    WriteReport,
)
from memd.sync.ledger import Id, Seen, Summary
from memd.sync.pool import Pool
from memd.sync.schedule import Schedule
from memd.timers import Timers

log = structlog.get_logger()

_SURVEY_SECONDS = 600.0  # polls trust the watcher for so long
_UPKEEP_DELAY_SECONDS = 2.0
_AGAIN_SECONDS = 1.0
_FEW_FILES = 200


class _LedgerView(ledger.Stored):
    remote: str = ""
    seen: dict[str, Seen] = field(default_factory=dict)
    rewound: dict[str, Id | None] = field(default_factory=dict)
    summary: Summary = field(default_factory=Summary)


class SyncedStore:
    """Also the `DaemonCallbacks` of its rounds."""

    def __init__(self, store: Store, target: Target, pool: Pool, timers: Timers) -> None:
        self.store, self.target = store, target
        self._pool, self._timers = pool, timers
        self._edits = Edits(store.writer)
        store.index.authorship = self._edits.authorship
        self._settings: object = None
        self._schedule = Schedule(target.config)
        self._summary = Summary()
        self._error: str | None = None
        self._last_success: float | None = None
        self._success_file = Path(target.state) / "succeeded"  # its time is all that it holds
        self._has_run = self._closed = False
        self._idle_at: Id | None = None  # the tip, if the last round left nothing to do
        self._surveyed_at = 0.0
        self._upkeep_at: float | None = None
        self._running = threading.Lock()
        self._planning = threading.RLock()  # guards the schedule and the count
        self._whole_rounds = 0
        if self._reload() == target.address:
            with suppress(OSError):
                self._last_success = self._success_file.stat().st_mtime

    def configure(self, target: Target) -> None:
        """Takes up new settings, or a new policy, with a round as soon as can be."""
        if self._settings == (target, self.store.policy):
            return
        self._settings = target, self.store.policy
        with self._planning:
            if target.address != self.target.address:
                self._last_success, self._has_run = None, False
            self.target, self._schedule.config, self._surveyed_at = target, target.config, 0.0
            self._edits.share_personal = bool(target.config.share_personal)
            self._schedule.hurry(0)
            self._arm()

    def close(self) -> None:
        self._closed = True
        self.store.index.authorship = {}
        self.store.index.withheld = frozenset()

    def note_change(self, files: Collection[str]) -> None:
        if self._edits.note(files):
            with self._planning:
                self._schedule.edited(time.time())
                self._arm()

    def sync(self, decisions: Decisions) -> None:
        """Returns after a whole round that began after the call. A failure shows in `state`."""
        begun = self._whole_rounds
        with self._running:
            if self._whole_rounds == begun or decisions != Decisions():
                self._round(RoundJob(self.target, decisions=decisions))
        self._arm()

    def decide(self, verdicts: dict[str, bool]) -> None:
        """Approves or rejects incoming changes, by their ids. That needs no network."""
        job = RoundJob(self.target, fetch=False, decisions=Decisions(verdicts=verdicts))
        try:
            with self._running:
                self._run(job)
        finally:
            self._arm()

    @property
    def awaits_decision(self) -> bool:
        return bool(self._summary.undecided)

    def state(self) -> SyncState:
        unpushed = len(self._edits.outgoing().union(self._summary.unpushed))
        state = status.state_of(self._summary, self.target, unpushed, self._has_run)
        if self._last_success:
            state["last_success"] = format_time(self._last_success)
        if self._error:
            state["state"], state["error"] = "error", self._error
        return state

    def note_request(self, file: str, data: bytes) -> str | None:
        self._edits.note_request(file, data)
        return status.reason_to_hold(file, data, self._summary, self.target)

    def restrictions(self, files: list[str]) -> dict[str, Restriction]:
        policy = self.store.policy
        found: dict[str, Restriction] = dict.fromkeys(self.store.writer.unfinished(), "open")
        if policy.config.level != "strict" and not policy.config.always_block:
            return found
        return {file: level for file in files if (level := policy.check(file)) != "allow"} | found

    def requested(self, files: list[str], since_ns: int) -> list[str]:
        return self._edits.requested(files, since_ns)

    def write(self, groups: list[list[Write]]) -> WriteReport:
        arrivals = (write.file for group in groups for write in group if write.old is None)
        self.store.catalogs.note_arrivals(arrivals)
        return WriteReport() if self._closed else self._edits.write(groups)

    def _tick(self) -> None:
        if not self._running.acquire(blocking=False):
            return  # whoever has the lock sets the next time when done
        try:
            now = time.time()
            if self._upkeep_at is not None and self._upkeep_at <= now:
                self._upkeep()
            self._look_at_open_files()
            if self._schedule.due <= now and not self._closed:
                is_idle = not self._edits and 0 <= now - self._surveyed_at < _SURVEY_SECONDS
                unless_at = self._idle_at if is_idle else None
                self._round(RoundJob(self.target, True, self._schedule.may_send(now), unless_at))
        finally:
            self._running.release()
            self._arm()

    def _round(self, job: RoundJob) -> None:
        with self._planning:
            self._schedule.began()
            if job.send:
                self._schedule.forget_edits()
                if job.unless_at is None:
                    self._whole_rounds += 1
        error: str | None = "Sync failed. `memd logs` has the details."
        try:
            error = self._run(job).error
        except MemdError as failure:
            error = str(failure)
            if isinstance(failure, Unavailable) and job.unless_at is None:
                with suppress(MemdError):  # the worker died before it could count what is unpushed
                    self._run(RoundJob(job.target, fetch=False, decisions=job.decisions))
        except Exception:
            log.exception("sync failed", root=job.target.root)
        self._record(error, job.target)

    def _run(self, job: RoundJob) -> Outcome:
        began, idle_at = time.time(), self._idle_at
        self._idle_at = None
        try:
            timeout = job.target.config.timeout_seconds
            outcome: Outcome = self._pool.run(job, timeout, Outcome, self)
        except MemdError:
            if job.unless_at is not None and not self._edits:
                self._idle_at = idle_at  # it holds as long as the remote has that tip
            self._reload()
            raise
        if outcome.skipped:
            self._idle_at = idle_at
            return outcome
        if outcome.is_partial:
            self._reload()
        else:
            self._summary = outcome.summary
            self._withhold(outcome.summary.withheld)
            self._edits.surveyed(outcome.seen, whole=False)
        is_little = not outcome.is_partial and len(outcome.noticed) <= _FEW_FILES
        self.store.index_written(outcome.noticed if is_little else None)
        with self._planning:
            if outcome.again:
                self._schedule.hurry(time.time() + _AGAIN_SECONDS)
            elif job.fetch and not outcome.error and job.target is self.target:
                is_done = not (self._summary.unpushed and job.target.config.push)
                if is_done:
                    self._idle_at = outcome.tip or b""
                self._surveyed_at = began
            if outcome.untidy and self._upkeep_at is None:
                self._upkeep_at = time.time() + _UPKEEP_DELAY_SECONDS
        return outcome

    def _record(self, error: str | None, target: Target) -> None:
        if error != self._error and not self._closed:
            if error:
                log.warning("sync failed", root=target.root, error=error)
            else:
                log.info("sync works again", root=target.root)
        self._error, self._has_run = error, True
        if error is None:
            self._last_success = time.time()
            with suppress(OSError):
                self._success_file.touch()
        with self._planning:
            if not (self._edits or self._summary.unpushed):
                self._schedule.forget_edits()  # they were echoes, or the round has taken them along
            self._schedule.ended(time.time(), failed=error is not None)

    def _reload(self) -> str:
        """Reads what the last round left in the ledger, and returns the address that it is for."""
        try:
            view = ledger.load(Path(self.target.state) / ledger.LEDGER_FILE, _LedgerView)
        except (MemdError, OSError):  # the next round runs into it too, and reports it
            return ""
        self._summary = view.summary
        self._withhold(list(view.rewound))
        self._edits.surveyed(view.seen, whole=True)
        return view.remote

    def _withhold(self, files: list[str]) -> None:
        if not self._closed:
            self.store.index.withheld = frozenset(files)

    def _look_at_open_files(self) -> None:
        """Closing a file is no event that the watcher reports."""
        if not self._summary.open:
            return
        unfinished, folder = self.store.writer.unfinished(), self.store.path
        still_open = [
            f for f in self._summary.open if f in unfinished or is_being_written(folder / f)
        ]
        if still_open != self._summary.open:
            self._summary.open, self._idle_at = still_open, None
            with self._planning:
                self._schedule.edited(time.time())

    def _upkeep(self) -> None:
        self._upkeep_at = None
        try:
            self._pool.run(UpkeepJob(self.target), self.target.config.timeout_seconds, None)
        except MemdError as error:
            log.warning("upkeep failed", root=self.target.root, error=str(error))

    def _arm(self) -> None:
        with self._planning:
            due = min(self._schedule.due, self._upkeep_at or self._schedule.due)
            if self._summary.open:
                due = min(due, time.time() + _AGAIN_SECONDS)
            if not self._closed and due < float("inf"):
                seconds = max(0, due - time.time())
                self._timers.later(seconds, self._wake, f"sync {self.store.spec.key}")

    def _wake(self) -> None:
        # Not on the timers' few threads, which silent remotes could all tie up.
        threading.Thread(target=self._tick, name="sync", daemon=True).start()
