"""Values in a markdown table whose column or row is headed by a word for a secret."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memd.records.secrets.mentions import DESCRIPTIONS, Mention, mentions_in, words_of
from memd.records.secrets.values import Look, Value, value_at

_TABLE = re.compile(r"^(?:[^\n|]*+\|[^\n]*+\n?)++", re.MULTILINE)
_RULE = re.compile(r"[\s|:>]*+-[\s|:-]*+")
_PADDED_BORDER = re.compile(r"(?<!\S)\||\|(?!\S)")
_BORDER = re.compile(r"(?<!\\)\|")
_CHUNK = re.compile(r"[!-~]{8,}")
_LONGEST_HEADING = 60


class _Cell(NamedTuple):
    start: int
    text: str


def values_in_tables(text: str) -> Iterator[tuple[Mention, Value]]:
    if "|" not in text:
        return
    for table in _TABLE.finditer(text):
        if any(mentions_in(table[0])):
            yield from _values_in(table[0], table.start())


def _values_in(table: str, position: int) -> Iterator[tuple[Mention, Value]]:
    above: list[_Cell] = []
    secret_columns: dict[int, Mention] = {}
    harmless_columns: set[int] = set()
    for line in table.split("\n"):
        cells = _cells(line, position)
        position += len(line) + 1
        if _RULE.fullmatch(line):
            secret_columns, harmless_columns = _columns(above)
            continue
        above = cells
        row = None
        for column, cell in enumerate(cells):
            mention = secret_columns.get(column)
            if mention is None and column not in harmless_columns:
                mention = row
            if mention:
                for value in _values_under(mention, cell):
                    yield mention, value
            row = row or _secret_named_by(cell)


def _columns(headings: list[_Cell]) -> tuple[dict[int, Mention], set[int]]:
    """The columns that hold secrets, and those that hold ids, commits and the like."""
    secret, harmless = {}, set()
    for column, heading in enumerate(headings):
        if mention := _secret_named_by(heading):
            secret[column] = mention
        elif not DESCRIPTIONS.isdisjoint(words_of(heading.text)):
            harmless.add(column)
    return secret, harmless


def _cells(line: str, position: int) -> list[_Cell]:
    # Where borders are padded, a bar within a word is part of a password.
    border = _PADDED_BORDER if " | " in line else _BORDER
    cells = []
    for cell in border.split(line):
        cells.append(_Cell(position, cell))
        position += len(cell) + 1
    return cells


def _secret_named_by(cell: _Cell) -> Mention | None:
    heading = cell.text.strip()
    if len(heading) > _LONGEST_HEADING:
        return None
    for mention in mentions_in(heading):
        if DESCRIPTIONS.isdisjoint(words_of(heading[mention.end :])):
            return mention
    return None


def _values_under(mention: Mention, cell: _Cell) -> Iterator[Value]:
    for chunk in _CHUNK.finditer(cell.text):
        value = value_at(cell.text, chunk.start())
        if value is None:
            continue
        label = words_of(cell.text[max(0, chunk.start() - 20) : chunk.start()])[-1:]
        if not DESCRIPTIONS.isdisjoint(label):
            continue
        if value.look is Look.HEX and (mention.is_vague or label):
            continue
        if value.look is Look.CHOSEN and not mention.is_password:
            continue
        yield Value(cell.start + value.start, cell.start + value.end, value.look)
