"""tidy."""

from argparse import ArgumentParser, Namespace

from memd.api.records import Findings
from memd.cli import options
from memd.cli.checkout import detail_of
from memd.cli.output import emit, say, table
from memd.client import Client
from memd.wording import verdict_line


def define_tidy(parser: ArgumentParser) -> None:
    options.add_scope(parser)
    options.runs(parser, _tidy)


def _tidy(arguments: Namespace) -> None:
    emit(arguments, Client().tidy(**options.scope(arguments)), _show_findings)


def _show_findings(report: Findings) -> None:
    rows = [
        *(("duplicate", one, f"nearly repeats {other}") for one, other in report["duplicates"]),
        *(("expired", row["id"], f"since {row['expires_at'][:10]}") for row in report["expired"]),
        *(("dead link", row["id"], f"to {row['target']}") for row in report["dead_links"]),
        *(("conflict", row["id"], f"with {row['copy']}") for row in report["conflicts"]),
        *(("outdated", row["id"], detail_of(row)) for row in report.get("outdated", ())),
        *(("wrong", row["id"], verdict_line(row)) for row in report.get("wrong", ())),
    ]
    table(("finding", "record", "detail"), rows)
    if not rows:
        say("Nothing to tidy.")
