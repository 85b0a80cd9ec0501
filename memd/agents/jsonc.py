"""Edits to JSON text, comments and trailing commas allowed, that leave every other byte alone."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Key = str | int

# A string or a comment that is left open is kept whole, for the JSON parser to point at.
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING}|/\*(?!.*?\*/).*)|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING}|[\[{{]\s*,)|,(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: Key
    start: int  # of its key, if it has one
    value_start: int
    end: int


def loads(text: str) -> Any:
    """Raises `ValueError`, which says where, if the text is no JSON."""
    try:
        return json.loads(_plain(text))
    except RecursionError:
        raise ValueError("it is nested too deep") from None


def begun(text: str) -> str:
    """Adds an empty object to a text that holds no value."""
    if _without_comments(text).strip():
        return text
    newline = _newline(text)
    return (text.rstrip() + newline).lstrip() + "{}" + newline


def put(text: str, path: Sequence[Key], value: object) -> str:
    """Sets a value, and makes the containers that it needs. An index past the end appends."""
    plain = _plain(text)
    start = _skip(plain, 0)
    for depth, key in enumerate(path):
        members, close = _members(plain, start)
        member = _named(members, key)
        if member is None:
            for inner in reversed(path[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _appended(text, start, members, close, key, value)
        start = member.value_start
    assert member is not None
    return text[:start] + _rendered(text, value, _indent_at(text, start)) + text[member.end :]


def remove(text: str, path: Sequence[Key]) -> str:
    """Takes out a member that is there, with its comma."""
    plain = _plain(text)
    start = _skip(plain, 0)
    for key in path:
        members, close = _members(plain, opening := start)
        member = _named(members, key)
        assert member is not None
        start = member.value_start
    assert member is not None
    bare = _without_comments(text)
    cut, rest = member.start, text[member.end :]
    if (comma := bare.find(",", member.end, _skip(plain, member.end))) >= 0:
        rest = text[member.end : comma] + text[comma + 1 :]
    elif place := members.index(member):
        comma = bare.index(",", members[place - 1].end)
        text, cut = text[:comma] + text[comma + 1 :], cut - 1
    head = text[:cut]
    if len(members) == 1 and head[opening + 1 :].strip() == "" and rest.lstrip()[0] == plain[close]:
        return head.rstrip() + rest.lstrip()
    # The line break before it stays if that is what ends a comment.
    after_comment = _without_comments(head).rstrip() != _without_comments(head.rstrip())
    keeps_break = after_comment and not rest.startswith(("\n", "\r"))
    return (head if keeps_break else head.rstrip()) + rest


def _appended(
    text: str, opening: int, members: list[_Member], close: int, key: Key, value: object
) -> str:
    newline, outer = _newline(text), _indent_at(text, opening)
    indent = outer + _indent_step(text)
    if members and "\n" in text[opening : members[0].start]:
        indent = _indent_at(text, members[0].start)
    label = "" if isinstance(key, int) else f"{json.dumps(key)}: "
    new = f"{newline}{indent}{label}{_rendered(text, value, indent)}"
    head = text[:close].rstrip()
    tail = text[len(head) :]
    if not members:
        return head + new + (tail if "\n" in tail else newline + outer + tail.lstrip())
    last = members[-1].end
    if "," in _without_comments(text[last:close]):
        return f"{head}{new},{tail}"
    return f"{head[:last]},{head[last:]}{new}{tail}"


def _members(plain: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the object or array that opens here, and where it closes."""
    members: list[_Member] = []
    start = _skip(plain, opening + 1)
    while plain[start] not in "]}":
        key, value_start = len(members), start
        if plain[opening] == "{":
            key, key_end = _DECODER.raw_decode(plain, start)
            value_start = _skip(plain, key_end)
        members.append(_Member(key, start, value_start, _DECODER.raw_decode(plain, value_start)[1]))
        start = _skip(plain, members[-1].end)
    return members, start


def _named(members: list[_Member], key: Key) -> _Member | None:
    """Of a key that is there twice, the last counts."""
    return next((member for member in reversed(members) if member.key == key), None)


def _plain(text: str) -> str:
    """Strict JSON with everything at the same offset."""
    return _TRAILING_COMMA.sub(lambda found: found[1] or " ", _without_comments(text))


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _skip(plain: str, position: int) -> int:
    separators = _SEPARATORS.match(plain, position)
    return separators.end() if separators else position


def _rendered(text: str, value: object, indent: str) -> str:
    return json.dumps(value, indent=_indent_step(text)).replace("\n", _newline(text) + indent)


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
