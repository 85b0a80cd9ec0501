"""Options and input that several commands share."""

from __future__ import annotations

import os
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable

from memd.client import Client
from memd.environment import full_path

TYPE_CHECKING = False  # importing typing would add a tenth to a shell search
if TYPE_CHECKING:
    from typing import Any

Run = Callable[[Namespace], int | None]

ID_HELP = "a record's id, or its name"
QUERY_SECONDS = 60.0  # so that a hung daemon does not freeze the agent that runs a command


def runs(parser: ArgumentParser, run: Run, json: bool = True) -> None:
    parser.set_defaults(run=run, misuse=parser.error)
    if json:  # a default of its own would undo a --json before an action
        parser.add_argument(
            "--json", action="store_true", default=SUPPRESS, help="print the result as JSON"
        )


def actions_of(parser: ArgumentParser, help: str | None = None) -> Callable[..., ArgumentParser]:
    """Gives a function that adds an action. One is required, unless the command itself `runs`."""
    required = parser.get_default("run") is None
    actions = parser.add_subparsers(metavar="ACTION", required=required, help=help)

    def add(name: str, run: Run, summary: str, example: str = "") -> ArgumentParser:
        action = actions.add_parser(name, help=summary)
        action.description = f"{summary[0].upper()}{summary[1:]}."
        action.epilog = f"example: {action.prog} {example}".strip()
        runs(action, run)
        return action

    return add


def add_text(parser: ArgumentParser, name: str, help: str, required: bool = False) -> None:
    """Words that make one text, with or without quotes around them."""
    parser.add_argument(name, nargs="+" if required else "*", help=help)
    parser.set_defaults(intermixed=True)


def add_scope(parser: ArgumentParser) -> None:
    parser.add_argument("--store", action="append", metavar="NAME", help="only this store")
    parser.add_argument("--all", action="store_true", help="the stores of other projects too")


def scope(arguments: Namespace) -> dict[str, Any]:
    return {"stores": arguments.store, "all": arguments.all or None, "cwd": here()}


def add_filters(parser: ArgumentParser) -> None:
    parser.add_argument("--tags", "--tag", action="append", help="only records with all these tags")
    parser.add_argument(
        "--where", action="append", type=_pair, metavar="KEY=VALUE", help="filter on a header key"
    )
    parser.add_argument("--author", metavar="NAME", help="only records that NAME edited last")


def filters(arguments: Namespace) -> dict[str, Any]:
    where: dict[str, list[str]] = {}
    for key, value in arguments.where or ():
        where.setdefault(key, []).append(value)
    return {"tags": arguments.tags, "where": where or None, "author": arguments.author}


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def here() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # the folder was deleted under the shell
        return os.environ.get("PWD", "/")


def remote(typed: str | None) -> str | None:
    """A remote that is a folder, made independent of the working one."""
    if typed and (typed.startswith((".", "~")) or os.path.exists(typed)):
        return full_path(typed)
    return typed


def record_id(client: Client, typed: str) -> str:
    """An id as it is, or the id of the one record here with exactly this name."""
    return typed if is_id(typed) else client.lookup(typed, cwd=here())["id"]


def is_id(typed: str) -> bool:
    """A name may hold a colon too, as in `Rule: tag first`."""
    return ":" in typed and ": " not in typed and not typed.startswith("/")


def read_input() -> str:
    """Standard input, also as Windows tools write it."""
    from memd.records.encoding import decode

    return decode(sys.stdin.buffer.read()).text


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"write {text!r} as KEY=VALUE")
    return key.strip(), value
