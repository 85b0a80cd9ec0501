"""Making the ledger's bases true for a tip that was just fetched, whatever happened meanwhile."""

from collections.abc import Mapping

from memd.records.merge import merge
from memd.sync.addresses import place
from memd.sync.contents import Contents, Damaged
from memd.sync.git.commits import fork_point
from memd.sync.git.trees import TooManyPaths
from memd.sync.history_index import HistoryIndex
from memd.sync.ledger import FileChange, Id, Ledger
from memd.sync.plan import move_bases
from memd.sync.workspace import Workspace


def finish_intent(
    ledger: Ledger, ours: Mapping[str, Id], history: HistoryIndex, contents: Contents
) -> None:
    """Moves the bases for a round that was cut short, as far as it is seen to have got.

    In doubt a file counts as not written: at worst a change is then merged twice, and never undone.
    """
    if intent := ledger.intent:
        written = set(intent.written)
        for group in intent.groups:
            for change in group.incoming:
                file = change.file
                if _is_written(change, ledger.bases.get(file), ours.get(file), contents):
                    written.add(file)
        move_bases(ledger, intent.groups, intent.commit in history, written)
        if intent.commit in history:
            ledger.tip = intent.commit
        ledger.intent = None


def _is_written(change: FileChange, base: Id | None, now: Id | None, contents: Contents) -> bool:
    """Whether a file has all of the team's changes, even if it was edited since."""
    if now in (change.result, change.ours):
        return now == change.result
    old, current, theirs = map(contents.get, (base, now, change.theirs))
    if old is None or current is None or theirs is None:
        return False
    return merge(change.file, old, current, theirs) == current


def follow_remote(
    ledger: Ledger,
    space: Workspace,
    remote: str,
    tip: Id | None,
    ours: Mapping[str, Id],
    theirs: Mapping[str, Id],
) -> None:
    """Deals with a first join, a new remote, and a branch that was rewritten or deleted."""
    history = space.history
    is_new = _place(remote) != _place(ledger.remote) or ledger.tip is None
    if ledger.tip and ledger.tip not in history:
        old, fork = _old_trees(ledger, space, ledger.tip)
        ledger.purge = True
        if is_new:  # it may be a copy of the old one that lags behind
            bases, ledger.bases = ledger.bases, {}
            for file, id in bases.items():
                if file in fork and id in (old.get(file), fork[file]):
                    ledger.bases[file] = fork[file]
        else:
            ledger.allowed.clear()  # what was purged must not go out again on an old permission
            for file, id in old.items():
                is_lost = id not in (fork.get(file), theirs.get(file)) and not history.had(file, id)
                if is_lost and file in ledger.bases:
                    ledger.rewound.setdefault(file, fork.get(file))
    if (is_new or ledger.is_joining) and tip:
        # A file that equals an earlier version descends from it, even if that was deleted since.
        for file, id in ours.items():
            if file not in ledger.bases and history.had(file, id):
                ledger.bases[file] = id
    ledger.remote, ledger.tip, ledger.is_joining = remote, tip, False


def _place(remote: str) -> tuple[str, str]:
    """A repository and branch stay the same when their address is spelled another way."""
    address, _, branch = remote.rpartition(" ")
    return place(address), branch


def _old_trees(
    ledger: Ledger, space: Workspace, old_tip: Id
) -> tuple[dict[str, Id], dict[str, Id]]:
    """The files at the old tip, and at the last commit that it shares with the new one."""
    if old_tip not in space.objects:
        return dict(ledger.bases), {}
    try:
        fork = fork_point(space.objects, space.history, old_tip)
    except Damaged:  # a first copy has only the latest commits
        return dict(ledger.bases), {}
    try:
        return space.listing(old_tip).files, space.listing(fork).files
    except TooManyPaths:  # the branch has been mended since
        return dict(ledger.bases), {}
