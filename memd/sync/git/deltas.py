"""History as deltas, each object against the previous version at its path.

A commit to a flat folder rewrites its whole tree, hundreds of kilobytes for one record. As a delta
that is some fifty bytes.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

from dulwich.pack import create_delta

from memd.sync.git.objects import Objects, Raw
from memd.sync.git.trees import additions
from memd.sync.git.unpacking import BLOB, COMMIT, TREE
from memd.sync.ledger import Id

MAX_CHAIN = 250
_MAX_CHANGED_BYTES = 2**18  # dulwich takes seconds for each megabyte that differs
_MAX_LINES = 200_000


def history_objects(
    objects: Objects, commits: Iterable[Id], depth_of: Callable[[Id], int | None]
) -> Iterator[Raw]:
    """Each object that the commits add, given parents first.

    `depth_of` tells through how many deltas the receiver reaches an object, or `None` if it lacks
    the object. No delta rests on what the receiver lacks.
    """
    depths: dict[Id, int] = {}

    def depth(id: Id) -> int | None:
        return depths[id] if id in depths else depth_of(id)

    for id in commits:
        commit = objects.commit(id)
        before = objects.commit(commit.parents[0]).tree if commit.parents else None
        for old, new in additions(objects, before, commit.tree, lambda id: depth(id) is not None):
            raw = objects.raw(new.id, TREE if new.is_folder else BLOB)
            chain = depth(old) if old else None
            depths[new.id] = 0
            if old and chain is not None and chain < MAX_CHAIN and not raw.is_left_out:
                base = objects.raw(old, raw.kind)
                if not base.is_left_out and (delta := make_delta(base.data, raw.data)):
                    raw, depths[new.id] = raw._replace(data=delta, base=old), chain + 1
            yield raw
        yield objects.raw(id, COMMIT)


def snapshot_objects(objects: Objects, commit: Id) -> Iterator[Raw]:
    """All that one commit holds, and nothing of its parents."""
    seen: set[Id] = set()
    for _, entry in additions(objects, None, objects.commit(commit).tree, seen.__contains__):
        seen.add(entry.id)
        yield objects.raw(entry.id, TREE if entry.is_folder else BLOB)
    yield objects.raw(commit, COMMIT)


def make_delta(base: bytes, target: bytes) -> bytes | None:
    """Git's instructions for making `target` out of `base`, if the two are alike enough."""
    if len(base) + len(target) > _MAX_CHANGED_BYTES and _differ_much(base, target):
        return None
    delta = b"".join(create_delta(base, target))
    return delta if len(delta) < len(target) / 2 else None


def _differ_much(base: bytes, target: bytes) -> bool:
    if any(data.count(b"\n") > _MAX_LINES for data in (base, target)):
        return True
    old, new = base.split(b"\n"), target.split(b"\n")
    shared = set(old).intersection(new)
    changed = sum(len(line) + 1 for line in (*old, *new) if line not in shared)
    # Lines that were moved or repeated count as changed, and so do all between them.
    old, new = ([line for line in lines if line in shared] for lines in (old, new))
    for _ in ("from the front", "from the back"):
        same = sum(takewhile(bool, map(operator.eq, old, new)))
        old, new = old[same:][::-1], new[same:][::-1]
    return changed + sum(len(line) + 1 for line in (*old, *new)) > _MAX_CHANGED_BYTES
