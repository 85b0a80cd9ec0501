"""What the commits behind a HEAD have added and taken away. Each commit is read once.

Paths come from trees alone, which is quick. Symbols take a commit's patch, so they are read in
portions, the newest first. Renames are worked out only for the commits that someone asks about.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

import msgspec

from memd.checkout.definitions import removed_definitions
from memd.checkout.files import PathSet
from memd.checkout.git import PLAIN_DIFF, Git, GitFailed, TooMuchOutput, changes_in, lines_of
from memd.search.priority import yield_to_queries

MAX_COMMITS = 50_000
MAX_PATCHES = 20_000
PATCH = ("-p", "-U0", "--no-renames", "--diff-filter=MD", *PLAIN_DIFF)
_RENAMES = ("-m", "--diff-filter=R", "--no-rename-empty", "-l5000")


class Commit(msgspec.Struct, array_like=True, gc=False):
    id: str
    added: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()
    undefined: tuple[str, ...] | None = None  # symbols; `None` until its patch has been read
    renames: dict[str, str] | None = None  # `None` until asked for


class History(msgspec.Struct, dict=True):
    head: str = ""
    commits: list[Commit] = []  # each before its parents
    is_cut: bool = False  # there are older ones
    is_read: bool = False  # for symbols too
    lacks_contents: bool = False  # as a partial clone does

    @cached_property
    def paths(self) -> PathSet:
        return PathSet(path for c in self.commits for path in (*c.added, *c.deleted))

    @cached_property
    def deletions(self) -> dict[str, list[int]]:
        """For a path, the places in `commits` where it was deleted, the newest first."""
        places: dict[str, list[int]] = {}
        for place, commit in enumerate(self.commits):
            for path in commit.deleted:
                places.setdefault(path, []).append(place)
        return places

    def undefined(self) -> set[str]:
        return {symbol for commit in self.commits for symbol in commit.undefined or ()}

    @property
    def unread(self) -> list[Commit]:
        """Those whose symbols are still to be read."""
        return self.unread_among(MAX_PATCHES)

    def unread_among(self, newest: int) -> list[Commit]:
        commits = [] if self.is_read else self.commits[:newest]
        return [commit for commit in commits if commit.undefined is None]

    def moved_to(self, git: Git, head: str) -> "History":
        """The history of another HEAD, which keeps what the two have in common."""
        if head == self.head:
            return self
        limit = f"--max-count={MAX_COMMITS}"
        sides = None
        if self.head:
            with suppress(GitFailed):  # the old one has been pruned
                both = f"{self.head}...{head}"
                sides = git.words("rev-list", "--date-order", "--left-right", limit, both, "--")
        if sides is None or len(sides) == MAX_COMMITS:
            return read_history(git, head)
        dropped = {id[1:] for id in sides if id[0] == "<"}
        moved = History(head, lacks_contents=self.lacks_contents)
        moved.add_older(git, [id[1:] for id in sides if id[0] == ">"])
        moved.commits += [commit for commit in self.commits if commit.id not in dropped]
        moved.is_cut = self.is_cut or len(moved.commits) > MAX_COMMITS
        del moved.commits[MAX_COMMITS:]
        return moved

    def add_older(self, git: Git, ids: list[str]) -> None:
        try:
            # With -c, a merge shows what it has changed against all its parents.
            changes = git.changes(ids, "-c", "--no-renames", "--diff-filter=AD")
        except GitFailed as failure:  # the newest commits have been read
            changes, self.lacks_contents = changes_in(failure.output.rpartition(b"\0:")[0]), True
        added: dict[str, list[str]] = {}
        deleted: dict[str, list[str]] = {}
        for id, change in changes:
            (deleted if change.status == "D" else added).setdefault(id, []).append(change.path)
        for id in ids:
            self.commits.append(Commit(id, tuple(added.get(id, ())), tuple(deleted.get(id, ()))))

    def read_symbols(self, git: Git, commits: list[Commit]) -> None:
        """It may stop early, after a commit whose patch is huge."""
        stopped_early = False
        try:
            patch = git.run("diff-tree", "--stdin", *PATCH, input=lines_of(c.id for c in commits))
        except TooMuchOutput as failure:
            patch, stopped_early = failure.output, True
        except GitFailed as failure:
            patch, commits, self.lacks_contents = failure.output, self.unread, True
        found = {}
        for id, symbols in removed_definitions(patch):
            found[id] = tuple(symbols)
            yield_to_queries()
        for commit in commits:
            commit.undefined = found.pop(commit.id, ())
            if stopped_early and not found:
                break
        self.is_read = not self.unread

    def read_renames(self, git: Git, places: Iterable[int]) -> None:
        commits = [self.commits[place] for place in sorted(set(places))]
        renames: dict[str, dict[str, str]] = {c.id: {} for c in commits if c.renames is None}
        if not renames:
            return
        try:
            changes = git.changes(renames, "-M", *_RENAMES)
        except GitFailed:  # without the contents, only files that moved unchanged can be paired
            changes, self.lacks_contents = git.changes(renames, "-M100%", *_RENAMES), True
        for id, change in changes:
            renames[id][change.old_path] = change.path
        for commit in commits:
            commit.renames = renames.get(commit.id, commit.renames)


def read_history(git: Git, head: str, after: str | None = None) -> History:
    revisions = (head, f"^{after}") if after else (head,)
    ids = git.words("rev-list", "--date-order", f"--max-count={MAX_COMMITS + 1}", *revisions, "--")
    history = History(head, is_cut=len(ids) > MAX_COMMITS)
    history.add_older(git, ids[:MAX_COMMITS])
    return history
