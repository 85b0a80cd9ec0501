"""What the worker does for each kind of job."""

import itertools
import random
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from memd.errors import NotFound, Refused, Unavailable
from memd.sync import addresses, first_copy, jobs, trailers
from memd.sync.contents import Damaged
from memd.sync.first_copy import FirstCopy
from memd.sync.folder import FileChanged
from memd.sync.git.code_branch import Branch, has_sources, holds_code
from memd.sync.git.committer import Committer
from memd.sync.git.failures import Refusal, RemoteError
from memd.sync.git.limits import PastLimit, rationed
from memd.sync.git.remote import Deadline, Remote
from memd.sync.git.settings import Settings
from memd.sync.git.transport import Transport
from memd.sync.git.trees import list_tree
from memd.sync.jobs import DaemonCallbacks, Outcome, RoundJob, Target
from memd.sync.ledger import Id
from memd.sync.other_syncers import reason_to_decline
from memd.sync.refused_tip import RefusedTip
from memd.sync.round import Round
from memd.sync.sender import Sender
from memd.sync.workspace import Workspace, opened

_T = TypeVar("_T")
_MAX_REFUSALS_OF_ONE_TIP = 6
_MAX_PAUSE_SECONDS = 2.0


def perform(job: jobs.Job, daemon: DaemonCallbacks, deadline: Deadline) -> object:
    match job:
        case RoundJob():
            return sync(job, daemon, deadline)
        case jobs.UpkeepJob(target):
            with rationed(target.config.timeout_seconds):
                return _in_workspace(target, deadline, Workspace.upkeep)
        case jobs.CheckJob(target):
            return _remote_of(target, Settings(target.project, target.remote), deadline).tip()
        case jobs.ReadJob(target, blobs):
            return _in_workspace(target, deadline, lambda space: [_read(space, b) for b in blobs])
        case jobs.CodeJob():
            with rationed(job.timeout_seconds):
                return _holds_code(job, deadline)


def sync(job: RoundJob, daemon: DaemonCallbacks, deadline: Deadline) -> Outcome:
    """A whole round, begun again while teammates push first, or the host refuses some record."""
    settings = Settings(job.target.project, job.target.remote)
    remote = _remote_of(job.target, settings, deadline)

    def run(space: Workspace) -> Outcome:
        sender = Sender(remote, Committer(settings), job)
        outcome = _persist(job, space, daemon, remote, sender)
        outcome.pushes, outcome.warning = sender.pushes, sender.committer.signing_failure
        if not (outcome.skipped or outcome.history_follows) and space.repository.needs_upkeep():
            outcome.untidy = True
        return outcome

    return _in_workspace(job.target, deadline, run)


def _persist(
    job: RoundJob, space: Workspace, daemon: DaemonCallbacks, remote: Remote, sender: Sender
) -> Outcome:
    give_up_at = time.monotonic() + job.target.config.timeout_seconds
    refusals: list[Refusal] = []  # of the present tip
    refused_tip = RefusedTip(job.target, remote)
    past_limit: PastLimit | None = None  # as a round found it
    for attempt in itertools.count():
        began, last = time.monotonic(), space.history.tip
        tip: Id | None = last
        error: RemoteError | None = past_limit
        try:
            if job.fetch and not past_limit:
                with refused_tip.fetching():
                    tip = first_copy.fetch(job, space, remote)
        except RemoteError as failure:
            error = failure
        if isinstance(error, PastLimit):
            refused_tip.note(error)
            tip = space.history.tip
        fetched = job.fetch and error is None
        if not attempt and job.unless_at == (tip or b""):
            outcome = Outcome(tip, fetched=fetched, skipped=True)
            outcome.note(error)
            return outcome
        is_late = attempt > 0 and began > give_up_at
        if refusals and not error:
            is_firm = not refusals[-1].passing or len(refusals) > _MAX_REFUSALS_OF_ONE_TIP
            if tip == last and is_firm:
                error = sender.was_refused(refusals[-1])
                refusals.clear()
            elif is_late:
                error = refusals[-1]
        if tip != last:
            refusals.clear()
        may_send = fetched and job.send and job.target.config.push and error is None
        must_pause = sender.must_pause(is_late)
        try:
            if tip and tip != space.history.tip:
                outcome = FirstCopy(job, space, daemon, tip).run(sender, sends=False)
            else:
                sends = may_send and not must_pause
                outcome = Round(job, space, daemon, fetched).run(sender, sends)
        except Refusal as refusal:
            refusals.append(refusal)
        except PastLimit as failure:
            if not fetched:
                raise
            past_limit = failure  # a round without the tip still counts what waits to go out
            continue
        except FileChanged:
            if is_late:
                break
        else:
            if may_send and must_pause and outcome.summary.unpushed:
                error = sender.unfinished()
            outcome.note(error)
            if not outcome.error and sender.round_passed():
                continue
            outcome.fetched, outcome.is_partial = fetched, attempt > 0
            return outcome
        # The slower a round and the bigger the crowd, the further apart its members must get.
        spread = (time.monotonic() - began) * min(2**attempt, 16)
        time.sleep(random.uniform(0, min(max(spread, 0.05), _MAX_PAUSE_SECONDS)))
    raise Unavailable("Files kept vanishing while they were read. memd will try again.")


def _read(space: Workspace, blob: Id) -> bytes | None:
    """`None` for an oversized one."""
    if blob not in space.objects:
        raise NotFound("That version is not on this machine. Run `memd sync` first.")
    return space.blob(blob)


def _holds_code(job: jobs.CodeJob, deadline: Deadline) -> bool:
    addresses.check(job.remote, job.branch)
    transport = Transport(Settings(job.project, job.remote), job.timeout_seconds)
    with Remote(job.remote, job.branch, transport, deadline).glance() as (objects, tip):
        if tip is None:
            return False
        commit = objects.commit(tip)
        is_by_memd = trailers.is_by_memd(objects.message(tip))
        files = list_tree(objects, commit.tree).files
        branch = Branch(job.branch, files, {tip, *commit.parents}, is_by_memd)
    return holds_code(branch, job.project if job.is_bound or has_sources(branch) else None)


def _remote_of(target: Target, settings: Settings, deadline: Deadline) -> Remote:
    addresses.check(target.remote, target.config.branch)
    if reason := reason_to_decline(Path(target.root), target.project):
        raise Refused(reason)
    transport = Transport(settings, target.config.timeout_seconds)
    return Remote(target.remote, target.config.branch, transport, deadline)


def _in_workspace(target: Target, deadline: Deadline, work: Callable[[Workspace], _T]) -> _T:
    try:
        with opened(Path(target.state), deadline) as space:
            return work(space)
    except sqlite3.OperationalError:  # such as a full disk, which starting afresh would not mend
        raise
    except (Damaged, sqlite3.DatabaseError):
        with opened(Path(target.state), deadline, afresh=True) as space:
            return work(space)
