"""History as deltas, each object against the previous version at its path.

A commit to a flat folder rewrites its whole tree, hundreds of kilobytes for one record. As a delta
that is some fifty bytes.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from dulwich.pack import create_delta

from memd.sync.git.objects import BLOB, COMMIT, TREE, Objects, Raw
from memd.sync.git.trees import Difference, Entry, differences
from memd.sync.ledger import Id

MAX_CHAIN = 250
_MAX_CHANGED_BYTES = 2**18  # dulwich takes seconds for each megabyte that differs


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
        root = Difference(
            "", Entry(0o40000, before) if before else None, Entry(0o40000, commit.tree)
        )
        for _, old, new in (root, *differences(objects, before, commit.tree)):
            if new is None or depth(new.id) is not None:
                continue
            raw = Raw(new.id, TREE if new.is_folder else BLOB, objects.read(new.id))
            depths[new.id] = 0
            chain = depth(old.id) if old and old.id != new.id else None
            if old and chain is not None and chain < MAX_CHAIN and old.is_folder == new.is_folder:
                delta = make_delta(objects.read(old.id), raw.data)
                if delta:
                    raw, depths[new.id] = raw._replace(data=delta, base=old.id), chain + 1
            yield raw
        yield Raw(id, COMMIT, objects.read(id))


def snapshot_objects(objects: Objects, commit: Id) -> Iterator[Raw]:
    """All that one commit holds, and nothing of its parents."""
    tree = objects.commit(commit).tree
    for _, _, entry in differences(objects, None, tree):
        if entry:
            yield Raw(entry.id, TREE if entry.is_folder else BLOB, objects.read(entry.id))
    yield Raw(tree, TREE, objects.read(tree))
    yield Raw(commit, COMMIT, objects.read(commit))


def make_delta(base: bytes, target: bytes) -> bytes | None:
    """Git's instructions for making `target` out of `base`, if the two are alike enough."""
    # Each line with the one before it, so that lines which were reordered count as changed.
    before, after = (set(pairwise([b"", *data.splitlines(True)])) for data in (base, target))
    if sum(len(line) for _, line in before ^ after) > _MAX_CHANGED_BYTES:
        return None
    delta = b"".join(create_delta(base, target))
    return delta if len(delta) < len(target) / 2 else None
