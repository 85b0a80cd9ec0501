"""Three-way merging of lines. There are no markers: what cannot be merged raises `Clash`."""

import math
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

from merge3 import Merge3

_T = TypeVar("_T")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_HEADING = re.compile(r"#{1,6}\s")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_WORD = re.compile(r"\w+")
_MAX_ALIGNMENTS = 2000


class Clash(Exception):
    """Both sides changed the same line or value, each in its own way."""


def pick(base: _T, ours: _T, theirs: _T) -> _T:
    """The side that changed, if only one did."""
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    raise Clash


def merge_lines(
    base: list[str], ours: list[str], theirs: list[str], *, keep_both: bool = False
) -> list[str]:
    """Every line ends in a newline. With `keep_both`, two versions of a line both stay."""
    merged: list[str] = []
    for region in Merge3(base, ours, theirs).merge_groups():
        if region[0] == "conflict":
            merged += _merge_neighbours(region[1], region[2], region[3], keep_both)
        else:
            merged += region[1]
    return merged


def unite(theirs: Sequence[str], ours: Sequence[str]) -> list[str]:
    """What both sides added in one place: theirs first, and shared lines once.

    A line in a section, paragraph, list item or code block of our own only looks shared. It stays.
    """
    if _is_within(ours, theirs):
        return list(theirs)
    if _is_within(theirs, ours):
        return list(ours)
    shared = {"".join(unit) for unit in _units(theirs)}
    added: list[str] = []
    in_own_section = in_own_paragraph = after_blank = is_dropped = False
    own_margin = math.inf  # of the line of ours under which this one may be indented
    for unit in _units(ours):
        text = "".join(unit)
        if not text.strip():
            added += unit
            after_blank, is_dropped = True, False
            continue
        is_own, margin = text not in shared, len(text) - len(text.lstrip())
        if _HEADING.match(text):
            in_own_section = is_own
        if after_blank or _ITEM.match(text):
            in_own_paragraph = is_own and not _ITEM.match(text)
        if margin <= own_margin:
            own_margin = margin if is_own else math.inf
        stays = is_own or in_own_section or in_own_paragraph or margin > own_margin
        # A line without words, such as the rule under a table's head, goes with the one before.
        is_dropped, after_blank = not stays and (is_dropped or bool(_WORD.search(text))), False
        if is_dropped:
            while added and not added[-1].strip():
                added.pop()
        else:
            added += unit
    return [*theirs, *added]


class _Edits(NamedTuple):
    before: list[list[str]]  # what is inserted before each line of the base, and after the last
    instead: list[list[str]]  # what each line of the base became
    blocks: list[range]  # lines that were rewritten as a whole


def _merge_neighbours(
    base: Sequence[str], ours: Sequence[str], theirs: Sequence[str], keep_both: bool
) -> list[str]:
    """merge3 gives up on changes that merely touch. This goes on line by line."""
    mine, other = _edits(base, ours), _edits(base, theirs)
    for one, two in ((mine, other), (other, mine)):
        for block in one.blocks:
            untouched = all(two.instead[i] == [base[i]] for i in block)
            alike = all(two.instead[i] == one.instead[i] for i in block)
            if not (untouched or alike or keep_both):
                raise Clash
    merged: list[str] = []
    for index, line in enumerate(base):
        merged += unite(other.before[index], mine.before[index])
        try:
            merged += pick([line], mine.instead[index], other.instead[index])
        except Clash:
            if not keep_both:
                raise
            merged += unite(other.instead[index], mine.instead[index])
    return merged + unite(other.before[-1], mine.before[-1])


def _edits(base: Sequence[str], side: Sequence[str]) -> _Edits:
    edits = _Edits([[] for _ in range(len(base) + 1)], [[line] for line in base], [])
    for tag, start, end, side_start, side_end in SequenceMatcher(None, base, side).get_opcodes():
        old, new = base[start:end], list(side[side_start:side_end])
        if tag == "equal":
            continue
        if len(new) >= len(old):
            offset = _alignment(old, new)
            edits.before[start] += new[:offset]
            edits.instead[start:end] = [[line] for line in new[offset : offset + len(old)]]
            edits.before[end] += new[offset + len(old) :]
        else:
            edits.instead[start:end] = [new] + [[] for _ in old[1:]]
            if new:
                edits.blocks.append(range(start, end))
    return edits


def _alignment(old: Sequence[str], new: Sequence[str]) -> int:
    """Where in `new` the reworded lines of `old` start. The lines around them are additions."""
    offsets = range(len(new) - len(old) + 1)
    if len(offsets) == 1 or not 0 < len(offsets) * len(old) < _MAX_ALIGNMENTS:
        return 0

    def likeness(offset: int) -> float:
        pairs = zip(old, new[offset:], strict=False)
        return sum(SequenceMatcher(None, a[:200], b[:200]).ratio() for a, b in pairs)

    return max(offsets, key=likeness)


def _is_within(part: Sequence[str], whole: Sequence[str]) -> bool:
    remaining = iter(whole)
    return all(line in remaining for line in part)


def _units(lines: Sequence[str]) -> list[list[str]]:
    """Single lines, but a fenced block in one piece."""
    units: list[list[str]] = []
    fenced = False
    for line in lines:
        if fenced:
            units[-1].append(line)
        else:
            units.append([line])
        fenced ^= bool(_FENCE.match(line))
    return units
