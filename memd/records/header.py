"""Finding a record's header, and changing it without touching any other line."""

import json
import re
import sys
from collections.abc import Mapping
from typing import NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

from memd.errors import InvalidInput
from memd.records.encoding import ended, lines_of, newline_of
from memd.records.loose_yaml import Block, blocks_of

MAX_HEADER_BYTES = 64 * 2**10

# The library's own boundary swallows blank lines, and knows neither `...` nor a lone CR.
_RULE = re.compile(r"(?<![^\r\n])(?:-{3,}|\.\.\.)[^\S\r\n]*(?:\r\n|\r|\n|\Z)")
_HANDLER = YAMLHandler(fm_boundary=_RULE)
_PLAIN = re.compile(r"[^\W\d][\w .,/()+'-]*(?<! )")
_PLAIN_ITEM = re.compile(r"[^\W\d][\w./+-]*")
_TYPED_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_USUAL_KEY = re.compile(r"[a-z]+: ")
_REMARK = re.compile(r"(?<![ \t])[ \t]+# [^\r\n\"']*")


class Parts(NamedTuple):
    """A record's text in four parts, which add up to it again. A broken header counts as body."""

    opening: str
    header: str
    closing: str
    body: str
    problem: str | None = None


def split(text: str) -> Parts:
    rest = text.lstrip("\ufeff \t\r\n")
    rule = _RULE.match(rest)
    if rule is None or rest.startswith("."):
        return Parts("", "", "", text)
    start = len(text) - len(rest) + rule.end()
    try:
        header, body = _HANDLER.split(rest)
    except ValueError:
        unclosed = "The header has no closing `---` line, so it is read as text."
        return Parts("", "", "", text, unclosed if _has_keys(text[start:]) else None)
    if header.strip() and not _has_keys(header):  # two rules around prose
        return Parts("", "", "", text)
    if len(header.encode(errors="replace")) > MAX_HEADER_BYTES:
        return Parts("", "", "", text, "The header is over 64 KiB, so it is read as text.")
    return Parts(text[:start], header, text[start + len(header) : len(text) - len(body)], body)


def patch(text: str, changes: Mapping[str, object], body: str | None = None) -> str:
    """Sets top-level keys (`None` removes one) and, if given, the body. All else stays as it is."""
    parts = split(text)
    if parts.problem and changes and body is None:
        raise InvalidInput(f"{parts.problem} Mend it by hand first.")
    newline = newline_of(text)
    blocks = blocks_of(parts.header)
    for key, value in changes.items():
        blocks = _set(blocks, key, value, newline)
    header = "".join(block.text for block in blocks)
    body = parts.body if body is None else body
    if not parts.opening and not header:
        return body
    opening, closing = parts.opening or f"---{newline}", parts.closing or f"---{newline}"
    if body:
        closing = ended(closing, newline)
    return opening + header + closing + body


def render(value: object) -> str:
    """A value as one line of YAML that strict and loose readers take alike."""
    line = _HANDLER.export(
        {"key": value}, Dumper=_Dumper, default_flow_style=True, sort_keys=False, width=sys.maxsize
    )
    return line.removeprefix("{key: ").removesuffix("}")


class _Dumper(yaml.SafeDumper):
    """Quotes as every release does: teammates must make a pattern's file byte for byte alike."""

    event: yaml.ScalarEvent

    def ignore_aliases(self, data: object) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        text = self.event.value
        plain = _PLAIN if self.flow_level == 1 else _PLAIN_ITEM
        is_plain = plain.fullmatch(text) and text.lower() not in _TYPED_WORDS
        return "" if is_plain or self.event.tag != self.DEFAULT_SCALAR_TAG else '"'

    def check_simple_key(self) -> bool:
        return True

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        quoted = json.dumps(text, ensure_ascii=False)
        self.write_indicator(_UNPRINTABLE.sub(lambda c: f"\\u{ord(c[0]):04x}", quoted), True)


def _set(blocks: list[Block], key: str, value: object, newline: str) -> list[Block]:
    places = [i for i, block in enumerate(blocks) if block.key.strip().lower() == key.lower()]
    if value is None:
        return [block for i, block in enumerate(blocks) if i not in places]
    if not places:
        first = next((block.text for block in blocks if block.key), "")
        lead = f"{first[: len(first) - len(first.lstrip())]}{key}:"
        return [*blocks, Block(key, f"{lead} {render(value)}{newline}", len(lead))]
    old = blocks[places[-1]]
    line, kept = lines_of(old.text)[0], ""
    remark = _REMARK.search(line)
    if remark and key != "description" and remark.end() >= len(line.rstrip()):
        kept = remark[0]
    text = f"{old.text[: old.value_start]} {render(value)}{kept}{newline}"
    return [old._replace(text=text) if i == places[-1] else b for i, b in enumerate(blocks)]


def _has_keys(header: str) -> bool:
    """Whether this reads as a header. Prose, as in `Note to self: …`, has no one-word key."""
    if _USUAL_KEY.match(header):
        return True
    blocks = blocks_of(header[:4096])
    return any(block.key and " " not in block.key.strip() for block in blocks) or (
        sum(bool(block.key) for block in blocks) > 1
    )
