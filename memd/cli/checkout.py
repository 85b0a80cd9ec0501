"""check."""

from argparse import ArgumentParser, Namespace

from memd.api.checkout import Checked, Finding
from memd.cli import options
from memd.cli.output import emit, table, warn
from memd.cli.wrapping import whole
from memd.client import Client

_SECONDS = 600.0  # the first check of a long history


def define_check(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--since", metavar="REV", help="only what the change since this revision has outdated"
    )
    options.add_scope(parser)
    options.runs(parser, _check)


def detail_of(finding: Finding) -> str:
    if "to" in finding:
        return f"{whole(finding['anchor'])} has moved to {whole(finding['to'])}"
    return f"{whole(finding['anchor'])} is gone"


def _check(arguments: Namespace) -> int:
    result = Client(timeout=_SECONDS).check(since=arguments.since, **options.scope(arguments))
    emit(arguments, result, _show_findings)
    return 1 if result["findings"] else 0


def _show_findings(result: Checked) -> None:
    table(("record", "finding"), ((each["id"], detail_of(each)) for each in result["findings"]))
    if not result["findings"]:
        warn("No record names a path or symbol that has gone.")
    warn(*result.get("notes", ()))
