"""adopt."""

import os
from argparse import ArgumentParser, Namespace

from memd.cli import options
from memd.cli.output import counted, emit, say, warn
from memd.client import Client
from memd.environment import full_path
from memd.protocol import Json


def define_adopt(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="list the folders, and add none")
    options.runs(parser, _adopt)


def _adopt(arguments: Namespace) -> int:
    variables = ("CLAUDE_CONFIG_DIR", "BEE_STORE_DIR")
    moved = {name.lower(): full_path(v) for name in variables if (v := os.environ.get(name))}
    result = Client().call("adopt", cwd=options.here(), dry_run=arguments.dry_run, **moved)
    emit(arguments, result, lambda _: _show(result["folders"], arguments.dry_run))
    return int(any(folder["action"] == "failed" for folder in result["folders"]))


def _show(folders: list[Json], dry_run: bool) -> None:
    verbs = {
        "adopted": "Would adopt" if dry_run else "Adopted",
        "present": "Already have",
        "skipped": "Skipped",
        "failed": "Could not adopt",
    }
    for folder in folders:
        facts = (
            folder["store"] and f"store {folder['store']}",
            None if folder["records"] is None else counted(folder["records"], "record"),
            folder["project"] and f"for {folder['project']}",
        )
        details = ", ".join(filter(None, facts))
        say(f"{verbs[folder['action']]} {folder['path']}" + (f" ({details})" if details else ""))
        for note in folder["notes"]:
            (warn if folder["action"] == "failed" else say)(f"  {note}")
    if not folders:
        say("No memory of Claude Code, bee or infer was found. `memd store add` takes any folder.")
