"""share, sync, conflicts, resolve and history."""

import os
import shlex
import sys
from argparse import ArgumentParser, Namespace

from memd.cli import options
from memd.cli.output import at_terminal, clean, confirm, counted, emit, say, styled, table, warn
from memd.cli.sync_notes import sync_notes
from memd.client import Client
from memd.errors import InvalidInput, NotFound
from memd.paths import absolute
from memd.protocol import Conflicts, Json, SyncResult, SyncState

_ID_HELP = "a record's id, or its name"


def define_share(parser: ArgumentParser) -> None:
    parser.add_argument("--store", metavar="NAME", help="this project's store, unless given")
    parser.add_argument("--remote", metavar="URL", help="this project's origin, unless given")
    parser.add_argument("--branch", help="`memd` on the origin and `main` elsewhere, unless given")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask first")
    options.runs(parser, _share)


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
    parser.add_argument("id", help=_ID_HELP)
    parser.add_argument("-p", "--diff", action="store_true", help="show each change")
    parser.add_argument("-n", "--limit", type=options.count, help="50, unless given")
    options.runs(parser, _history)


def _share(arguments: Namespace) -> int:
    client, remote = Client(), arguments.remote
    if remote and (remote.startswith((".", "~")) or os.path.exists(remote)):
        remote = str(absolute(remote))
    choice = {"store": arguments.store, "remote": remote, "branch": arguments.branch}
    plan = client.call("share.plan", cwd=options.here(), **choice)
    kept = "private" if plan["share_personal"] else "private or personal"
    notice = (
        f"Store:   {plan['store']} ({plan['path']})\n"
        f"Remote:  {plan['remote']}, branch {plan['branch']} (from {plan['chosen_by']})\n"
        f"Readers: {plan['readers']}\n"
        f"Shared:  {counted(plan['records'], 'record')} now, and all later ones"
        f"{', personal ones too' if plan['share_personal'] else ''}\n"
        f"Kept:    {counted(plan['kept'], f'{kept} record')}, and any that holds a credential"
    )
    print(clean(notice), file=sys.stderr if arguments.json else sys.stdout, flush=True)
    if not arguments.yes and not confirm("Share it?"):
        warn("Nothing was shared.")
        return 1

    def show(shared: Json) -> None:
        _show_state(shared["store"], shared["sync"])
        if not shared["sync"]["error"]:
            say(f"It has {counted(shared['records'], 'shared record')}, and now syncs by itself.")

    shared = client.call("share", cwd=options.here(), **choice)
    emit(arguments, shared, show)
    return 1 if shared["sync"]["error"] else 0


def _sync(arguments: Namespace) -> int:
    def show(result: SyncResult) -> None:
        synced = [
            s for s in result["stores"] if s["sync"]["state"] != "local" or "warnings" in s["sync"]
        ]
        for store in synced:
            _show_state(store["name"], store["sync"])
        if not synced:
            say("There is nothing to sync. `memd share` sets that up.")

    client = Client()
    allowed = [
        typed if typed.endswith(".md") else options.record_id(client, typed)
        for typed in arguments.allow or ()
    ]
    result = client.call(
        "sync", store=arguments.store, deletions=arguments.deletions, allow=allowed
    )
    emit(arguments, result, show)
    return 1 if any(store["sync"]["error"] for store in result["stores"]) else 0


def _show_state(name: str, state: SyncState) -> None:
    style = {"synced": "green", "error": "red"}.get(state["state"], "yellow")
    unpushed = f", {counted(state['unpushed'], 'file')} not pushed" if state["unpushed"] else ""
    print(f"{clean(name)}: {styled(state['state'], style)}{unpushed}", flush=True)
    for note in sync_notes(state):
        warn(note)


def _conflicts(arguments: Namespace) -> None:
    client = Client()

    def show(result: Conflicts) -> None:
        for conflict in result["conflicts"]:
            _show_diff(client.call("conflicts.diff", id=conflict["copy"])["diff"])
            say(f"Settle it with: memd resolve {shlex.quote(conflict['copy'])}\n")
        if not result["conflicts"]:
            say("There are no conflicts.")

    emit(arguments, client.conflicts(arguments.store), show)


def _resolve(arguments: Namespace) -> None:
    client = Client()
    target, keep = options.record_id(client, arguments.id), arguments.keep
    if keep is None:
        difference = client.call("conflicts.diff", id=target)["diff"]
        if not at_terminal():
            raise InvalidInput("Say which version stays: --keep current or --keep copy.")
        _show_diff(difference)
        if confirm("Keep the current version (-)?"):
            keep = "current"
        elif confirm("Keep the copy (+)?"):
            keep = "copy"
        else:
            raise InvalidInput("Both stay. To combine them, edit the record and keep that.")

    def show(result: Json) -> None:
        if "review" in result:
            say(f"The change to {result['id']} waits in `memd review`.")
        else:
            say(f"Resolved {result['id']}. The other version is in the trash.")

    emit(arguments, client.call("resolve", id=target, keep=keep, by_person=at_terminal()), show)


def _history(arguments: Namespace) -> None:
    def show(result: Json) -> None:
        columns = ("rev", "time", "author", "action", "file")
        if not result["versions"]:
            warn(f"{result['id']} has not been synced yet.")
        elif not arguments.diff:
            table(columns, ([version[key] for key in columns] for version in result["versions"]))
        for version in result["versions"] if arguments.diff else ():
            print(styled("  ".join(version[key] for key in columns), "bold"))
            _show_diff(version["diff"])

    client = Client()
    target = _present_or_deleted(client, arguments.id)
    result = client.call("history", id=target, limit=arguments.limit, diff=arguments.diff)
    emit(arguments, result, show)


def _present_or_deleted(client: Client, typed: str) -> str:
    try:
        return options.record_id(client, typed)
    except NotFound:
        trashed = client.call("trash", cwd=options.here())["entries"]
        ids: set[str] = {each["id"] for each in trashed if each["id"].partition(":")[2] == typed}
        if len(ids) != 1:
            raise
        return ids.pop()


def _show_diff(diff: str) -> None:
    for line in diff.splitlines():
        style = {"+": "green", "-": "red", "@": "cyan"}.get(line[:1])
        print(styled(line, style) if style else clean(line))
