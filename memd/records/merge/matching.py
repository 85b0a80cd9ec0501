"""Which lines two texts have in common.

Lines that each text has just once are matched first, as in patience diff, so that an entry is not
taken for an edit of its look-alike. rapidfuzz matches the rest: difflib takes quadratic time on
repeated lines.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_MAX_EDITS = 10_000  # between two unique lines; the search slows with each, so more is one rewrite


class Gap(NamedTuple):
    """The lines `old` of one text, in whose place the other has the lines `new`."""

    old: range
    new: range


def differences(old: Sequence[str], new: Sequence[str], within: Gap | None = None) -> list[Gap]:
    """In order. All lines between two gaps match."""
    whole = _trimmed(old, new, within or Gap(range(len(old)), range(len(new))))
    gaps: list[Gap] = []
    for part in split(whole, _anchors(old, new, whole)):
        if part.old or part.new:
            gaps += _fewest_edits(old, new, _trimmed(old, new, part))
    return gaps


def find(part: Sequence[str], whole: Sequence[str]) -> int | None:
    """The line at which `whole` holds all of `part` in one piece."""
    text = "\0".join(["", *whole, ""])
    at = text.find("\0".join(["", *part, ""]))
    return text.count("\0", 0, at) if at >= 0 else None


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


def _anchors(old: Sequence[str], new: Sequence[str], gap: Gap) -> list[tuple[int, int]]:
    """As many as can stay in order of the lines that each text has just once."""
    in_old, in_new = _unique_lines(old, gap.old), _unique_lines(new, gap.new)
    ends: list[int] = []  # the lowest new line on which a chain of each length ends
    ranked = []
    for line, i in in_old.items():
        if (j := in_new.get(line)) is not None:
            rank = bisect_left(ends, j)
            ends[rank : rank + 1] = [j]
            ranked.append((rank, i, j))
    chain: list[tuple[int, int]] = []
    for rank, i, j in reversed(ranked):
        if rank == len(ends) - len(chain) - 1:
            chain.append((i, j))
    return chain[::-1]


def _unique_lines(lines: Sequence[str], span: range) -> dict[str, int]:
    counts = Counter(lines[span.start : span.stop])
    return {lines[at]: at for at in span if counts[lines[at]] == 1}


def _fewest_edits(old: Sequence[str], new: Sequence[str], gap: Gap) -> list[Gap]:
    from rapidfuzz.distance import Levenshtein  # takes 4 MB, and most daemons never merge

    before, after = old[gap.old.start : gap.old.stop], new[gap.new.start : gap.new.stop]
    edits = Levenshtein.distance(before, after, score_cutoff=_MAX_EDITS, score_hint=1)
    if edits > _MAX_EDITS:
        return [gap]
    gaps = []
    i = j = 0
    for run in Levenshtein.editops(before, after, score_hint=edits).as_matching_blocks():
        if i < run.a or j < run.b:
            gaps.append(Gap(gap.old[i : run.a], gap.new[j : run.b]))
        i, j = run.a + run.size, run.b + run.size
    return gaps
