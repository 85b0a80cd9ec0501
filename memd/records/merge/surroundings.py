"""Checking that merged lines stand under what their authors put them under."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from memd.records.merge.changes import Side
from memd.records.merge.outline import ITEM, Kind, Outline

_STRONG_KINDS: set[Kind] = {"heading", "fence", "table"}
_ALL_KINDS: set[Kind] = {*_STRONG_KINDS, "item", "label"}
_MARKER = re.compile(rf"^{ITEM.pattern}\s*(?:\[[ xX]\]\s)?|^\s*#+\s++(?:\d[\d.]*[.)]\s)?")
_WORD = re.compile(r"[^\s*_`|:;,.()-]+")
_NEGATIONS = frozenset({"no", "not", "non", "never", "don't", "don’t", "without", "except"})
_MIN_TYPO_LETTERS = 5  # in a shorter word, another letter mostly makes another word


def strays(side: Side, merged: Outline, places: dict[int, int]) -> Iterator[int]:
    """The lines that the side added, edited or put under something else, and that are astray.

    `places` says where each of its lines is in `merged`.
    """

    @cache  # every line of a block asks
    def lives_on(opening: int) -> bool:
        place = places.get(opening)
        return place is not None and _is_same_subject(side.outline, opening, merged, place)

    for at in places:
        if side.lines[at].isspace():
            continue
        if side.origins[at] is None:
            is_in_place = _stands_alike(side, at, merged, places, _ALL_KINDS, lives_on)
        elif _has_new_parent(side, at):
            is_in_place = _stands_alike(side, at, merged, places, _STRONG_KINDS, lives_on)
        elif side.wrote(at):
            is_in_place = _keeps_its_blocks(side, at, merged, places)
        else:
            continue
        if not is_in_place:
            yield at


def _stands_alike(
    side: Side,
    at: int,
    merged: Outline,
    places: dict[int, int],
    kinds: set[Kind],
    lives_on: Callable[[int], bool],
) -> bool:
    """Whether the blocks of these kinds around a line are those that its author saw."""
    written, found = _around(side.outline, at, kinds), _around(merged, places[at], kinds)
    if not all(map(lives_on, written)):
        return False
    if not _around(merged, places[at], {"label"}):  # it still stands above, if no longer as a label
        written = [line for line in written if side.outline.blocks[line].kind != "label"]
    expected = [places[line] for line in written]
    return found == expected or (found == [*expected, 0] and _is_title(merged, 0))


def _keeps_its_blocks(side: Side, at: int, merged: Outline, places: dict[int, int]) -> bool:
    """Enough for an edited line: whoever reworded or added a heading above it saw it there."""
    found = _around(merged, places[at], _STRONG_KINDS)
    return all(places.get(line) in found for line in _around(side.outline, at, _STRONG_KINDS))


def _around(outline: Outline, at: int, kinds: set[Kind]) -> list[int]:
    return [line for line in outline.ancestors(at) if outline.blocks[line].kind in kinds]


def _has_new_parent(side: Side, at: int) -> bool:
    origin, parent = side.origins[at], side.outline.parents[at]
    assert origin is not None
    if parent is None:
        return side.base.parents[origin] is not None
    return side.origins[parent] is None or side.origins[parent] != side.base.parents[origin]


def _is_title(outline: Outline, at: int) -> bool:
    return at == 0 and outline.blocks[at][:2] == ("heading", 1)


def _is_same_subject(side: Outline, at: int, merged: Outline, place: int) -> bool:
    """Whether a block is evidently still the same, if the other side has edited its first line."""
    block = side.blocks[at]
    if side.lines[at] == merged.lines[place] or block.kind == "fence":
        return True
    old, new = _words(side.lines[at]), _words(merged.lines[place])
    if len(old) == len(new):
        return all(map(_is_same_word, old, new))
    # A sentence may gain words, and so may the title, which stands above every line.
    if _is_title(side, at) or block.kind in ("item", "label"):
        return set(old) <= set(new) and _NEGATIONS.isdisjoint(set(new) - set(old))
    return False


def _words(line: str) -> list[str]:
    return _WORD.findall(_MARKER.sub("", line).casefold())


def _is_same_word(old: str, new: str) -> bool:
    """Apart from two letters swapped, or one missing. Another letter makes another name."""
    from rapidfuzz.distance import OSA  # takes 4 MB, and most daemons never merge

    if old == new:
        return True
    if max(len(old), len(new)) < _MIN_TYPO_LETTERS or not (old + new).isalpha():
        return False
    if len(old) == len(new):
        return sorted(old) == sorted(new) and OSA.distance(old, new) == 1
    return (old[0], old[-1]) == (new[0], new[-1]) and OSA.distance(old, new) == 1
