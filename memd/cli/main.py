"""Finds the command and runs it. Only that command's module is imported.

A command `NAME` is a function `define_NAME(parser)` in its module, which adds its arguments and
sets `run` to a function that takes them and may return an exit status.
"""

import argparse
import gc
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence

from memd.api import VERSION
from memd.cli.output import warn
from memd.cli.usage import Parser
from memd.errors import MemdError

# title: {name: (module, summary, example)}, in the order of `memd --help`
GROUPS = {
    "Save and find": {
        "remember": ("records", "Save a record", "'Deploy only from main' --tags ops -p 4"),
        "search": ("search", "Find records", "how do we deploy"),
        "show": ("records", "Print a record with its links", "team:deploy"),
        "list": ("records", "List records, newest first", "--tags ops"),
        "edit": ("records", "Open a record in your editor", "team:deploy"),
        "forget": ("records", "Move a record to the trash", "team:deploy"),
        "restore": ("restore", "Bring records back, or undo a whole change", "team:deploy"),
        "context": ("search", "Print the records that matter, for a prompt", "'fix the build'"),
        "code": ("code", "Index and search source code", "search 'where are retries handled'"),
    },
    "Set up": {
        "connect": ("agents", "Wire coding agents to memd", "claude-code"),
        "disconnect": ("agents", "Undo `connect`", "cursor"),
        "service": ("service", "Run the daemon as a user service", "install"),
        "store": ("stores", "Add, list or remove folders of records", "add ~/notes"),
        "adopt": ("adopt", "Register the memory folders of other tools", "--dry-run"),
        "completion": ("completion", "Print a completion script for your shell", "bash"),
    },
    "Share with a team": {
        "share": ("sharing", "Share this project's memory, or join the team's", "--yes"),
        "unshare": ("sharing", "Stop syncing a store; both sides keep the files", "--store team"),
        "sync": ("sync", "Sync now", "--store team"),
        "conflicts": ("sync", "Show clashing edits", "--store team"),
        "resolve": ("sync", "Settle a clash for the whole team", "team:deploy"),
    },
    "See what happens": {
        "ui": ("activity", "Open a page to look at and look after it all", "--no-open"),
        "activity": ("activity", "Show who changed which records", "--since 7d"),
        "status": ("daemon", "Show the daemon, its stores and their problems", "--json"),
        "history": ("sync", "Show who changed a record, and when", "team:deploy"),
        "conversations": ("conversations", "List, resume or save conversations", "list"),
        "watch": ("records", "Print changes as they happen", "--store team"),
    },
    "Keep records right": {
        "review": ("policy", "Approve or reject changes that are waiting", "--json"),
        "feedback": ("feedback", "Mark a record or fix helpful or wrong", "port wrong 'It is 80'"),
        "tidy": ("tidy", "Report duplicate, outdated and disputed records", "--all"),
        "check": ("checkout", "Find records that the code has outgrown", "--since origin/main"),
        "policy": ("policy", "Show or set what agents may write", "check notes/plan.md"),
    },
    "Fix errors": {
        "fix": ("fixes", "Look up the fix for an error", "\"No module named 'yaml'\""),
        "learn": ("fixes", "Record the fix for an error, or mine transcripts", "--from ~/.codex"),
        "run": ("fixes", "Run a command, and offer a known fix if it fails", "-- make test"),
    },
    "Score a checkout": {
        "evaluate": ("rubrics", "Score this checkout against a rubric", "release"),
        "quality": ("rubrics", "Draw the trend of scores", "--json"),
    },
    "Bring in and take out": {
        "ingest": ("ingest", "Save a web page or a document as a record", "guide.html"),
        "import": ("transfer", "Unpack an export, or convert another tool's data", "memd.tar.gz"),
        "export": ("transfer", "Pack your memory and settings for another machine", "memd.tar.gz"),
    },
    "Look after the daemon": {
        "doctor": ("doctor", "Check the whole set-up, and say how to mend it", ""),
        "logs": ("daemon", "Print the daemon's log", "--follow"),
        "reindex": ("stores", "Rebuild the index from the files", "--store team"),
        "stop": ("daemon", "Stop the daemon", ""),
        "serve": ("daemon", "Run the daemon in the foreground", ""),
    },
    "Run by agents": {
        "mcp": ("mcp", "Serve MCP on standard input and output", ""),
        "hook": ("agents", "Answer an agent's hook event from standard input", "< event.json"),
    },
}
COMMANDS = {name: row for group in GROUPS.values() for name, row in group.items()}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["--json"] and len(words) > 1:
        words = [*words[1:], "--json"]
    if words[:1] == ["hook"] and not {"-h", "--help"} & {*words}:
        # Past argparse, whose exit status for bad usage would block the user's prompt.
        from memd.agents.hook import run_hook

        return run_hook()
    if words and words[0] in COMMANDS:
        parser = Parser(f"memd {words[0]}")
        _define(words[0], parser)
        arguments = _parse(parser, words[1:])
    else:
        arguments = whole_parser(shallow=True).parse_args(words or ["--help"])
    status = _run(arguments)
    gc.freeze()  # the collections at Python's exit would take an eighth of a search's time
    return status


def whole_parser(shallow: bool = False) -> argparse.ArgumentParser:
    """The parser of all commands; if `shallow`, without their arguments."""
    parser = Parser(
        "memd",
        GROUPS,
        description="Hands-off shared memory for teams that work with coding agents.",
        epilog="`memd COMMAND --help` shows a command's options and an example.",
    )
    parser.add_argument("--version", action="version", version=f"memd {VERSION}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (_, summary, _) in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if not shallow:
            _define(name, command)
    return parser


def _define(name: str, parser: argparse.ArgumentParser) -> None:
    module, summary, example = COMMANDS[name]
    parser.description = f"{summary}."
    parser.epilog = f"example: memd {name} {example}".strip()
    parser.set_defaults(json=False)
    getattr(importlib.import_module(f"memd.cli.{module}"), f"define_{name}")(parser)


def _parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    # Options may stand between the words of a text, but argparse then pays no heed to `--`.
    if parser.get_default("intermixed") and "--" not in words:
        arguments, left = parser.parse_known_args(words)  # quicker, and mostly enough
        return parser.parse_intermixed_args(words) if left else arguments
    return parser.parse_args(words)


def _run(arguments: argparse.Namespace) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: warn(message)
    try:
        status: int | None = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # `memd list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (MemdError, OSError) as error:
        warn(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    return status or 0
