"""export and import."""

import os
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from memd.api.transfer import TransferPart, TransferReport
from memd.cli import options
from memd.cli.output import emit, one_line, say, warn
from memd.cli.wrapping import whole
from memd.client import Client
from memd.errors import InvalidInput
from memd.paths import absolute


def define_export(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", help="the archive; memd-DATE.tar.gz, unless given")
    parser.add_argument("--overwrite", action="store_true", help="replace a file of that name")
    options.runs(parser, _export)


def define_import(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", help="the archive; with --from, a folder of that tool")
    parser.add_argument("--from", dest="tool", choices=("boring",), help="convert this tool's data")
    parser.add_argument(
        "--place",
        action="append",
        type=_placement,
        default=[],
        metavar="STORE=FOLDER",
        help="where a store of the archive goes; for a project's store, its checkout",
    )
    parser.add_argument("--dry-run", action="store_true", help="report, and change nothing")
    options.runs(parser, _import)


def _export(arguments: Namespace) -> None:
    path = absolute(arguments.path or options.here())
    if path.is_dir() or (arguments.path or "").endswith("/"):
        path /= time.strftime("memd-%Y-%m-%d.tar.gz")

    def show(report: TransferReport) -> None:
        for part in report["parts"]:
            say(one_line(f"{_title(part)}: {part['added']} exported"))
        _print_remarks(report)
        say(f"Wrote {whole(path)}. It holds your private records too, and is not encrypted.")

    emit(arguments, Client().export(path=path, overwrite=arguments.overwrite), show)


def _import(arguments: Namespace) -> None:
    if arguments.tool:
        if arguments.place:
            raise InvalidInput("--place is for archives from `memd export`. Leave it out.")
        brain = os.environ.get("BORING_BRAIN_PATH") or None
        report = Client().import_boring(
            path=arguments.path or None, brain=brain, dry_run=arguments.dry_run, cwd=options.here()
        )
    else:
        if not arguments.path:
            arguments.misuse("name an archive from `memd export`, or pass --from boring")
        report = Client().import_(
            arguments.path, place=dict(arguments.place), dry_run=arguments.dry_run
        )

    def show(report: TransferReport) -> None:
        for part in report["parts"]:
            counts = {"already here": part["present"], "different": part["differing"]}
            rest = "".join(f", {count} {what}" for what, count in counts.items() if count)
            say(one_line(f"{_title(part)}: {part['added']} added{rest}"))
        if not report["parts"] and not report["settings"]:
            warn("There is nothing to import.")
        for setting in report["settings"]:
            say(f"config: {one_line(setting)}")
        _print_remarks(report)
        if arguments.dry_run:
            say("This was a dry run: nothing was changed.")

    emit(arguments, report, show)


def _placement(text: str) -> tuple[str, str]:
    store, _, folder = text.partition("=")
    if not (store and folder):
        raise ArgumentTypeError(f"write {text!r} as STORE=FOLDER")
    return store, str(absolute(folder))


def _title(part: TransferPart) -> str:
    return f"{part['name']} ({whole(part['path'])})" if part["path"] else part["name"]


def _print_remarks(report: TransferReport) -> None:
    for skipped in report["skipped"]:
        say(f"Skipped {one_line(skipped)}")
    warn(*map(one_line, report["notes"]))
