"""Checking that merged lines stand under what their authors put them under."""

import re
from collections.abc import Iterator

from memd.sync.merge.changes import Side
from memd.sync.merge.outline import ITEM, Outline

_MARKER = re.compile(rf"^{ITEM.pattern}\s*(?:\[[ xX]\]\s)?|^\s*#+\s")
_WORD = re.compile(r"[^\s*_`|:;,.()-]+")
_NEGATIONS = frozenset({"no", "not", "non", "never", "don't", "don’t", "without", "except"})
_MIN_TYPO_LETTERS = 5  # in a shorter word, another letter mostly makes another word
_MIN_KEPT_WORDS = 0.75


def strays(side: Side, merged: Outline, places: dict[int, int]) -> Iterator[int]:
    """The lines that the side added, edited or put under something else, and that are astray.

    `places` says where each of its lines is in `merged`.
    """
    for at, place in places.items():
        if side.lines[at].isspace() or not _is_touched(side, at):
            continue
        written, found = list(side.outline.ancestors(at)), list(merged.ancestors(place))
        is_in_place = [places.get(line) for line in written] == found and all(
            _is_same_subject(side.outline, line, merged, places[line]) for line in written
        )
        if not is_in_place:
            yield at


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
    if block.kind != merged.blocks[place].kind:
        return False
    if side.lines[at] == merged.lines[place] or block.kind in ("fence", "label"):
        return True
    old, new = _words(side.lines[at]), _words(merged.lines[place])
    if len(old) == len(new) and all(map(_is_same_word, old, new)):
        return True
    # An item is a sentence, and a title stands above every line, so these may change a little more.
    is_title = at == 0 and block.kind == "heading" and block.level == 1
    if block.kind != "item" and not is_title:
        return False
    kept = sum(word in new for word in old)
    return kept >= _MIN_KEPT_WORDS * len(old) and not _NEGATIONS & (set(old) ^ set(new))


def _words(line: str) -> list[str]:
    return _WORD.findall(_MARKER.sub("", line).casefold())


def _is_same_word(old: str, new: str) -> bool:
    """Apart from a typo: two letters swapped, or one wrong, missing or extra, but not the first."""
    if old == new:
        return True
    same = 0
    while old[same : same + 1] == new[same : same + 1]:
        same += 1
    if not (same and old.isalpha() and new.isalpha()):
        return False
    one, other = old[same:], new[same:]
    if one[:2] == other[:2][::-1] and one[2:] == other[2:]:
        return True
    is_long = max(len(old), len(new)) >= _MIN_TYPO_LETTERS
    return is_long and (one[1:] in (other, other[1:]) or one == other[1:])
