"""History as deltas, each object against the previous version at its path.

A commit to a flat folder rewrites its whole tree, hundreds of kilobytes for one record. As a delta
that is some fifty bytes. dulwich's own delta search is quadratic and takes seconds on such a tree.
"""

from collections.abc import Callable, Iterable, Iterator

from memd.sync.git.objects import BLOB, COMMIT, TREE, Objects, Raw
from memd.sync.git.trees import Difference, Entry, differences
from memd.sync.ledger import Id

MAX_CHAIN = 250
_ANCHOR_BYTES = 24
_MAX_COPY, _MAX_INSERT = 0xFFFF, 0x7F
_MAX_FRUITLESS_SPLITS = 4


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
                if len(delta) < len(raw.data) / 2:
                    raw, depths[new.id] = raw._replace(data=delta, base=old.id), chain + 1
            yield raw
        yield Raw(id, COMMIT, objects.read(id))


def make_delta(base: bytes, target: bytes) -> bytes:
    """Git's instructions for making `target` out of `base`."""
    parts = [_size(len(base)), _size(len(target))]
    done = 0
    for start, source, length in [*sorted(_matches(base, target)), (len(target), 0, 0)]:
        for at in range(done, start, _MAX_INSERT):
            piece = target[at : min(at + _MAX_INSERT, start)]
            parts += [bytes([len(piece)]), piece]
        for at in range(source, source + length, _MAX_COPY):
            size = min(_MAX_COPY, source + length - at)
            parts += [b"\xbf", at.to_bytes(4, "little"), size.to_bytes(2, "little")]
        done = start + length
    return b"".join(parts)


def _matches(base: bytes, target: bytes) -> Iterator[tuple[int, int, int]]:
    """Runs of `target` that `base` holds, as their start in each and their length.

    It looks for the middle of what is unmatched, widens a find both ways, and goes on with the
    two remainders. All the comparing is done by `bytes` methods.
    """
    backwards = base[::-1], target[::-1]
    pending = [(0, len(base), 0, len(target), 0)]
    while pending:
        low, high, start, end, misses = pending.pop()
        if min(high - low, end - start) < _ANCHOR_BYTES or misses > _MAX_FRUITLESS_SPLITS:
            continue
        middle = (start + end - _ANCHOR_BYTES) // 2
        found = base.find(target[middle : middle + _ANCHOR_BYTES], low, high)
        if found < 0:
            pending += [
                (low, high, start, middle, misses + 1),
                (low, high, middle, end, misses + 1),
            ]
            continue
        ahead = _common(base, target, found, middle, min(high - found, end - middle))
        room = min(found - low, middle - start)
        behind = _common(*backwards, len(base) - found, len(target) - middle, room)
        yield middle - behind, found - behind, behind + ahead
        pending.append((low, found - behind, start, middle - behind, 0))
        pending.append((found + ahead, high, middle + ahead, end, 0))


def _common(one: bytes, other: bytes, one_start: int, other_start: int, limit: int) -> int:
    """For how many bytes the two agree from those places on."""
    view, agreed = memoryview(other)[other_start:], 0
    while agreed < limit:
        probe = (agreed + limit + 1) // 2
        if one.startswith(view[agreed:probe], one_start + agreed):
            agreed = probe
        else:
            limit = probe - 1
    return agreed


def _size(number: int) -> bytes:
    groups = [number >> shift & 0x7F for shift in range(0, number.bit_length() or 1, 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])
