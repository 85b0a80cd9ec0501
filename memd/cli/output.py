"""Printing. Users' text stays text: no escape or invisible character takes effect."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Collection, Iterable, Sequence

from memd.cli.wrapping import unmarked, wrap
from memd.errors import Refused
from memd.invisible import revealed

TYPE_CHECKING = False  # importing typing would add a tenth to a shell search
if TYPE_CHECKING:
    from typing import TextIO, TypeVar

    T = TypeVar("T")

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_USUAL_COLUMNS = 80


def clean(text: object) -> str:
    return revealed(str(text))


def one_line(text: object) -> str:
    return clean(" ".join(str(text).split()))


def styled(text: object, style: str) -> str:
    """`clean` text, in colour on a terminal."""
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\x1b[{_STYLES[style]}m{clean(text)}\x1b[0m" if coloured else clean(text)


def columns_of(stream: TextIO) -> int | None:
    """How wide the terminal is, or `None` if the stream leads to none."""
    if not stream.isatty():
        return None
    stated = os.environ.get("COLUMNS", "")
    if stated.isdecimal() and int(stated):
        return int(stated)
    return os.get_terminal_size(stream.fileno()).columns or _USUAL_COLUMNS


def fitted(text: str, hang: int = 0, stream: TextIO | None = None) -> str:
    """Prose that is `clean` or `styled` already, wrapped if it goes to a terminal."""
    width = columns_of(stream or sys.stdout)
    if width is None:
        return unmarked(text)
    return "\n".join(part for line in text.split("\n") for part in wrap(line, width, hang))


def say(text: object = "", style: str | None = None, hang: int = 0) -> None:
    """Prints prose. A terminal's lines end at spaces, but not in backticks or what is `whole`."""
    lines = fitted(clean(text), hang)
    print(styled(lines, style) if style else lines)


def verbatim(text: object) -> None:
    """Prints a record's body, code or anything else whose lines must stay as they are."""
    print(clean(text))


def warn(*texts: object) -> None:
    for text in texts:
        print(fitted(f"memd: {clean(text)}", len("memd: "), sys.stderr), file=sys.stderr)


def show_progress(text: str) -> None:
    """Writes over the last such line on the terminal. An empty text takes it away."""
    room = (columns_of(sys.stderr) or _USUAL_COLUMNS) - 1  # a full line may wrap
    print(f"\r{clean(text):{room}.{room}}\r", end="", file=sys.stderr, flush=True)


def when(time: str) -> str:
    """An age on a terminal; elsewhere, the ISO time."""
    if not sys.stdout.isatty():
        return time
    from memd.wording import ago  # a search and a hook do without it

    return ago(time)


def day(time: str) -> str:
    """An age on a terminal; elsewhere, the ISO date."""
    return when(time) if sys.stdout.isatty() else time[:10]


def emit(arguments: Namespace, result: T, show: Callable[[T], object]) -> None:
    """Prints a method's result: as it is with `--json`, else through `show`."""
    if arguments.json:
        print(json.dumps(result))
    else:
        show(result)


def table(
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    prose: Collection[str] | None = None,
    heading: str | None = None,
) -> None:
    """A table on a terminal; elsewhere, a line of tab-separated cells for each row.

    Only the columns of `prose` wrap: the last, unless given. Where the columns do not fit side by
    side, each row is a block under its cell of `heading`: the first, unless given.
    """
    cells = [[one_line(cell) for cell in row] for row in rows]
    width = columns_of(sys.stdout)
    if width is None:
        for row in cells:
            print(unmarked("\t".join(row)))
    elif cells:
        from memd.cli.tables import lines_of

        if prose is None:
            prose = columns[-1:]
        named = [dict(zip(columns, row, strict=True)) for row in cells]
        for line in lines_of(named, prose, heading or columns[0], width, styled):
            print(line)


def show_diff(diff: str) -> None:
    for line in diff.split("\n")[:-1]:
        style = {"+": "green", "-": "red", "@": "cyan"}.get(line[:1])
        print(styled(line, style) if style else clean(line))


def at_terminal() -> bool:
    """Whether a person is typing, as opposed to an agent or a script."""
    return os.isatty(0) and os.isatty(2)


def ask(prompt: str) -> str | None:
    """The answer in lower case, or `None` at the end of the input."""
    print(fitted(clean(prompt), stream=sys.stderr), end=" ", file=sys.stderr, flush=True)
    typed = sys.stdin.readline()
    return typed.strip().lower() if typed else None


def confirm(question: str) -> bool:
    if not os.isatty(0):
        raise Refused(f"There is no terminal to ask: {question} Pass --yes to go ahead.")
    return ask(f"{question} [y/N]") in ("y", "yes")
