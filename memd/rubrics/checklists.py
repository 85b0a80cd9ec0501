"""Rubrics: markdown checklists whose items may name a command. Nothing here runs one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

FOLDER = "rubrics"

_COMMENT = re.compile(r"`[^`\n]*`|(<!--.*?(?:-->|\Z))", re.DOTALL)
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_BOX = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+\[[ xX]?\]\s+(\S.*)")
_WRAPPED = re.compile(r"\s+(?![-*+]\s|\d+[.)]\s|[#>|])\S")
_WEIGHT = re.compile(r"\(weight:? ?([1-9]\d{0,3})\)", re.IGNORECASE)
_CODE = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_LEAD_IN = re.compile(r"(?:\(?\b(?:run|cmd|command):|[:：—–(]|\s--?|^)$", re.IGNORECASE)


class Item(NamedTuple):
    text: str
    command: str | None = None
    weight: int = 1


def items_in(body: str) -> list[Item]:
    return [_item(text) for text in _checklist(body)]


def _checklist(body: str) -> Iterator[str]:
    """The text of each box, with its wrapped lines, outside comments and code blocks."""
    parts: list[str] = []
    fence = None
    for line in _COMMENT.sub(lambda found: "" if found[1] else found[0], body).split("\n"):
        marker = _FENCE.match(line)
        if parts and not marker and _WRAPPED.match(line):
            parts.append(line.strip())
            continue
        if parts:
            yield " ".join(parts)
            parts = []
        if fence:
            fence = None if marker and marker[1].startswith(fence) else fence
        elif marker:
            fence = marker[1]
        elif box := _BOX.match(line):
            parts = [box[1].strip()]
    if parts:
        yield " ".join(parts)


def _item(text: str) -> Item:
    """Code is a command if it ends the item and is set off from its words, or starts with `$ `."""
    codes = list(_CODE.finditer(text))
    start, end = codes[-1].span() if codes else (len(text), len(text))
    found = _WEIGHT.search(text, end) or _WEIGHT.search(text, 0, start)
    weight = int(found[1]) if found else 1
    before, after = (_WEIGHT.sub("", part).rstrip() for part in (text[:start], text[end:]))
    if not codes:
        return Item(before, None, weight)
    code = codes[-1][2].strip()
    if code and not after.strip(" ).") and (_LEAD_IN.search(before) or code.startswith("$ ")):
        command = code.removeprefix("$ ").strip()
        return Item(_LEAD_IN.sub("", before).rstrip(" :：—–-") or command, command, weight)
    return Item(_WEIGHT.sub("", text[:start]) + text[start:end] + after, None, weight)
