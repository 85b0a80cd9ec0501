"""Which lines two texts have in common, in time that grows with their length alone.

This is patience diff, with Myers' search where no line is unique. difflib takes quadratic time on
repeated lines, and patience diff by itself matches none of them.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# Each pass anchors on unique runs of so many lines, within the gaps that the one before has left.
_ANCHOR_WIDTHS = (1, 1, 16)
_MAX_SEARCH_EDITS = 64


class Gap(NamedTuple):
    """The lines `old` of one text, in whose place the other has the lines `new`."""

    old: range
    new: range


class _Path(NamedTuple):
    old_at: int
    new_at: int
    gap: Gap  # the line that it skipped last
    before: "_Path | None"


def differences(old: Sequence[str], new: Sequence[str], within: Gap | None = None) -> list[Gap]:
    """In order. All lines between two gaps match."""
    gaps = [_trimmed(old, new, within or Gap(range(len(old)), range(len(new))))]
    for width in _ANCHOR_WIDTHS:
        narrower = []
        for gap in gaps:
            for part in split(gap, _anchors(old, new, gap, width)):
                if part.old or part.new:
                    narrower.append(_trimmed(old, new, part))
        gaps = narrower
    found: list[Gap] = []
    for gap in gaps:
        for part in _search(old, new, gap):
            if found and found[-1].old.stop == part.old.start:
                found[-1] = joined(found[-1], part)
            else:
                found.append(part)
    return found


def split(gap: Gap, pairs: list[tuple[int, int]]) -> Iterator[Gap]:
    """What lies before, between and after these pairs of an old and a new line."""
    old_at, new_at = gap.old.start, gap.new.start
    for i, j in [*pairs, (gap.old.stop, gap.new.stop)]:
        yield Gap(range(old_at, i), range(new_at, j))
        old_at, new_at = i + 1, j + 1


def joined(first: Gap, last: Gap) -> Gap:
    return Gap(range(first.old.start, last.old.stop), range(first.new.start, last.new.stop))


def _trimmed(old: Sequence[str], new: Sequence[str], gap: Gap) -> Gap:
    i, old_end, j, new_end = gap.old.start, gap.old.stop, gap.new.start, gap.new.stop
    while i < old_end and j < new_end and old[i] == new[j]:
        i, j = i + 1, j + 1
    while i < old_end and j < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    return Gap(range(i, old_end), range(j, new_end))


def _anchors(old: Sequence[str], new: Sequence[str], gap: Gap, width: int) -> list[tuple[int, int]]:
    """As many as can stay in order of the runs that each text has just once."""
    in_old, in_new = _unique_runs(old, gap.old, width), _unique_runs(new, gap.new, width)
    ends: list[int] = []  # the lowest new line on which a chain of each length ends
    ranked = []
    for run, i in in_old.items():
        if (j := in_new.get(run)) is not None:
            rank = bisect_left(ends, j)
            ends[rank : rank + 1] = [j]
            ranked.append((rank, i, j))
    chain: list[tuple[int, int]] = []
    for rank, i, j in reversed(ranked):
        if rank == len(ends) - len(chain) - 1:
            chain.append((i, j))
    return chain[::-1]


def _unique_runs(lines: Sequence[str], span: range, width: int) -> dict[str, int]:
    starts = range(span.start, span.stop - width + 1)
    runs = ["".join(lines[start : start + width]) for start in starts]
    counts = Counter(runs)
    return {run: at for run, at in zip(runs, starts, strict=True) if counts[run] == 1}


def _search(old: Sequence[str], new: Sequence[str], gap: Gap) -> Iterator[Gap]:
    if not set(old[gap.old.start : gap.old.stop]).isdisjoint(new[gap.new.start : gap.new.stop]):
        while gap.old and gap.new:
            path = _furthest_path(old, new, gap)
            gap = Gap(range(path.old_at, gap.old.stop), range(path.new_at, gap.new.stop))
            skipped = []
            while path.before:
                skipped.append(path.gap)
                path = path.before
            yield from reversed(skipped)
    if gap.old or gap.new:
        yield gap


def _furthest_path(old: Sequence[str], new: Sequence[str], gap: Gap) -> _Path:
    """The shortest way through the gap, or the start of the one that gets furthest."""
    old_end, new_end = gap.old.stop, gap.new.stop
    paths = [_Path(gap.old.start, gap.new.start, gap, None)]
    for _ in range(_MAX_SEARCH_EDITS):
        steps: dict[int, tuple[int, int, _Path]] = {}  # the furthest on each diagonal
        for path in paths:
            for i, j in ((path.old_at + 1, path.new_at), (path.old_at, path.new_at + 1)):
                if i <= old_end and j <= new_end and (i - j not in steps or i > steps[i - j][0]):
                    steps[i - j] = i, j, path
        paths = []
        for i, j, path in steps.values():
            skipped = Gap(range(path.old_at, i), range(path.new_at, j))
            while i < old_end and j < new_end and old[i] == new[j]:
                i, j = i + 1, j + 1
            paths.append(_Path(i, j, skipped, path))
            if i == old_end and j == new_end:
                return paths[-1]
    path = max(paths, key=lambda path: path.old_at + path.new_at)
    for _ in range(_MAX_SEARCH_EDITS // 2):  # its last steps were taken without seeing what follows
        path = path.before or path
    return path
