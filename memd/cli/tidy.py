"""tidy."""

import sys
from argparse import ArgumentParser, Namespace

from memd.api.records import Findings
from memd.cli import options
from memd.cli.checkout import detail_of
from memd.cli.output import day, emit, table, warn
from memd.cli.wrapping import whole
from memd.client import Client
from memd.wording import verdict_line


def define_tidy(parser: ArgumentParser) -> None:
    options.add_scope(parser)
    options.runs(parser, _tidy)


def _tidy(arguments: Namespace) -> None:
    emit(arguments, Client().tidy(**options.scope(arguments)), _show_findings)


def _show_findings(report: Findings) -> None:
    rows = [
        *(
            ("duplicate", one, f"nearly repeats {whole(other)}")
            for one, other in report["duplicates"]
        ),
        *(("expired", row["id"], _expired(row["expires_at"])) for row in report["expired"]),
        *(("dead link", row["id"], f"to {whole(row['target'])}") for row in report["dead_links"]),
        *(("conflict", row["id"], f"with {whole(row['copy'])}") for row in report["conflicts"]),
        *(("outdated", row["id"], detail_of(row)) for row in report.get("outdated", ())),
        *(("wrong", v["id"], verdict_line(v, day(v["time"]))) for v in report.get("wrong", ())),
        *(
            ("same name", one, f"as {whole(other)} on macOS")
            for one, *others in report.get("twins", ())
            for other in others
        ),
    ]
    table(("finding", "record", "detail"), rows, heading="record")
    if not rows:
        warn("Nothing to tidy.")


def _expired(time: str) -> str:
    return day(time) if sys.stdout.isatty() else f"since {day(time)}"
