"""sync, conflicts, resolve and history."""

import shlex
from argparse import ArgumentParser, Namespace

from memd.api.sync import Conflicts, History, Resolved, SyncResult, SyncState
from memd.cli import options
from memd.cli.output import (
    at_terminal,
    clean,
    confirm,
    emit,
    fitted,
    say,
    show_diff,
    styled,
    table,
    warn,
    when,
)
from memd.cli.wrapping import whole
from memd.client import Client
from memd.errors import InvalidInput, NotFound
from memd.wording import counted, sync_notes


def define_sync(parser: ArgumentParser) -> None:
    parser.add_argument("--store", metavar="NAME", help="only this store")
    decision = parser.add_mutually_exclusive_group()
    for flag, choice, help in (
        ("--accept-deletions", "accept", "let a held deletion or a rewind take effect"),
        ("--restore-deleted", "restore", "bring the held files back, for the whole team"),
    ):
        decision.add_argument(flag, dest="deletions", action="store_const", const=choice, help=help)
    parser.add_argument(
        "--allow", action="append", metavar="ID", help="share a record that seems to hold a secret"
    )
    options.runs(parser, _sync)


def define_conflicts(parser: ArgumentParser) -> None:
    parser.add_argument("--store", metavar="NAME", help="only this store")
    options.runs(parser, _conflicts)


def define_resolve(parser: ArgumentParser) -> None:
    parser.add_argument("id", help="of the record, or of its conflict copy")
    parser.add_argument(
        "--keep",
        choices=("current", "copy"),
        help="the record as it is now, with any edit of yours, or the copy; asked unless given",
    )
    options.runs(parser, _resolve)


def define_history(parser: ArgumentParser) -> None:
    parser.add_argument("id", help=options.ID_HELP)
    parser.add_argument("-p", "--diff", action="store_true", help="show each change")
    parser.add_argument("-n", "--limit", type=options.count, help="50, unless given")
    options.runs(parser, _history)


def _sync(arguments: Namespace) -> int:
    def show(result: SyncResult) -> None:
        synced = [
            s for s in result["stores"] if s["sync"]["state"] != "local" or "warnings" in s["sync"]
        ]
        for store in synced:
            show_state(store["name"], store["sync"])
        if not synced:
            warn("There is nothing to sync. `memd share` sets that up.")

    client = Client()
    allowed = [
        typed if typed.endswith(".md") else options.record_id(client, typed)
        for typed in arguments.allow or ()
    ]
    result = client.sync(store=arguments.store, deletions=arguments.deletions, allow=allowed)
    emit(arguments, result, show)
    return 1 if any(store["sync"]["error"] for store in result["stores"]) else 0


def show_state(name: str, state: SyncState, *facts: str) -> None:
    style = {"synced": "green", "error": "red"}.get(state["state"], "yellow")
    parts = [styled(state["state"], style), *facts]
    if state["unpushed"]:
        parts.append(f"{counted(state['unpushed'], 'file')} not pushed")
    print(fitted(f"{clean(name)}: {', '.join(parts)}", hang=2), flush=True)
    warn(*sync_notes(state))


def _conflicts(arguments: Namespace) -> None:
    client = Client()

    def show(result: Conflicts) -> None:
        for conflict in result["conflicts"]:
            show_diff(client.conflicts_diff(id=conflict["copy"])["diff"])
            command = whole(f"memd resolve {shlex.quote(conflict['copy'])}")
            say(f"Settle it with: {command}\n")
        if not result["conflicts"]:
            warn("There are no conflicts.")

    emit(arguments, client.conflicts(arguments.store), show)


def _resolve(arguments: Namespace) -> None:
    client = Client()
    target, keep = options.record_id(client, arguments.id), arguments.keep
    if keep is None:
        difference = client.conflicts_diff(id=target)["diff"]
        if not at_terminal():
            raise InvalidInput("Say which version stays: --keep current or --keep copy.")
        show_diff(difference)
        if confirm("Keep the current version (-)?"):
            keep = "current"
        elif confirm("Keep the copy (+)?"):
            keep = "copy"
        else:
            raise InvalidInput("Both stay. To combine them, edit the record and keep that.")

    def show(result: Resolved) -> None:
        if "review" in result:
            say(f"The change to {whole(result['id'])} waits in `memd review`.")
        else:
            say(f"Resolved {whole(result['id'])}. The other version is in the trash.")

    emit(arguments, client.resolve(id=target, keep=keep, by_person=at_terminal()), show)


def _history(arguments: Namespace) -> None:
    def show(result: History) -> None:
        versions = result["versions"]
        rows = [(v["rev"], when(v["time"]), v["author"], v["action"], v["file"]) for v in versions]
        if not versions:
            warn(f"{whole(result['id'])} has not been synced yet.")
        elif arguments.diff:
            for row, version in zip(rows, versions, strict=True):
                say("  ".join(map(whole, row)), "bold", hang=2)
                show_diff(version["diff"])
        else:
            table(("rev", "time", "author", "action", "file"), rows, prose=())

    client = Client()
    target = _present_or_deleted(client, arguments.id)
    result = client.history(id=target, limit=arguments.limit, diff=arguments.diff)
    emit(arguments, result, show)


def _present_or_deleted(client: Client, typed: str) -> str:
    try:
        return options.record_id(client, typed)
    except NotFound:
        trashed = client.trash(cwd=options.here())["entries"]
        ids = {each["id"] for each in trashed if each["file"].removesuffix(".md") == typed}
        if len(ids) != 1:
            raise
        return ids.pop()
