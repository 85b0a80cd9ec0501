"""adopt."""

import os
from argparse import ArgumentParser, Namespace

from memd.api.stores import FoundFolder
from memd.cli import options
from memd.cli.output import emit, say, warn
from memd.cli.wrapping import whole
from memd.client import Client
from memd.records import infer
from memd.wording import counted


def define_adopt(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="list the folders, and add none")
    options.runs(parser, _adopt)


def _adopt(arguments: Namespace) -> int:
    result = Client().adopt(
        claude_config_dir=os.environ.get("CLAUDE_CONFIG_DIR") or None,
        bee_store_dir=os.environ.get("BEE_STORE_DIR") or None,
        infer_variables=infer.shell_variables(),
        cwd=options.here(),
        dry_run=arguments.dry_run,
    )
    emit(arguments, result, lambda _: _show(result["folders"], arguments.dry_run))
    return int(any(folder["action"] == "failed" for folder in result["folders"]))


def _show(folders: list[FoundFolder], dry_run: bool) -> None:
    verbs = {
        "adopted": "Would adopt" if dry_run else "Adopted",
        "present": "Already have",
        "skipped": "Skipped",
        "failed": "Could not adopt",
    }
    for folder in folders:
        facts = []
        if folder["store"]:
            facts.append(f"store {folder['store']}")
        if folder["records"] is not None:
            facts.append(counted(folder["records"], "record"))
        if folder["project"]:
            facts.append(f"for {whole(folder['project'])}")
        details = f" ({', '.join(facts)})" if facts else ""
        say(f"{verbs[folder['action']]} {whole(folder['path'])}{details}", hang=2)
        tell = warn if folder["action"] == "failed" else say
        for note in folder["notes"]:
            tell(f"  {note}")
    if not folders:
        warn("No memory of another tool was found. `memd store add` takes any folder.")
