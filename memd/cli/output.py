"""Printing. Users' text stays text: no escape sequence or markup in it takes effect."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from memd.errors import Refused

T = TypeVar("T")

_CONTROLS = [*range(9), *range(11, 32), *range(0x7F, 0xA0), *range(0x202A, 0x202F)]
_VISIBLE = dict.fromkeys(_CONTROLS, "�")
_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def clean(text: object) -> str:
    return str(text).replace("\r\n", "\n").translate(_VISIBLE)


def one_line(text: object) -> str:
    return clean(" ".join(str(text).split()))


def styled(text: object, style: str) -> str:
    """`clean` text, in colour on a terminal."""
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\x1b[{_STYLES[style]}m{clean(text)}\x1b[0m" if coloured else clean(text)


def say(text: object = "") -> None:
    print(clean(text))


def warn(*texts: object) -> None:
    for text in texts:
        print(f"memd: {clean(text)}", file=sys.stderr)


def emit(arguments: Namespace, result: T, show: Callable[[T], object]) -> None:
    """Prints a method's result: as it is with `--json`, else through `show`."""
    if arguments.json:
        print(json.dumps(result))
    else:
        show(result)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table on a terminal; elsewhere, a line of tab-separated cells for each row."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        for row in cells:
            print("\t".join(row))
    elif cells:
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        drawn = Table(box=None, pad_edge=False)
        for column in columns:
            drawn.add_column(column, overflow="fold")
        for row in cells:
            drawn.add_row(*map(Text, row))
        Console().print(drawn)


def show_diff(diff: str) -> None:
    for line in diff.split("\n")[:-1]:
        style = {"+": "green", "-": "red", "@": "cyan"}.get(line[:1])
        print(styled(line, style) if style else clean(line))


def at_terminal() -> bool:
    """Whether a person is typing, as opposed to an agent or a script."""
    return os.isatty(0) and os.isatty(2)


def ask(prompt: str) -> str | None:
    """The answer in lower case, or `None` at the end of the input."""
    print(clean(prompt), end=" ", file=sys.stderr, flush=True)
    typed = sys.stdin.readline()
    return typed.strip().lower() if typed else None


def confirm(question: str) -> bool:
    if not os.isatty(0):
        raise Refused(f"There is no terminal to ask: {question} Pass --yes to go ahead.")
    return ask(f"{question} [y/N]") in ("y", "yes")
