"""conversations list, show, resume and save."""

import textwrap
from argparse import ArgumentParser, Namespace

from memd.api.conversations import ConversationListing, LoggedConversation
from memd.cli import options
from memd.cli.output import (
    at_terminal,
    emit,
    fitted,
    one_line,
    say,
    styled,
    table,
    verbatim,
    warn,
    when,
)
from memd.cli.records import report_written
from memd.cli.wrapping import whole
from memd.client import Client

_LABELS = {"prompt": "user", "reply": "agent", "tool_succeeded": "ok", "tool_failed": "failed"}


def define_conversations(parser: ArgumentParser) -> None:
    action = options.actions_of(parser)
    listing = action("list", _list, "List this project's conversations, newest first", "--all")
    listing.add_argument("--all", action="store_true", help="those of other projects too")
    listing.add_argument("-n", "--limit", type=options.count, default=20, help="at most so many")
    show = action("show", _show, "Print all that is logged of one", "3f9a")
    resume = action(
        "resume", _resume, "Print a digest from which an agent can pick the work up", "3f9a"
    )
    save = action("save", _save, "Save a digest as a record, to share it", "3f9a --name retries")
    for each in (show, resume, save):
        each.add_argument("id", nargs="?", help="or its start; without one, the latest here")
    save.add_argument("--name", help="from the date and the first request, unless given")
    save.add_argument("--store", metavar="NAME", help="this project's, unless given")
    save.add_argument("--overwrite", action="store_true", help="replace the record of that name")


def _list(arguments: Namespace) -> None:
    def show(result: ConversationListing) -> None:
        found = result["conversations"]
        rows = ((c["id"], when(c["updated"]), c["agent"], c["turns"], c["title"]) for c in found)
        table(("id", "updated", "agent", "turns", "title"), rows)
        if not result["total"]:
            warn("No conversation is logged here. See --all, and `memd connect`.")
        elif len(found) < result["total"]:
            warn(f"{len(found)} of {result['total']} shown. See --limit.")

    listing = Client().conversations_list(
        all=arguments.all, limit=arguments.limit, cwd=options.here()
    )
    emit(arguments, listing, show)


def _show(arguments: Namespace) -> None:
    def show(conversation: LoggedConversation) -> None:
        about = conversation["id"], conversation["agent"], conversation["cwd"]
        say(" ".join(whole(one_line(each)) for each in about if each), "bold", hang=2)
        for event in conversation["events"]:
            subject = one_line(event["command"] or f"{event['tool']} {event['file'] or ''}")
            label = styled(f"{when(event['time'])} {_LABELS[event['kind']]}", "dim")
            print(fitted(f"{label} {whole(subject)}", hang=2))
            if event["text"]:
                verbatim(textwrap.indent(event["text"], "    "))
            for given in event.get("given", ()):
                say(f"    given ({given['why']}): {whole(one_line(given['id']))}", "cyan", hang=6)

    emit(arguments, Client().conversations_show(id=arguments.id, cwd=options.here()), show)


def _resume(arguments: Namespace) -> None:
    result = Client().conversations_resume(id=arguments.id, cwd=options.here())
    emit(arguments, result, lambda result: verbatim(result["digest"].rstrip()))


def _save(arguments: Namespace) -> None:
    entry = Client().conversations_save(
        id=arguments.id,
        name=arguments.name,
        store=arguments.store,
        overwrite=arguments.overwrite,
        cwd=options.here(),
        by_person=at_terminal(),
    )
    report_written(arguments, entry, "Saved")
