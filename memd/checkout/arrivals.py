"""The reader's side of a branch mark: whether a checkout has the work, by any kind of merge."""

import re
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Literal

from memd.checkout.branches import LONG_LIVED, Branches, read_branches
from memd.checkout.files import Status, content_of
from memd.checkout.git import Git, GitFailed, fields_of, text_of
from memd.checkout.marks import DETACHED, Mark, Sample, file_digest
from memd.checkout.samples import are_mostly_in, digests_in, sample_commits

Arrival = Literal["here", "lacking", "unknown"]

_RECENT_COMMITS = 1000
_MAX_VERSIONS = 30  # of one file
_MERGED_BRANCH = re.compile(
    r"^(\d+) \w+ (\w+) Merge (?:branch '(\S+)'|remote-tracking branch '[^/]+/(\S+)'"
    r"|pull request #\d+ from [^/]+/(\S+))",
    re.MULTILINE,
)


class Arrivals:
    """Asks git again only once HEAD or a branch has moved."""

    def __init__(self) -> None:
        self._commits: _Commits | None = None
        self._status: Status | None = None
        self._known: dict[Mark, Arrival] = {}

    def of(self, git: Git, status: Status, marks: Mapping[Mark, float]) -> dict[Mark, Arrival]:
        """Each mark comes with the time of its record."""
        if not marks or status.head is None:
            return dict.fromkeys(marks, "lacking")
        branches, commits = read_branches(git), self._commits
        if commits is None or (commits.head, commits.branches) != (status.head, branches):
            self._commits, self._known = (commits := _Commits(git, status.head, branches)), {}
        if status != self._status:
            self._status, self._known = status, {}
        for mark, written in marks.items():
            if mark not in self._known:
                is_at_hand = _are_uncommitted(git, status, mark.samples)
                self._known[mark] = "here" if is_at_hand else commits.arrival_of(mark, written)
        return {mark: self._known[mark] for mark in marks}


def _are_uncommitted(git: Git, status: Status, samples: tuple[Sample, ...]) -> bool:
    """As after a switch that took the edits along, or a squash that awaits its commit."""
    sought = {sample.file for sample in samples}
    edited = {file_digest(path): path for path in (*status.changed, *status.deleted)}
    lines = {f: digests_in(content_of(git.root, edited[f])) for f in sought & edited.keys()}
    return are_mostly_in(samples, lines)


class _Commits:
    """What the commits behind one HEAD hold."""

    def __init__(self, git: Git, head: str, branches: Branches) -> None:
        self._git, self.head, self.branches = git, head, branches
        self.arrival_of = cache(self._arrival_of)

    def _arrival_of(self, mark: Mark, written: float) -> Arrival:
        if mark.branch == self.branches.current != DETACHED:
            return "here"
        commit = self._git.commit_of(mark.commit)
        if commit and mark.is_committed and self._git.merge_base(self.head, commit) == commit:
            return "here"
        if self._have(mark.samples):
            return "here"
        # The branch may have gone on since. If this clone knows it, its latest state counts too.
        tips = set(self.branches.tips.get(mark.branch, ()))
        if commit and any(self._have_later_work(mark, commit, tip) for tip in tips):
            return "here"
        if mark.branch not in LONG_LIVED and self._have_merge_of(mark.branch, commit, written):
            return "here"
        if mark.samples or mark.is_committed:
            return "lacking"
        # The record was written before any work.
        if tips == {commit}:
            return "here"
        return "lacking" if tips else "unknown"

    def _have_later_work(self, mark: Mark, commit: str, tip: str) -> bool:
        fork = self._git.merge_base(tip, commit)
        if fork is None or fork == tip:
            return False
        base = self._git.merge_base(self.head, tip)
        if base == tip:
            # A branch with no commits of its own may only have caught up with this one.
            return mark.is_committed or not mark.samples
        # Most of what follows `base` may be a branch below this one, so the newest work must be
        # here as well.
        return base is not None and all(
            self._have(sample_commits(self._git, start, tip)) for start in {base, fork}
        )

    def _have_merge_of(self, branch: str, commit: str | None, written: float) -> bool:
        """Names are used again, so it must bring something later than the record.

        The commit tells that best. The record's time moves with every edit.
        """
        return any(
            self._git.merge_base(tip, commit) != tip if commit else int(time) > written
            for time, tip, *names in self._recent_merges
            if branch in names
        )

    def _have(self, samples: tuple[Sample, ...]) -> bool:
        """A line that came and has since been changed counts: the work was merged all the same."""
        files = {sample.file for sample in samples}
        if are_mostly_in(samples, {f: self._lines_in(self._blobs.get(f, [])) for f in files}):
            return True
        if not any(sample.is_added for sample in samples):
            return False
        earlier = {f: self._lines_in(self._recent_blobs.get(f, [])) for f in files}
        return are_mostly_in(samples, earlier)

    def _lines_in(self, blobs: list[str]) -> set[str]:
        contents = self._git.blob_contents(blobs[:_MAX_VERSIONS])
        return digests_in(b"\n".join(contents.values()) if contents else None)

    @cached_property
    def _blobs(self) -> dict[str, list[str]]:
        """By the digest of their file."""
        blobs: dict[str, list[str]] = {}
        for line in fields_of(self._git.run("ls-tree", "-r", "-z", self.head)):
            entry, _, path = line.partition("\t")
            blobs.setdefault(file_digest(path), []).append(entry.split()[2])
        return blobs

    @cached_property
    def _recent_merges(self) -> list[tuple[str, ...]]:
        recent = ("--merges", "--since=4.weeks", f"--max-count={_RECENT_COMMITS}")
        listing = self._git.run("rev-list", *recent, "--format=%ct %P %s", self.head, "--")
        return _MERGED_BRANCH.findall(text_of(listing))

    @cached_property
    def _recent_blobs(self) -> dict[str, list[str]]:
        recent = ("--since=5.weeks", f"--max-count={_RECENT_COMMITS}")
        commits = self._git.words("rev-list", *recent, self.head, "--")
        blobs: dict[str, list[str]] = {}
        try:
            for _, change in self._git.changes(commits, "--no-renames", "--diff-filter=AM"):
                blobs.setdefault(file_digest(change.path), []).append(change.blob)
        except GitFailed:  # a clone without old trees
            return {}
        return blobs
