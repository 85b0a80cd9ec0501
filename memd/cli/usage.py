"""Help and usage errors that fit the terminal."""

import argparse
import os
from collections.abc import Mapping
from typing import Any

Groups = Mapping[str, Mapping[str, tuple[str, str, str]]]

_PIPE_WIDTH = 100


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


class _Formatter(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        # Given no width, argparse imports shutil for each command, to measure the terminal.
        columns = os.get_terminal_size().columns if os.isatty(1) else 0
        super().__init__(prog, width=(columns or _PIPE_WIDTH) - 2)
