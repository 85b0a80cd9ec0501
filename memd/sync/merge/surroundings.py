"""Checking that merged lines stand under what their authors put them under."""

import re
from collections.abc import Iterator

from memd.sync.merge.changes import Side
from memd.sync.merge.outline import ITEM, Kind, Outline

_STRONG_KINDS: set[Kind] = {"heading", "fence", "table"}
_ALL_KINDS: set[Kind] = {*_STRONG_KINDS, "item", "label"}
_MARKER = re.compile(rf"^{ITEM.pattern}\s*(?:\[[ xX]\]\s)?|^\s*#+\s")
_WORD = re.compile(r"[^\s*_`|:;,.()-]+")
_NEGATIONS = frozenset({"no", "not", "non", "never", "don't", "don’t", "without", "except"})
_MIN_TYPO_LETTERS = 5  # in a shorter word, another letter mostly makes another word


def strays(side: Side, merged: Outline, places: dict[int, int]) -> Iterator[int]:
    """The lines that the side added, edited or put under something else, and that are astray.

    `places` says where each of its lines is in `merged`.
    """
    for at, place in places.items():
        if side.lines[at].isspace() or not _is_touched(side, at):
            continue
        if not _is_in_place(side, at, merged, place, places):
            yield at


def _is_in_place(side: Side, at: int, merged: Outline, place: int, places: dict[int, int]) -> bool:
    # Whoever changes an item or a label sees the lines below it, but not those being added.
    kinds = _ALL_KINDS if side.origins[at] is None else _STRONG_KINDS
    written, found = _around(side.outline, at, kinds), _around(merged, place, kinds)
    for line in written:
        if line not in places or not _is_same_subject(side.outline, line, merged, places[line]):
            return False
    if not _around(merged, place, {"label"}):  # it still stands above, if no longer as a label
        written = [line for line in written if side.outline.blocks[line].kind != "label"]
    return [places[line] for line in written] == found


def _around(outline: Outline, at: int, kinds: set[Kind]) -> list[int]:
    return [line for line in outline.ancestors(at) if outline.blocks[line].kind in kinds]


def _is_touched(side: Side, at: int) -> bool:
    origin, parent = side.origins[at], side.outline.parents[at]
    if origin is None or side.wrote(at):
        return True
    if parent is None:
        return side.base.parents[origin] is not None
    return side.origins[parent] is None or side.origins[parent] != side.base.parents[origin]


def _is_same_subject(side: Outline, at: int, merged: Outline, place: int) -> bool:
    """Whether a block is evidently still the same, if the other side has edited its first line."""
    block = side.blocks[at]
    if side.lines[at] == merged.lines[place] or block.kind == "fence":
        return True
    old, new = _words(side.lines[at]), _words(merged.lines[place])
    if len(old) == len(new):
        return all(map(_is_same_word, old, new))
    # A sentence may gain words, and so may the title, which stands above every line.
    is_title = at == 0 and block.kind == "heading" and block.level == 1
    if is_title or block.kind in ("item", "label"):
        return set(old) <= set(new) and _NEGATIONS.isdisjoint(set(new) - set(old))
    return False


def _words(line: str) -> list[str]:
    return _WORD.findall(_MARKER.sub("", line).casefold())


def _is_same_word(old: str, new: str) -> bool:
    """Apart from a typo inside it. Another first or last letter makes another name: `ServerB`."""
    from rapidfuzz.distance import OSA  # takes 4 MB, and most daemons never merge

    if old == new:
        return True
    is_long = max(len(old), len(new)) >= _MIN_TYPO_LETTERS
    has_same_ends = (old[0], old[-1]) == (new[0], new[-1])
    return is_long and has_same_ends and (old + new).isalpha() and OSA.distance(old, new) == 1
