"""Help and usage errors that fit the terminal."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping

from memd.cli.output import clean, columns_of, fitted
from memd.cli.wrapping import whole, wrap

TYPE_CHECKING = False  # importing typing would add a tenth to a shell search
if TYPE_CHECKING:
    from typing import Any, NoReturn

Groups = Mapping[str, Mapping[str, tuple[str, str, str]]]

_PIPE_WIDTH = 80  # as for a pager
_EXAMPLE = "example: "


class Parser(argparse.ArgumentParser):
    """With `groups`, its help lists the commands under their titles."""

    def __init__(self, prog: str, groups: Groups | None = None, **options: Any) -> None:
        super().__init__(prog, formatter_class=_Formatter, **options)
        self.groups = groups

    def format_help(self) -> str:
        if self.groups is None:
            return super().format_help()
        listing = Parser(self.prog, usage="%(prog)s [-h] [--version] COMMAND ...", add_help=False)
        listing.description, listing.epilog = self.description, self.epilog
        for title, commands in self.groups.items():
            group = listing.add_argument_group(title)
            for name, (_, summary, _) in commands.items():
                group.add_argument(name, help=summary)
        return listing.format_help()

    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        self.exit(2, fitted(clean(f"{self.prog}: error: {message}\n"), 2, sys.stderr))


class _Formatter(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        # Given no width, argparse imports shutil for each command, to measure the terminal.
        super().__init__(prog, width=(columns_of(sys.stdout) or _PIPE_WIDTH) - 2)

    # argparse's own two would break a word at a hyphen, and an example anywhere.
    def _split_lines(self, text: str, width: int) -> list[str]:
        return wrap(text, width)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        if text.startswith(_EXAMPLE):
            text = _EXAMPLE + whole(text.removeprefix(_EXAMPLE))
        return "\n".join(wrap(indent + text, width + 2))
