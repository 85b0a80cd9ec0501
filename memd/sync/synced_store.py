"""The daemon's side of one synced store: when its rounds run, and what they left behind."""

import math
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import structlog
from msgspec import Struct, field

from memd.api.sync import SyncState
from memd.errors import MemdError, Unavailable
from memd.records.files import is_record
from memd.records.open_files import is_being_written
from memd.stores.store import Store
from memd.sync import ledger, status
from memd.sync.addresses import host_of
from memd.sync.edits import Edits
from memd.sync.health import Health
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
from memd.sync.schedule import IDLE_POLL_SECONDS, Schedule
from memd.sync.turns import SLOW_SECONDS, Claim
from memd.timers import Timers

log = structlog.get_logger()

_SURVEY_SECONDS = 600.0  # polls trust the watcher for so long
_UPKEEP_DELAY_SECONDS, _MAX_UPKEEP_PAUSE_SECONDS = 2.0, 6 * 3600.0
_IN_USE_PATIENCE_SECONDS, _IDLE_PATIENCE_SECONDS = 10.0, 120.0
_AGAIN_SECONDS = 1.0
_FEW_FILES = 200


class _IntentView(Struct):
    commit: Id | None


class _LedgerView(ledger.Stored):
    remote: str = ""
    seen: dict[str, Seen] = field(default_factory=dict)
    rewound: dict[str, Id | None] = field(default_factory=dict)
    intent: _IntentView | None = None
    summary: Summary = field(default_factory=Summary)


class SyncedStore:
    """Also the `DaemonCallbacks` of its rounds."""

    def __init__(
        self, store: Store, target: Target, pool: Pool, timers: Timers, phase: float
    ) -> None:
        """`phase`, from 0 to 1, is by how much of their interval its idle polls come early."""
        self.store, self.target = store, target
        self._pool, self._timers = pool, timers
        self._edits = Edits(store.writer, store.index.note_authors)
        store.index.set_authorship(self._edits.authorship)
        self._settings: object = None
        self._schedule = Schedule(target.config, time.monotonic() + IDLE_POLL_SECONDS * (1 - phase))
        self._summary = Summary()
        self._closed = self._is_stalled = self._is_amid_push = False
        self._round_address = target.address
        self._idle_at: Id | None = None  # the tip that the last whole round has dealt with
        self._surveyed_at = -math.inf
        self._upkeep_pause = _UPKEEP_DELAY_SECONDS
        self._upkeep_at: float | None = None
        self._running = threading.Lock()
        self._planning = threading.RLock()  # guards the schedule and the count
        self._ended = threading.Condition(self._planning)
        self._whole_rounds = 0
        self._health = Health(target, has_history=self._reload() == target.address)

    def configure(self, target: Target) -> None:
        """Takes up new settings, or a new policy, with a round as soon as can be."""
        if self._settings == (target, self.store.policy):
            return
        self._settings = target, self.store.policy
        with self._planning:
            if target.address != self.target.address:
                self._health = Health(target, has_history=False)
            self.target, self._schedule.config = target, target.config
            self._surveyed_at = -math.inf
            self._edits.share_personal = bool(target.config.share_personal)
            self._schedule.resume()
            self._schedule.hurry(time.monotonic())
            self._arm()

    def close(self) -> None:
        with self._ended:
            self._closed = True
            self._ended.notify_all()
        self.store.index.set_authorship({})
        self.store.index.withheld = frozenset()

    def note_change(self, files: Collection[str]) -> None:
        if self._edits.note(files):
            with self._planning:
                self._schedule.edited(time.monotonic(), self.store.indexer.caught_up.is_set())
                self._arm()

    def note_work(self, is_start: bool, among: int) -> None:
        with self._planning:
            if is_start:
                self._schedule.conversation_began(time.monotonic(), among)
            else:
                self._schedule.worked(time.monotonic(), among)
            self._arm()

    def sync(self, decisions: Decisions) -> None:
        """Returns after a whole round that began after the call. A failure shows in `state`."""
        begun = self._whole_rounds
        with self._running:
            self._schedule.resume()
            if (
                self._whole_rounds == begun
                or decisions != Decisions()
                or self._health.history_follows
            ):
                self._round(RoundJob(self.target, decisions=decisions))
            if self._health.history_follows and not self._health.fetch_error:
                self._round(RoundJob(self.target, decisions=decisions))
        self._arm()

    def join(self) -> None:
        """As `sync`, but it does not wait for a long history once the team's records are here."""
        if self._health.is_whole:
            self.sync(Decisions())
        with self._ended:  # new settings have set a round off
            self._ended.wait_for(lambda: self._health.has_run or self._closed)
        if self.state()["state"] == "pending" and self._health.is_whole:  # it only pulled
            self.sync(Decisions())

    def find_last_edits(self) -> bool:
        """Whether a round should send something before the daemon ends."""
        self.store.settle()
        self.store.update_catalogs(patient=False)
        self.store.index_written(list(self.store.catalog_stamps))
        if not self._health.has_run:
            self._edits.note_strangers(list(self.store.index.by_file))
        return bool(self.unsent()) and not self._schedule.awaits_person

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

    @property
    def lacks_history(self) -> bool:
        """The team's records are here or on their way, and who wrote them is not known yet."""
        return self._health.history_follows

    @property
    def held(self) -> Collection[str]:
        return self._summary.held.keys()

    @property
    def open_files(self) -> list[str]:
        return self._summary.open

    def take_arrival(self, file: str, revision: str | None) -> bool:
        return self._edits.take_arrival(file, revision)

    def unsent(self) -> set[str]:
        return self._edits.outgoing().union(self._summary.unpushed)

    def state(self) -> SyncState:
        unsent, health = len(self.unsent()), self._health
        state = status.state_of(self._summary, self.target, unsent, health.is_whole)
        health.add_to(state)
        for held in state["held"]:
            if is_record(held["file"]):
                held["id"] = self.store.index.id_of(held["file"])
        return state

    def note_request(self, file: str, data: bytes) -> str | None:
        self._edits.note_request(file, data)
        return status.reason_to_hold(file, data, self._summary, self.target)

    def restrictions(self, files: list[str]) -> dict[str, Restriction]:
        # A round under way must not send what was saved after the store has left its remote.
        if self._closed or self._round_address != self.target.address:
            return dict.fromkeys(files, "block")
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
        """Whoever has the lock sets the next time when done."""
        if self._closed or not self._running.acquire(blocking=False):
            return
        try:
            self._do_what_is_due()
        finally:
            self._running.release()
            self._arm()

    def _do_what_is_due(self) -> None:
        now = time.monotonic()
        if self._upkeep_at is not None and self._upkeep_at <= now:
            self._upkeep()
        self._look_at_open_files()
        with self._planning:
            is_due, sends = self._schedule.due <= now, self._schedule.may_send(now)
        if is_due and not self._closed:
            has_edits = self._edits or (self._summary.unpushed and self.target.config.push)
            needs_survey = (sends and has_edits) or now - self._surveyed_at > _SURVEY_SECONDS
            unless_at = None if needs_survey else self._idle_at
            left = self._schedule.pushes_left(now)
            self._round(RoundJob(self.target, True, sends, unless_at, max_pushes=left))

    def _round(self, job: RoundJob) -> None:
        began = time.monotonic()
        with self._planning:
            self._schedule.began()
            if job.send:
                self._schedule.forget_edits()
                if job.unless_at is None:
                    self._whole_rounds += 1
        try:
            outcome = self._run(job)
        except MemdError as failure:
            outcome = self._after_failure(job, failure)
        except Exception:
            log.exception("sync failed", root=job.target.root)
            outcome = Outcome(error="Sync failed. `memd logs` has the details.")
        self._is_stalled = bool(outcome.fetch_error) and time.monotonic() - began > SLOW_SECONDS
        with self._ended:
            if job.target == self.target:
                self._plan_next(job, outcome)
            else:  # what went wrong with the old settings must not hold up the new ones
                self._is_stalled = False
                self._schedule.fetched(time.monotonic())
                self._schedule.hurry(time.monotonic())
            if job.target.address == self.target.address and not self._closed:
                self._health.record(outcome, job.send or not self._summary.unpushed)
            self._ended.notify_all()

    def _after_failure(self, job: RoundJob, failure: MemdError) -> Outcome:
        """A worker that died has not counted what is unpushed, nor written what it had fetched."""
        was_pushing = job.send and self._is_amid_push
        if isinstance(failure, Unavailable) and job.unless_at is None:
            with suppress(MemdError):
                again = RoundJob(job.target, was_pushing, send=False, decisions=job.decisions)
                if self._run(again).fetched:
                    return Outcome(error=str(failure), fetched=True, pushes=1)
        return Outcome(error=str(failure))

    def _run(self, job: RoundJob) -> Outcome:
        began, idle_at = time.monotonic(), self._idle_at
        self._idle_at, self._round_address = None, job.target.address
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
            if outcome.history_follows:
                self._schedule.hurry(time.monotonic())
            elif outcome.again:
                self._schedule.hurry(time.monotonic() + _AGAIN_SECONDS)
            elif job.fetch and not outcome.fetch_error and job.target is self.target:
                self._idle_at, self._surveyed_at = outcome.tip or b"", began
            if outcome.untidy and self._upkeep_at is None:
                self._upkeep_at = time.monotonic() + _UPKEEP_DELAY_SECONDS
        return outcome

    def _plan_next(self, job: RoundJob, outcome: Outcome) -> None:
        schedule, now = self._schedule, time.monotonic()
        if not (self._edits or self._summary.unpushed):
            schedule.forget_edits()  # they were echoes, or the round has taken them along
        if outcome.fetch_error:
            schedule.fetch_failed(now, outcome.pause_seconds)
            return
        schedule.fetched(now)
        if outcome.error:
            schedule.push_failed(now, outcome.pushes, outcome.pause_seconds)
        elif outcome.pushes:
            schedule.pushed(now, outcome.pushes)
        elif self._summary.unpushed and not job.send:
            schedule.left_unsent(now)

    def _reload(self) -> str:
        """Reads what the last round left in the ledger, and returns the address that it is for."""
        try:
            view = ledger.load(Path(self.target.state) / ledger.LEDGER_FILE, _LedgerView)
        except (MemdError, OSError):  # the next round runs into it too, and reports it
            return ""
        self._summary = view.summary
        self._is_amid_push = bool(view.intent and view.intent.commit)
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
                self._schedule.edited(time.monotonic())

    def _upkeep(self) -> None:
        self._upkeep_at = None
        try:
            self._pool.run(UpkeepJob(self.target), self.target.config.timeout_seconds, None)
        except MemdError as error:
            log.warning("upkeep failed", root=self.target.root, error=str(error))
            # Soon at first, since a rewound secret may wait to be purged.
            self._upkeep_pause = min(10 * self._upkeep_pause, _MAX_UPKEEP_PAUSE_SECONDS)
            self._upkeep_at = time.monotonic() + self._upkeep_pause
        else:
            self._upkeep_pause = _UPKEEP_DELAY_SECONDS

    def _arm(self) -> None:
        with self._planning:
            now = time.monotonic()
            due = min(self._schedule.due, self._upkeep_at or math.inf)
            if self._summary.open:
                due = min(due, now + _AGAIN_SECONDS)
            if not self._closed and due < math.inf:
                self._timers.later(max(0, due - now), self._wake, f"sync {self.store.spec.key}")

    def _wake(self) -> None:
        # Not on the timers' few threads, which silent remotes could all tie up.
        is_in_use = self._schedule.is_in_use(time.monotonic())
        patience = _IN_USE_PATIENCE_SECONDS if is_in_use else _IDLE_PATIENCE_SECONDS
        claim = Claim(host_of(self.target.remote), patience, self._is_stalled)
        self._pool.turns.later(self, claim, self._tick)
