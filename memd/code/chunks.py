"""Cuts a text into chunks: one for each definition, and windows of lines for all else.

A chunk is a passage whose heading is the innermost definition around it, if any.
"""

from collections.abc import Iterator, Sequence

from memd.code.outline import Definition
from memd.search.passages import Passage

MAX_CHARACTERS = 2000
_WINDOW = 1600  # less, so that no scrap is left over at the end of a long definition


def chunks_of(text: str, definitions: Sequence[Definition] = ()) -> list[Passage]:
    """Every line with a letter or a digit is in exactly one chunk, unless it is over-long."""
    lines = text.split("\n")
    return [
        chunk
        for symbol, start, end in _stretches(definitions, len(lines))
        for chunk in _windows(lines, symbol, start, end)
        if any(map(str.isalnum, chunk.text))
    ]


def _stretches(definitions: Sequence[Definition], rows: int) -> Iterator[tuple[str, int, int]]:
    """Runs of rows that have the same innermost definition."""
    around = [Definition("", 0, rows - 1)]
    position = 0

    def close(before: int) -> Iterator[tuple[str, int, int]]:
        nonlocal position
        while around and around[-1].last < before:
            symbol, _, last, _ = around.pop()
            yield symbol, position, last + 1
            position = max(position, last + 1)

    for definition in definitions:
        yield from close(definition.first)
        shares_line = len(around) > 1 and definition.first <= around[-1].first
        if around and definition.first >= position and not (definition.is_variable or shares_line):
            yield around[-1].symbol, position, definition.first
            position = definition.first
            around.append(definition)
    yield from close(rows)


def _windows(lines: list[str], symbol: str, start: int, end: int) -> Iterator[Passage]:
    """They end at blank lines where they can, so an edit changes few of them."""
    left = sum(map(len, lines[start:end])) + end - start
    while start < end:
        line, stop = lines[start], start + 1
        if len(line) >= _WINDOW:
            for offset in range(0, len(line), MAX_CHARACTERS):
                yield Passage(start + 1, symbol, line[offset : offset + MAX_CHARACTERS].rstrip())
        elif line.strip():
            stop = end if left <= MAX_CHARACTERS else _window_end(lines, start)
            yield Passage(start + 1, symbol, "\n".join(lines[start:stop]).rstrip())
        left -= sum(map(len, lines[start:stop])) + stop - start
        start = stop


def _window_end(lines: list[str], row: int) -> int:
    size = 0
    while (size := size + len(lines[row]) + 1) <= _WINDOW:
        if size > _WINDOW / 2 and not lines[row].strip():
            break
        row += 1
    return row
