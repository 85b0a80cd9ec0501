"""share and unshare."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from memd.api.sync import OtherStore, Shared, SharePlan, Unshared
from memd.cli import options
from memd.cli.output import confirm, emit, fitted, one_line, say, warn
from memd.cli.sync import show_state
from memd.cli.wrapping import whole
from memd.client import Client
from memd.wording import counted

_MARGIN = 9


def define_share(parser: ArgumentParser) -> None:
    parser.add_argument("--store", metavar="NAME", help="only this store")
    parser.add_argument(
        "--remote", metavar="URL", help="an address or a git remote's name; origin, unless given"
    )
    parser.add_argument("--branch", help="`memd` on the origin and `main` elsewhere, unless given")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask first")
    options.runs(parser, _share)


def define_unshare(parser: ArgumentParser) -> None:
    parser.add_argument("--store", metavar="NAME", help="this project's store, unless given")
    options.runs(parser, _unshare)


def _share(arguments: Namespace) -> int:
    client, remote = Client(), arguments.remote
    if remote not in ("origin", "upstream"):  # also where a folder has that name
        remote = options.remote(remote)
    choice = {"store": arguments.store, "remote": remote, "branch": arguments.branch}
    plan = client.share_plan(cwd=options.here(), **choice)
    notice = "\n".join(f"{label:{_MARGIN}}{one_line(text)}" for label, text in _lines_of(plan))
    stream = sys.stderr if arguments.json else sys.stdout
    print(fitted(notice, _MARGIN, stream), file=stream, flush=True)
    question = "Join all of it?" if plan.get("others") else "Share it?"
    if not arguments.yes and not confirm(question):
        warn("Nothing was shared.")
        return 1
    shared = client.share(cwd=options.here(), fingerprint=plan.get("fingerprint"), **choice)
    emit(arguments, shared, _show_shared)
    states = [shared["sync"], *(other["sync"] for other in shared.get("others", ()))]
    return 1 if any(state["error"] for state in states) else 0


def _lines_of(plan: SharePlan) -> Iterator[tuple[str, str]]:
    if plan["remote"]:
        personal = ", personal ones too" if plan["share_personal"] else ""
        kept = "private record" if personal else "private or personal record"
        yield "Store:", f"{plan['store']} ({whole(plan['path'])})"
        remote = whole(plan["remote"])
        yield "Remote:", f"{remote}, branch {plan['branch']} (from {plan['chosen_by']})"
        yield "Readers:", plan["readers"]
        yield "Shared:", f"{counted(plan['records'], 'record')} now, and all later ones{personal}"
        yield "Kept:", f"{counted(plan['kept'], kept)}, and any that holds a credential"
    for other in plan.get("others", ()):
        yield "Joined:" if other["joined"] else "Also:", _other(other)
    for note in plan.get("notes", ()):
        yield "Note:", note


def _other(other: OtherStore) -> str:
    if other["remote"] is None:
        folder = whole(other["path"])
        return f"{other['store']}, the folder {folder}. It is indexed in place, not synced."
    own = f"its {counted(other['records'], 'record')} and " if other["records"] else ""
    return (
        f"{other['store']}, from {whole(other['remote'])}, branch {other['branch']}. "
        f"Your agents read it here, and its readers get {own}whatever you save with "
        f"--store {other['store']}."
    )


def _show_shared(shared: Shared) -> None:
    if shared["remote"]:
        show_state(shared["store"], shared["sync"])
        if not shared["sync"]["error"]:
            say(f"It has {counted(shared['records'], 'shared record')}, and now syncs by itself.")
    for other in shared.get("others", ()):
        if other["remote"]:
            show_state(other["store"], other["sync"], counted(other["records"], "record"))
        else:
            say(f"{other['store']}: indexed, {counted(other['records'], 'record')}")


def _unshare(arguments: Namespace) -> None:
    def show(left: Unshared) -> None:
        again = ["--store", left["store"], "--remote", left["remote"], "--branch", left["branch"]]
        say(f"{left['store']} no longer syncs. Its records stay in {whole(left['path'])}.")
        command = whole(f"memd share {shlex.join(again)}")
        say(f"What the team has stays there. To join again: {command}")
        if left["unpushed"]:
            warn(f"{counted(left['unpushed'], 'edited file')} had not gone out, and will not.")
        if left["still_shared"]:
            say(f"Still shared here: {', '.join(left['still_shared'])}. See --store.")
        if left["takes_over"]:
            warn(f"New records from here now go to {left['takes_over']}, and so to its remote.")

    emit(arguments, Client().unshare(store=arguments.store, cwd=options.here()), show)
