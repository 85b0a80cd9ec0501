"""A repository's branches, and the writer's side of a mark: what work one has of its own."""

import re
from contextlib import suppress
from typing import NamedTuple

from memd.checkout.files import read_status
from memd.checkout.git import Git, text_of
from memd.checkout.marks import COMMIT_DIGITS, DETACHED, Mark
from memd.checkout.samples import sample_checkout
from memd.errors import Unavailable
from memd.repositories import WorkTree

TRUNKS = ("main", "master", "trunk")
LONG_LIVED = (*TRUNKS, "develop", "development", "dev")
_FIRST_SWITCH = re.compile(r"\tcheckout: moving from (\S+) to ")


class Branches(NamedTuple):
    current: str
    default: str | None  # as a remote has named it
    tips: dict[str, list[str]]  # of each name, here and on the remotes


def read_branches(git: Git) -> Branches:
    fields = "--format=%(objectname):%(refname):%(symref):%(HEAD)"
    listing = text_of(git.run("for-each-ref", fields, "refs/heads", "refs/remotes"))
    current, default = DETACHED, None
    tips: dict[str, list[str]] = {}
    for line in filter(None, listing.split("\n")):
        commit, ref, target, star = line.split(":")
        if star == "*":
            current = _branch_in(ref)
        if not target:
            tips.setdefault(_branch_in(ref), []).append(commit)
        elif ref.endswith("/HEAD") and (default is None or ref == "refs/remotes/origin/HEAD"):
            default = _branch_in(target)
    return Branches(current, default, tips)


def mark_here(git: Git, tree: WorkTree) -> Mark | None:
    """`None` on the default branch, and where there is none to compare with."""
    branch, default, tips = read_branches(git)
    default = default or _guess_default(tree, tips)
    if default is None or branch in (default, *TRUNKS) or not (head := git.commit_of("HEAD")):
        return None
    bases = [tip for name in {default, *LONG_LIVED} - {branch} for tip in tips.get(name, ())]
    if not bases or not (base := git.merge_base(head, *bases)):
        return None
    mark = Mark(branch, head[:COMMIT_DIGITS], is_committed=head != base)
    with suppress(Unavailable):  # it took too long, and the commit must do
        mark = mark._replace(samples=sample_checkout(git, base, read_status(git).changed))
        # A branch that this one is stacked on may be merged without it.
        others = {tip for name in tips.keys() - {branch} for tip in tips[name]}
        start = _stacked_on(git, head, base, others) if mark.is_committed else None
        if start and (samples := sample_checkout(git, start)):
            mark = mark._replace(is_committed=head != start, samples=samples)
    if branch == DETACHED and not mark.is_committed and not mark.samples:
        return None
    return mark


def _stacked_on(git: Git, head: str, base: str, tips: set[str]) -> str | None:
    """The last commit after `base` that HEAD shares with a branch which is not ahead of it."""
    ahead = git.words("rev-list", "--ancestry-path", "--branches", "--remotes", f"^{head}", "--")
    start = git.merge_base(head, base, *tips.difference(ahead))
    return start if start and start != base and git.merge_base(start, base) == base else None


def _branch_in(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def _guess_default(tree: WorkTree, tips: dict[str, list[str]]) -> str | None:
    """A branch with a usual name, or else the one that the repository began with."""
    names = list(LONG_LIVED)
    with suppress(OSError), (tree.common / "logs/HEAD").open(errors="replace") as reflog:
        names += _FIRST_SWITCH.findall(reflog.read(2**20))[:1]
    return next((name for name in names if name in tips), None)
