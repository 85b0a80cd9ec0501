"""Joining a long history: the team's records come first, and the history in the next round.

Only history tells what a file that differs from the team's descends from. So a first copy leaves
such files alone and sends nothing. What it writes gets its base as in any round, so an edit or a
deletion that is made before the history arrives means what it says.
"""

from pathlib import Path

from memd.sync.bookmark import Bookmark
from memd.sync.git.code_branch import Branch, holds_code
from memd.sync.git.remote import Remote
from memd.sync.jobs import DaemonCallbacks, Decisions, Outcome, RoundJob
from memd.sync.ledger import LEDGER_FILE, Id, Ledger, load
from memd.sync.round import Round
from memd.sync.sender import Sender
from memd.sync.workspace import Workspace

DEPTH = 100  # a history of at most so many commits is joined in one round


def fetch(job: RoundJob, space: Workspace, remote: Remote) -> Id | None:
    """The remote's tip. If the history index has not got it, a `FirstCopy` is due."""
    if _is_first_join(job, space):
        tip = space.fetch_recent(remote, DEPTH)
        if tip is None or tip == space.history.tip or not _may_be_code(job, space, tip):
            return tip
    return space.fetch(remote)


class FirstCopy(Round):
    def __init__(self, job: RoundJob, space: Workspace, daemon: DaemonCallbacks, tip: Id) -> None:
        self._copied_tip = tip
        self._differing: list[str] = []
        super().__init__(job, space, daemon, fetched=True)
        self._ledger.is_joining = True

    def run(self, sender: Sender, sends: bool) -> Outcome:
        outcome = super().run(sender, sends=False)
        outcome.history_follows = True
        outcome.summary.unpushed += self._differing
        return outcome

    @property
    def _tip(self) -> Id:
        return self._copied_tip

    def _holds_code(self) -> bool:
        """`fetch` has seen that it does not. The next round gives the verdict that stands."""
        return False

    def _is_left_alone(self, file: str) -> bool:
        if super()._is_left_alone(file) or file in self._restricted:  # a review names the author
            return True
        ours, theirs = self._sides.ours.get(file), self._sides.theirs.get(file)
        if ours is None:
            return self._folder.answers_to(file)
        if theirs in (None, ours):
            return False
        if not self._filter.is_confined(file):
            self._differing.append(file)
        return True


def _is_first_join(job: RoundJob, space: Workspace) -> bool:
    """With decisions to carry out, or nothing to pull, a copy would be of no use."""
    if space.history.tip or job.decisions != Decisions() or not job.target.config.pull:
        return False
    ledger = load(space.folder / LEDGER_FILE, Ledger)
    has_synced = ledger.tip or ledger.bases or ledger.intent
    return not has_synced and not Bookmark.read(Path(job.target.root)).serial


def _may_be_code(job: RoundJob, space: Workspace, tip: Id) -> bool:
    """The first commit, which could vouch for the branch, is not at hand."""
    branch = Branch(job.target.config.branch, space.listing(tip).files, space.objects, False)
    return holds_code(branch, job.target.project)
