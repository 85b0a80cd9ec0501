"""Entries that stand once if both sides add them: links, a pattern's sections, a list's values."""

import re
from collections import Counter
from collections.abc import Callable, Container, Sequence

from memd.records.merge.outline import ITEM

LINK = re.compile(rf"(?:{ITEM.pattern})?\s*+\**+\[(?:\[|(?:\\.|[^\]\\])*+\]\((?!\w+://))")
_SECTION = re.compile(r"\A\s*^## (?:Solution|Example) [0-9a-f]{6}\s*$", re.MULTILINE)

_Versions = Sequence[Sequence[str]]  # the base, ours and theirs


def links_once(versions: _Versions, merged: list[str]) -> list[str]:
    return _once(LINK, _wrapped, versions, merged)


def values_once(versions: _Versions, merged: list[str]) -> list[str]:
    return _once(ITEM, _wrapped, versions, merged)


def sections_once(versions: _Versions, merged: list[str]) -> list[str]:
    return _once(_SECTION, _sections, versions, merged)


def whole_links(lines: Sequence[str], except_for: Container[str] = ()) -> list[str]:
    """The lines, but each link line in one string with its continuation."""
    units = []
    for entry in _wrapped(LINK, lines):
        if entry[0] in except_for:
            units += entry
        else:
            units.append("".join(entry))
    return units


def continued_otherwise(base: Sequence[str], side: Sequence[str]) -> set[str]:
    """The link lines that the side kept, but whose continuation it changed."""
    old = {entry[0]: entry for entry in _wrapped(LINK, base)}
    return {entry[0] for entry in _wrapped(LINK, side) if old.get(entry[0], entry) != entry}


def _once(
    opening: re.Pattern[str],
    split: Callable[[re.Pattern[str], Sequence[str]], list[list[str]]],
    versions: _Versions,
    merged: list[str],
) -> list[str]:
    old, mine, other = (Counter(map(_key, split(opening, lines))) for lines in versions)
    seen: Counter[str] = Counter()
    kept = []
    for entry in split(opening, merged):
        key = _key(entry)
        seen[key] += 1
        both_added_it = mine[key] > old[key] and other[key] > old[key]
        is_extra = seen[key] > max(mine[key], other[key])
        if both_added_it and is_extra and opening.match("".join(entry)):
            continue
        kept += entry
    return kept


def _key(entry: list[str]) -> str:
    return " ".join("".join(entry).split())


def _wrapped(opening: re.Pattern[str], lines: Sequence[str]) -> list[list[str]]:
    entries: list[list[str]] = []
    margin = None  # of the entry that is open
    for line in lines:
        indent = len(line) - len(line.lstrip())
        if margin is not None and indent > margin and not line.isspace():
            entries[-1].append(line)
        else:
            entries.append([line])
            margin = indent if opening.match(line) else None
    return entries


def _sections(opening: re.Pattern[str], lines: Sequence[str]) -> list[list[str]]:
    """Each with the blank line above it."""
    sections: list[list[str]] = [[]]
    for line in lines:
        if opening.match(line):
            last = sections[-1]
            sections.append([last.pop()] if last and last[-1].isspace() else [])
        sections[-1].append(line)
    return sections
