"""Three-way merging of lines. There are no markers: what cannot be merged raises `Clash`.

The base is cut wherever either side's changes start or stop. A piece that both sides changed can
be arranged in a few ways. The first is taken, and the next only if a line is then astray, that is,
under another heading, fence, table or list item than its author gave it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from memd.records.encoding import lines_of
from memd.records.merge.changes import Side, sides_of
from memd.records.merge.matching import find
from memd.records.merge.outline import Outline
from memd.records.merge.repeats import continued_otherwise, links_once, whole_links
from memd.records.merge.surroundings import strays

_T = TypeVar("_T")
_NEW_SUBJECT = re.compile(
    r"""
    [\s>]*+                                        # also in quotes and code
    (?: \#{1,6}\s | \[!\w | <(?:details|h\d)       # a heading, a callout or a fold
      | \*\*[^*]++\*\*\s*$ | .*:[*_]*+\s*$         # a bold line, a label or a key
      | \[[\w. -]++\]+\s*$ )                       # a section of an ini file
    """,
    re.VERBOSE,
)
_Spans = tuple[Sequence[int], Sequence[int]]  # the numbers of some lines in ours, and in theirs


class Clash(Exception):
    """The two sides' changes cannot both stand."""


class Woven(NamedTuple):
    outline: Outline
    astray: dict[int, tuple[Side, int]]  # each such line, with its place in its author's text


class _Arrangement(NamedTuple):
    lines: list[str]
    spans: _Spans
    offsets: tuple[int, int] = (0, 0)  # where in `lines` each span starts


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
    """Every line ends in a newline.

    With `keep_both` nothing clashes: two versions of a line both stay, a link line that both sides
    added stands once, and a line whose heading is gone stays where it was.
    """
    if base in (ours, theirs) or ours == theirs:
        return list(pick(base, ours, theirs))
    if not keep_both:
        return list(weave(base, ours, theirs, keep_both=False).outline.lines)
    versions, apart = (base, ours, theirs), continued_otherwise(base, ours)
    woven = weave(*(whole_links(lines, apart) for lines in versions), keep_both=True)
    return links_once(versions, lines_of("".join(woven.outline.lines)))


def weave(base: list[str], ours: list[str], theirs: list[str], *, keep_both: bool) -> Woven:
    sides = sides_of(base, ours, theirs)
    pieces = list(_pieces(base, *sides, keep_both))
    while True:
        woven, extents = _assemble(sides, [ways[0] for ways in pieces])
        is_final = True
        for ways, extent in zip(pieces, extents, strict=True):
            if len(ways) > 1 and not woven.astray.keys().isdisjoint(extent):
                del ways[0]
                is_final = False
        if is_final:
            break
    if not keep_both and (woven.astray or _survives_by_moving(base, sides, woven.outline.lines)):
        raise Clash
    return woven


def _assemble(sides: tuple[Side, Side], pieces: list[_Arrangement]) -> tuple[Woven, list[range]]:
    """The text, and where each piece is in it."""
    lines: list[str] = []
    extents = []
    for piece in pieces:
        extents.append(range(len(lines), len(lines) + len(piece.lines)))
        lines += piece.lines
    woven = Woven(Outline(lines), {})
    for number, side in enumerate(sides):
        places: dict[int, int] = {}
        for piece, extent in zip(pieces, extents, strict=True):
            places.update(zip(piece.spans[number], extent[piece.offsets[number] :], strict=False))
        for at in strays(side, woven.outline, places):
            woven.astray[places[at]] = side, at
    return woven, extents


def _pieces(
    base: list[str], ours: Side, theirs: Side, keep_both: bool
) -> Iterator[list[_Arrangement]]:
    """The ways to arrange each piece, the best first."""
    cuts = {0, len(base)}
    for change in ours.changes + theirs.changes:
        cuts |= {change.old.start, change.old.stop}
        if change.old.start and base[change.old.start - 1].isspace():
            cuts.add(change.old.start - 1)  # that blank line may have to stay
    start = 0
    for cut in sorted(cuts - ours.rewritten - theirs.rewritten):
        if cut:
            spans = ours.version_of(start, cut), theirs.version_of(start, cut)
            if not keep_both and _sets_off_an_addition(base[start:cut], cut, ours, theirs):
                yield [_Arrangement(base[start:cut], spans)]
            else:
                yield _versions(base[start:cut], ours, theirs, spans, keep_both)
        added = ours.added_before(cut), theirs.added_before(cut)
        yield _additions(ours, theirs, added, keep_both)
        start = cut


def _sets_off_an_addition(old: list[str], cut: int, ours: Side, theirs: Side) -> bool:
    """Whether this blank line, which one side deleted with the block below, is still needed."""
    if len(old) > 1 or not old[0].isspace() or cut == len(ours.base.lines):
        return False
    for adding, deleting in ((ours, theirs), (theirs, ours)):
        keeps_it = adding.text(adding.version_of(cut - 1, cut)) == old
        if keeps_it and adding.added_before(cut) and not deleting.version_of(cut - 1, cut + 1):
            return True
    return False


def _versions(
    old: list[str], ours: Side, theirs: Side, spans: _Spans, keep_both: bool
) -> list[_Arrangement]:
    mine, other = ours.text(spans[0]), theirs.text(spans[1])
    if mine == other:
        return [_Arrangement(mine, spans)]
    # Of lines that the other side rewrote, the first lives on: it may open a block.
    if mine == old:
        return [_Arrangement(other, (spans[0][:1], spans[1]))]
    if other == old:
        return [_Arrangement(mine, (spans[0], spans[1][:1]))]
    if keep_both:
        written = list(filter(ours.wrote, spans[0])), list(filter(theirs.wrote, spans[1]))
        return _additions(ours, theirs, written, keep_both)
    if len(old) == 1 and mine and other and (longer := _one_in_the_other(mine, other, spans)):
        return longer  # the same edit, next to which one side added something
    raise Clash


def _additions(ours: Side, theirs: Side, spans: _Spans, keep_both: bool) -> list[_Arrangement]:
    mine, other = ours.text(spans[0]), theirs.text(spans[1])
    if not (mine and other):
        return [_Arrangement(mine + other, spans)]
    # The same lines may have reached a catalog before, under a heading repeated for them.
    if keep_both and find(mine, other) is not None:
        return [_Arrangement(other, ((), spans[1]))]
    if keep_both and find(other, mine) is not None:
        return [_Arrangement(mine, (spans[0], ()))]
    usual = _Arrangement(other + mine, spans, (len(other), 0))
    swapped = _Arrangement(mine + other, spans, (0, len(mine)))
    above = spans[0][0] - 1
    continues_our_sentence = above >= 0 and ours.wrote(above) and mine[0][0].islower()
    if continues_our_sentence or _would_fall_under(mine, other):
        usual, swapped = swapped, usual
    # `weave` gives up one way after another. If none helps, it ends with the usual one.
    return [*_one_in_the_other(mine, other, spans), usual, swapped, usual]


def _would_fall_under(mine: list[str], other: list[str]) -> bool:
    """Whether our lines carry on what is above them, while theirs start something new."""
    ours, theirs = (
        [bool(_NEW_SUBJECT.match(line)) for line in lines if not line.isspace()]
        for lines in (mine, other)
    )
    if not (ours and theirs) or ours[0]:
        return False
    starts_paragraph = other[0].isspace() and not mine[0].isspace()
    return starts_paragraph or theirs[0] or (any(theirs) and not any(ours))


def _one_in_the_other(mine: list[str], other: list[str], spans: _Spans) -> list[_Arrangement]:
    if (at := find(mine, other)) is not None:
        return [_Arrangement(other, spans, (at, 0))]
    if (at := find(other, mine)) is not None:
        return [_Arrangement(mine, spans, (0, at))]
    return []


def _survives_by_moving(base: list[str], sides: tuple[Side, Side], merged: Sequence[str]) -> bool:
    """Whether a line that both sides took from its place stands more often than one of them has it.

    To a diff, moving a line is deleting it, and so agrees with a side that really deleted it.
    """
    mine, other = ({at for change in side.changes for at in change.old} for side in sides)
    gone = {base[at].strip() for at in mine & other if any(map(str.isalnum, base[at]))}
    if not gone:
        return False
    texts = (sides[0].lines, sides[1].lines, merged)
    in_ours, in_theirs, in_merged = (Counter(map(str.strip, lines)) for lines in texts)
    return any(in_merged[line] > min(in_ours[line], in_theirs[line]) for line in gone)
