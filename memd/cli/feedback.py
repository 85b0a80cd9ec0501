"""feedback."""

from argparse import ArgumentParser, Namespace

from memd.cli import options
from memd.cli.output import at_terminal
from memd.cli.records import report_written
from memd.client import Client

_VERBS = {
    "helpful": "Marked as helpful:",
    "wrong": "Marked as wrong, until someone edits it or clears the mark:",
    "clear": "Not marked as wrong:",
}


def define_feedback(parser: ArgumentParser) -> None:
    parser.add_argument("id", help=options.ID_HELP)
    parser.add_argument("verdict", choices=_VERBS, help="`clear` takes back all marks as wrong")
    parser.add_argument("reason", nargs="*", help="why; teammates and their agents read it")
    parser.add_argument("--why", metavar="REASON", help="the same, as an option")
    options.runs(parser, _feedback)


def _feedback(arguments: Namespace) -> None:
    client = Client()
    why = " ".join(filter(None, (*arguments.reason, arguments.why)))
    target = options.record_id(client, arguments.id)
    entry = client.feedback(target, arguments.verdict, why or None, by_person=at_terminal())
    report_written(arguments, entry, _VERBS[arguments.verdict])
