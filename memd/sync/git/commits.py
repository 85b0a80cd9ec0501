"""Making a commit, and entering the branch's commits in the history index."""

import stat
import time
from collections.abc import Iterator, Mapping

from dulwich.objects import Commit, ObjectID

from memd.records.files import is_store_file
from memd.sync import trailers
from memd.sync.git import limits
from memd.sync.git.committer import Committer
from memd.sync.git.limits import PastLimit
from memd.sync.git.objects import Objects, Raw
from memd.sync.git.trees import TooManyPaths, differences, edit_tree
from memd.sync.git.unpacking import BLOB, COMMIT
from memd.sync.guards import is_safe
from memd.sync.history_index import CommittedChange, Entry, HistoryIndex
from memd.sync.ledger import Id
from memd.sync.renames import find_renames


def build_commit(
    objects: Objects,
    parent: Id | None,
    files: Mapping[str, bytes | None],
    committer: Committer,
    message: str,
    dated: int,
) -> list[Raw]:
    """The objects of one commit on `parent` that sets or removes `files`. It comes last."""
    blobs = {file: Raw.of(BLOB, data) for file, data in files.items() if data is not None}
    ids = {file: blobs[file].id if file in blobs else None for file in files}
    trees = edit_tree(objects, tree_of(objects, parent), ids)
    commit = Commit()
    commit.tree = ObjectID(trees[-1].id)
    commit.parents = [ObjectID(parent)] if parent else []
    commit.author_time = dated
    # Tools that walk history by date go wrong if a teammate's clock is ahead of ours.
    earliest = objects.commit(parent).commit_time + 1 if parent else 0
    commit.commit_time = max(int(time.time()), earliest)
    commit.author_timezone = commit.commit_timezone = 0
    commit.message = message.encode()
    committer.seal(commit)
    return [*blobs.values(), *trees, Raw.of(COMMIT, commit.as_raw_string())]


def tree_of(objects: Objects, commit: Id | None) -> Id | None:
    return objects.commit(commit).tree if commit else None


def record_history(objects: Objects, history: HistoryIndex, tip: Id | None) -> None:
    """Makes the index hold the ancestors of `tip`, and no other commit."""
    last = history.tip
    if tip == last:
        return
    new = objects.commits_after(history, tip) if tip else []
    follows = last is not None and any(last in objects.commit(id).parents for id in new)
    if tip and last and not follows:
        new = objects.commits_after((), tip)
    history.extend(_entries(objects, new), afresh=not follows)


def fork_point(objects: Objects, history: HistoryIndex, old_tip: Id) -> Id | None:
    """The latest commit before `old_tip` that the branch still has."""
    dropped = objects.commits_after(history, old_tip)
    parents = (parent for id in reversed(dropped) for parent in objects.commit(id).parents)
    return next((parent for parent in parents if parent in history), None)


def _entries(objects: Objects, commits: list[Id]) -> Iterator[Entry]:
    count = 0
    for id in commits:
        entry = _entry(objects, id)
        count += len(entry.changes) + len(entry.accepted)
        if count > limits.MAX_CHANGES:
            raise PastLimit(f"its history passes the limit of {limits.MAX_CHANGES:,} changes")
        yield entry


def _entry(objects: Objects, id: Id) -> Entry:
    commit = objects.commit(id)
    message = objects.message(id)
    accepted, edited = trailers.parse(message)
    parents: list[Id | None] = [*commit.parents] or [None]
    changed = _changed(objects, parents[0], commit.tree)
    for parent in parents[1:]:  # a merge changed only what it took from none of its parents
        other = _changed(objects, parent, commit.tree)
        changed = {file: ids for file, ids in changed.items() if file in other}
    gone = {file: old for file, (old, new) in changed.items() if old and not new}
    come = {file: new for file, (old, new) in changed.items() if new and not old}
    sources = {new: old for old, new in find_renames(gone, come, lambda id: None).items()}
    dated = max(0, min(commit.author_time, int(time.time())))
    changes = [
        CommittedChange(file, new, min(edited.get(file, dated), dated), sources.get(file))
        for file, (_, new) in changed.items()
    ]
    name, _, email = commit.author.decode(errors="replace").partition("<")
    author = name.strip() or email.rstrip(">")
    return Entry(id, _plain(author)[:100], _plain(message.partition("\n")[0]), changes, accepted)


def _changed(
    objects: Objects, parent: Id | None, tree: Id
) -> dict[str, tuple[Id | None, Id | None]]:
    """Nothing, if either tree is past the limit: a later commit may have mended that."""
    changed = {}
    try:
        for path, *entries in differences(objects, tree_of(objects, parent), tree):
            old, new = (e.id if e and stat.S_ISREG(e.mode) else None for e in entries)
            if old != new and is_store_file(path) and is_safe(path):
                changed[path] = (old, new)
    except TooManyPaths:
        return {}
    return changed


def _plain(text: str) -> str:
    return "".join(filter(str.isprintable, text[:200]))
