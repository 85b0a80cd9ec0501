"""activity and ui."""

import sys
from argparse import ArgumentParser, Namespace

from memd.api.activity import Activity, RecordChange
from memd.cli import options
from memd.cli.output import emit, table, warn, when
from memd.client import Client


def define_activity(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", help=f"{options.ID_HELP}; without one, all records")
    parser.add_argument("--since", metavar="WHEN", help="a date, yesterday, or a span such as 7d")
    parser.add_argument("--author", metavar="NAME", help="a name, or a part of one")
    parser.add_argument("-n", "--limit", type=options.count, default=50, help="at most so many")
    options.add_scope(parser)
    options.runs(parser, _activity)


def define_ui(parser: ArgumentParser) -> None:
    parser.add_argument("--no-open", action="store_true", help="only print the address")
    options.runs(parser, _ui, json=False)


def _activity(arguments: Namespace) -> None:
    def show(result: Activity) -> None:
        changes = result["changes"]
        rows = ((when(c["time"]), _who(c), c["action"], c["id"]) for c in changes)
        table(("time", "author", "action", "id"), rows, prose=(), heading="id")
        warn(*result["notes"])
        if result["more"]:
            warn("There are older changes. See --limit.")
        elif not changes and arguments.author and result["authors"]:
            warn(f"No change matches. The authors here are: {', '.join(result['authors'])}.")
        elif not changes and arguments.id:
            warn(f"No change to {arguments.id} is known. `memd list` shows the ids.")
        elif not changes:
            warn("No change matches. --all looks at the stores of other projects too.")

    client = Client()
    result = client.activity(
        id=options.record_id(client, arguments.id) if arguments.id else None,
        since=arguments.since,
        author=arguments.author,
        limit=arguments.limit,
        **options.scope(arguments),
    )
    emit(arguments, result, show)


def _who(change: RecordChange) -> str:
    author = change["author"] or "unknown"
    if change.get("written_by") == "agent" and sys.stdout.isatty():
        return f"{author}'s agent"
    return author


def _ui(arguments: Namespace) -> None:
    from memd.ui.server import serve  # slow to import

    def announce(address: str) -> None:
        print(address, flush=True)
        warn("Whoever has this address can read and change your records. Ctrl-C ends the page.")

    Client().status()  # starts the daemon, or replaces an older one
    serve(options.here(), not arguments.no_open, announce)
