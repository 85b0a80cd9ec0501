"""restore: from the trash, from history, or all that one change did."""

from argparse import ArgumentParser, Namespace

from memd.api.records import TrashListing, Written
from memd.api.sync import Undone
from memd.cli import options
from memd.cli.output import at_terminal, emit, table, warn, when
from memd.cli.records import report_written
from memd.cli.wrapping import whole
from memd.client import Client
from memd.errors import InvalidInput, MemdError


def define_restore(parser: ArgumentParser) -> None:
    parser.add_argument(
        "ids", nargs="*", metavar="id", help=f"{options.ID_HELP}; without any, list the trash"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--at", metavar="REV", help="a revision from `memd history`")
    source.add_argument("--undo", metavar="REV", help="take back all that this revision changed")
    options.add_scope(parser)
    options.runs(parser, _restore)


def _restore(arguments: Namespace) -> int:
    client = Client()
    if arguments.undo is not None:
        return _undo(client, arguments)
    if len(arguments.ids) > 1:
        return _restore_several(client, arguments)
    if arguments.ids:
        report_written(arguments, _restore_one(client, arguments, arguments.ids[0]), "Restored")
    elif arguments.at:
        raise InvalidInput("--at needs the id of a record. For a whole change, see --undo.")
    else:
        emit(arguments, client.trash(**options.scope(arguments)), _show_trash)
    return 0


def _restore_one(client: Client, arguments: Namespace, target: str) -> Written:
    if not options.is_id(target):
        trashed = client.trash(**options.scope(arguments))["entries"]
        ending = f"/{target.removesuffix('.md')}"
        named = [e["id"] for e in trashed if f"/{e['file']}".removesuffix(".md").endswith(ending)]
        if len(named) > 1:
            raise InvalidInput(f"{target!r} could be {' or '.join(named[:10])}. Give the id.")
        target = named[0] if named else options.record_id(client, target)
    if arguments.at:
        return client.history_restore(id=target, at=arguments.at, by_person=at_terminal())
    return client.restore(id=target, by_person=at_terminal())


def _restore_several(client: Client, arguments: Namespace) -> int:
    result: Undone = {"restored": [], "removed": [], "failed": []}
    for typed in dict.fromkeys(arguments.ids):
        try:
            result["restored"].append(_restore_one(client, arguments, typed))
        except MemdError as error:
            result["failed"].append({"id": typed, "error": str(error)})
    return _report(arguments, result)


def _undo(client: Client, arguments: Namespace) -> int:
    if arguments.ids:
        raise InvalidInput("--undo takes back a whole change. For single records, see --at.")
    scope = options.scope(arguments)
    return _report(arguments, client.history_undo(arguments.undo, by_person=at_terminal(), **scope))


def _report(arguments: Namespace, result: Undone) -> int:
    def show(result: Undone) -> None:
        for entry in result["restored"]:
            report_written(arguments, entry, "Restored")
        for entry in result["removed"]:
            report_written(arguments, entry, "Moved to the trash:")
        warn(*(f"{whole(failure['id'])}: {failure['error']}" for failure in result["failed"]))
        if not any(result.values()):
            warn("Nothing of that change is left to take back.")

    emit(arguments, result, show)
    return 1 if result["failed"] else 0


def _show_trash(trash: TrashListing) -> None:
    rows = [(e["id"], e["reason"], when(e["time"])) for e in trash["entries"]]
    table(("id", "why", "when"), rows, prose=())
    if not rows:
        warn("The trash holds nothing from here. `memd history ID` lists a record's versions.")
