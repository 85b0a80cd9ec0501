"""ingest: a web page or a document becomes a record."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from memd.cli import options
from memd.cli.output import at_terminal, warn
from memd.cli.records import report_written
from memd.client import Client
from memd.transfer.converting import converted
from memd.transfer.fetching import document_at


def define_ingest(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="FILE|URL", help="HTML, markdown or plain text")
    parser.add_argument("--name", help="of a new record; from the source, unless given")
    parser.add_argument("--store", metavar="NAME", help="this project's, unless given")
    parser.add_argument(
        "--timeout", type=_seconds, default=30, metavar="SECONDS", help="for the whole fetch"
    )
    options.runs(parser, _ingest)


def _ingest(arguments: Namespace) -> None:
    document = document_at(arguments.source, arguments.timeout)
    title, body = converted(document)
    entry = Client().ingest(
        source=document.source,
        title=title,
        body=body,
        name=arguments.name,
        store=arguments.store,
        cwd=options.here(),
        by_person=at_terminal(),
    )
    report_written(arguments, entry, "Updated" if entry["updated"] else "Saved")
    if "\ufffd" in body:
        warn("Some characters were unreadable: the document is not in the charset it declares.")


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or not float(text):
        raise ArgumentTypeError(f"{text!r} is not a number of seconds")
    return float(text)
