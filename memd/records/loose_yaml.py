"""Reads the YAML of a header as people and agents really write it.

The rules it keeps:
- Each top-level key is read by itself, so a broken one spoils no other.
- python-frontmatter reads the values, except those too simple to be worth starting it for.
- Every scalar is a string: `no`, `1.10` and `12:30` stay as they were typed.
- What is not valid YAML is taken as the text that it is.
- Work is bounded, however deep the nesting and however many the aliases.
"""

import re
import textwrap
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import msgspec
import yaml
from frontmatter.default_handlers import YAMLHandler

from memd.records.encoding import lines_of, with_newlines

Value: TypeAlias = "str | list[Value] | dict[str, Value]"

MAX_DEPTH = 16
MAX_ALIASED_CHARACTERS = 64 * 2**10
# People mean these as text, whatever YAML would make of a bracket.
TEXT_KEYS = ("name", "title", "description")

_TOO_DEEP = f"is nested over {MAX_DEPTH} deep"
_HANDLER = YAMLHandler()
_KEY = re.compile(
    r"""(?:"([^"\n]+)"|'([^'\n]+)'|([\w$@<][^:：\r\n]{0,80}?))[^\S\r\n]*(?::(?=\s|$)|：)"""
    r"""|([A-Za-z_][\w-]*):(?!//|\\)"""
)
_COMMENT = re.compile(r"(?:^|\s)#(?:\s.*|$)")
_SPACED_COMMENT = re.compile(r"\s\s#\s.*")
_ANCHOR = re.compile(r"&([\w-]+)(?:\s|$)")
_ALIAS = re.compile(r"\*([\w-]+)")
_ITEM = re.compile(r"^\s*[-*•](?:\s+|$)(.*)")
# The commonest values that are not plain. Starting PyYAML for them would double a cold start.
_SIMPLE = re.compile(r""""[^"\\]*"|'[^']*'|\[(?P<items>\w[\w./-]*(?:, \w[\w./-]*)*)\]""")
_SIMPLE_ITEMS = re.compile(r"( *)- \w[\w./-]*(?:\n\1- \w[\w./-]*)*\n?")
_HASH_ITEM = re.compile(r"^[^\S\n]*-\s+#\S", re.MULTILINE)


class Block(NamedTuple):
    """A top-level key with all its lines or, with no `key`, a comment, blank or stray line."""

    key: str
    text: str
    value_start: int = 0

    @property
    def is_stray(self) -> bool:
        return not self.key and self.text.strip()[:1] not in ("", "#")


class _Excessive(Exception):
    pass


class _Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """Reads strings only. PyYAML recurses without a bound, but calls these on its way."""

    depth = 0

    def descend_resolver(self, parent: object, index: object) -> None:
        if self.depth > MAX_DEPTH:
            raise _Excessive(_TOO_DEEP)
        self.depth += 1

    def ascend_resolver(self) -> None:
        self.depth -= 1


def blocks_of(header: str) -> list[Block]:
    """Cuts a header into blocks, whose texts add up to it again."""
    lines = lines_of(header)
    first = next((line for line in lines if line.strip()[:1] not in ("", "#")), "")
    margin = len(first) - len(first.lstrip())
    blocks: list[Block] = []
    start = 0
    while start < len(lines):
        key = _key_at(lines[start], margin)
        end = start + 1
        if key and end < len(lines) and not _key_at(lines[end], margin):
            end = _block_end(lines, start, margin)
        text = "".join(lines[start:end])
        blocks.append(Block(key[key.lastindex or 0], text, key.end()) if key else Block("", text))
        start = end
    return blocks


def load(header: str) -> tuple[dict[str, Value], list[str]]:
    """A header's values by lower-cased key, and a sentence for each thing that is wrong."""
    reader = _Reader(header)
    return reader.mapping(with_newlines(header), 0), reader.problems


def _key_at(line: str, margin: int) -> re.Match[str] | None:
    if not margin:
        return _KEY.match(line)
    indent = len(line) - len(line.lstrip())
    return _KEY.match(line, indent) if indent <= margin else None


def _block_end(lines: list[str], start: int, margin: int) -> int:
    end = start + 1
    for index in range(start + 1, len(lines)):
        line = lines[index]
        content = line.lstrip()
        if not content:
            continue
        if len(line) - len(content) > margin or content[0] in "]}" or _ITEM.match(line):
            end = index + 1
        elif content[0] != "#":
            if _key_at(line, margin) or index > end:
                break
            end = index + 1  # a long value, wrapped without an indent
    return end


class _Reader:
    def __init__(self, header: str) -> None:
        self.problems: list[str] = []
        self._aliases = set(_ALIAS.findall(header))
        self._anchored = ""  # the YAML of earlier values to which an alias may refer
        self._alias_budget = MAX_ALIASED_CHARACTERS

    def mapping(self, text: str, depth: int) -> dict[str, Value]:
        if depth > MAX_DEPTH:
            raise _Excessive(_TOO_DEEP)
        values: dict[str, Value] = {}
        for block in blocks_of(text):
            if not block.key:
                if block.is_stray and len(self.problems) < 5:
                    self.problems.append(f"The header line {block.text.strip()[:60]!r} has no key.")
                continue
            key, raw = block.key.strip().lower(), block.text[block.value_start :]
            try:
                value = self._value(key, raw, depth)
            except _Excessive as excess:
                if depth:
                    raise
                self.problems.append(f"The header's `{key}` {excess}, so it is read as text.")
                value = _fold(raw)
            if values.get(key, value) != value and len(self.problems) < 5:
                self.problems.append(f"The header sets `{key}` twice; the last one counts.")
            values[key] = value
        return values

    def _value(self, key: str, raw: str, depth: int) -> Value:
        first, _, rest = raw.partition("\n")
        first = first.strip()
        if not first or _COMMENT.match(first):
            return self._nested(key, rest, depth) if rest.strip() else ""
        if not rest and (simple := _SIMPLE.fullmatch(first)):
            if simple["items"] is None:
                return first[1:-1]
            if key not in TEXT_KEYS:
                return [*simple["items"].split(", ")]
        if first[0] in "\"'[{|>*" or self._is_anchor(first):
            value = self._strict(f"{first}\n{rest}", depth)
            if isinstance(value, str) or (value is not None and key not in TEXT_KEYS):
                return value
            if first[0] == '"':
                # JSON spells an emoji as two escapes, which YAML rejects.
                with suppress(ValueError):
                    return msgspec.json.decode(raw, type=str)
        if "#" in raw:
            # YAML would cut `From ticket #88` short.
            raw = (_SPACED_COMMENT if key == "description" else _COMMENT).sub("", raw)
        return _fold(raw)

    def _nested(self, key: str, text: str, depth: int) -> Value:
        lines = [line for line in text.split("\n") if line.strip()[:1] not in ("", "#")]
        if not lines:
            return ""
        if _SIMPLE_ITEMS.fullmatch(text):
            return [*text.split()[1::2]]
        if _ITEM.match(lines[0]):
            value = None if _HASH_ITEM.search(text) else self._strict(f"\n{text}", depth)
            items = (_ITEM.sub(r"\1", line) for line in lines)
            return value or [_COMMENT.sub("", item).strip() for item in items]
        if key not in TEXT_KEYS and _KEY.match(lines[0].lstrip()):
            return self.mapping(textwrap.dedent(text.expandtabs(2)), depth + 1)
        return self._value(key, "\n".join(lines), depth)

    def _is_anchor(self, text: str) -> bool:
        anchor = _ANCHOR.match(text)
        return anchor is not None and anchor[1] in self._aliases

    def _strict(self, raw: str, depth: int) -> "Value | None":
        own, has_alias = f"key: {raw}", _ALIAS.search(raw) is not None
        earlier = self._anchored if has_alias else ""
        self._spend(len(earlier))
        try:
            document = _HANDLER.load(earlier + own, Loader=_Loader)
        except (yaml.YAMLError, ValueError):
            return None
        if len(document) != 1:
            return None
        if "&" in raw:
            self._anchored += f"{own}\n"
        return self._expanded(document["key"], depth + 1, has_alias)

    def _expanded(self, value: Value, depth: int, has_alias: bool) -> Value:
        """A copy with lower-cased keys, in which each alias is written out."""
        if depth > MAX_DEPTH:
            raise _Excessive(_TOO_DEEP)
        if has_alias:
            self._spend(1 + (sum(map(len, value)) if isinstance(value, dict) else len(value)))
        if isinstance(value, list):
            return [self._expanded(item, depth + 1, has_alias) for item in value]
        if isinstance(value, dict):
            return {k.lower(): self._expanded(v, depth + 1, has_alias) for k, v in value.items()}
        return value

    def _spend(self, characters: int) -> None:
        self._alias_budget -= characters
        if characters and self._alias_budget <= 0:
            raise _Excessive("expands too far through aliases")


def _fold(raw: str) -> str:
    return " ".join(filter(None, map(str.strip, raw.split("\n"))))
