"""remember, show, list, edit, forget and watch."""

import json
import os
import re
import sys
from argparse import ArgumentParser, Namespace

from memd.api.records import Listing, Record, Written
from memd.cli import options
from memd.cli.editor import open_in_editor
from memd.cli.output import (
    at_terminal,
    clean,
    day,
    emit,
    fitted,
    one_line,
    say,
    styled,
    table,
    warn,
)
from memd.cli.wrapping import whole
from memd.client import Client
from memd.errors import AlreadyExists, InvalidInput
from memd.records.encoding import decode
from memd.wording import ago, counted, verdict_line

_HEADER = re.compile(r"\s*--- *\r?\n(?:#[^\n]*\n|\r?\n)*[\w-]+:.*?\n--- *(?:\r?\n|\Z)", re.DOTALL)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")  # as Python hands on an argument that is not UTF-8
_HEADER_OPTIONS = (
    "name",
    "description",
    "tags",
    "priority",
    "expires",
    "paths",
    "private",
    "overwrite",
    "supersedes",
)


def define_remember(parser: ArgumentParser) -> None:
    options.add_text(parser, "text", "the record's text; without any, standard input")
    parser.add_argument("--name", help="from the first words, unless given")
    parser.add_argument("-d", "--description", help="the first line, unless given")
    parser.add_argument("-t", "--tags", "--tag", action="append", help="separated by commas")
    parser.add_argument("-p", "--priority", help="1 to 5")
    parser.add_argument("--expires", metavar="DATE", help="when it leaves search results")
    parser.add_argument("--paths", action="append", metavar="GLOBS", help="it applies only there")
    parser.add_argument("--private", action="store_true", help="never sync it")
    parser.add_argument("--store", metavar="NAME", help="this project's, unless given")
    parser.add_argument("--overwrite", action="store_true", help="replace that record's text")
    parser.add_argument("--supersedes", action="append", metavar="ID", help="a record it replaces")
    parser.add_argument("--append", metavar="ID", help="add the text to this record instead")
    options.runs(parser, _remember)


def define_show(parser: ArgumentParser) -> None:
    parser.add_argument("id", help=options.ID_HELP)
    options.runs(parser, _show)


def define_list(parser: ArgumentParser) -> None:
    parser.add_argument("-n", "--limit", type=options.count, default=200, help="at most so many")
    parser.add_argument("--offset", type=options.count, default=0, help="skip so many")
    options.add_filters(parser)
    options.add_scope(parser)
    options.runs(parser, _list)


def define_edit(parser: ArgumentParser) -> None:
    parser.add_argument("id", help=options.ID_HELP)
    options.runs(parser, _edit, json=False)


def define_forget(parser: ArgumentParser) -> None:
    parser.add_argument("id", help=options.ID_HELP)
    options.runs(parser, _forget)


def define_watch(parser: ArgumentParser) -> None:
    parser.add_argument("--store", action="append", metavar="NAME", help="only this store")
    options.runs(parser, _watch)


def report_written(arguments: Namespace, entry: Written, verb: str) -> None:
    def show(entry: Written) -> None:
        id = whole(entry["id"])
        say(f"{id} waits in `memd review`." if "review" in entry else f"{verb} {id}")
        if "held" in entry:
            warn(f"It is held back from the team: {entry['held']}")
        for other in entry.get("near", ()):
            relation = "nearly repeats" if other["id"] in entry.get("similar", ()) else "is near"
            warn(f"This {relation} {whole(other['id'])}: {one_line(other['text'])}")
            warn(*other.get("doubts", ()))
        if "near" in entry:
            warn("To replace one, run the same command again with --supersedes ID.")
        warn(*entry.get("notes", ()))

    emit(arguments, entry, show)


def _remember(arguments: Namespace) -> None:
    if arguments.append and (unused := [o for o in _HEADER_OPTIONS if getattr(arguments, o)]):
        raise InvalidInput(f"--append only adds text. For --{unused[0]}, use `memd edit`.")
    text = _text_of(arguments.text)
    if not text.strip():
        raise InvalidInput("There is nothing to remember. Give a text, or pipe one in.")
    client = Client()
    if arguments.append:
        target = options.record_id(client, arguments.append)
        entry = client.append(id=target, text=text, cwd=options.here(), by_person=at_terminal())
        report_written(arguments, entry, "Added to")
    else:
        report_written(arguments, _write(client, arguments, text), "Saved")


def _text_of(words: list[str]) -> str:
    typed = " ".join(words)
    if words in ([], ["-"]):
        source = decode(sys.stdin.buffer.read())
    elif _STRAY_BYTE.search(typed):
        source = decode(os.fsencode(typed))
    else:
        return typed
    if source.damaged:
        raise InvalidInput("That holds bytes that are not text. Convert it to UTF-8 first.")
    return source.text


def _write(client: Client, arguments: Namespace, text: str) -> Written:
    replaced = [options.record_id(client, typed) for typed in arguments.supersedes or ()]

    def write(name: str | None, description: str | None) -> Written:
        return client.write(
            name=name,
            description=description,
            body=text,
            store=arguments.store,
            cwd=options.here(),
            tags=arguments.tags,
            priority=arguments.priority,
            expires=arguments.expires,
            paths=arguments.paths,
            private=arguments.private or None,
            overwrite=arguments.overwrite,
            supersedes=replaced or None,
            by_person=at_terminal(),
        )

    if _HEADER.match(text):  # a whole record, which must not get a second header
        if arguments.description:
            raise InvalidInput("The text has a header of its own. Put the description there.")
        return write(arguments.name, None)
    from memd.records import summaries  # slow, and no other command needs it

    description = arguments.description or summaries.description_of(text)
    name = arguments.name or summaries.name_from(description)
    if arguments.overwrite:  # the daemon knows whether the old description stays
        return write(name, arguments.description or None)
    if arguments.name:
        return write(name, description)
    attempt = 1
    while True:
        try:
            return write(name if attempt == 1 else f"{name}-{attempt}", description)
        except AlreadyExists:
            attempt += 1


def _show(arguments: Namespace) -> None:
    client = Client()
    emit(arguments, client.get(options.record_id(client, arguments.id)), _show_record)


def _show_record(record: Record) -> None:
    links = [link["id"] or f"{link['target']} (dead)" for link in record["links"]]
    edited, expires = record["age"], record["expires_at"]
    if sys.stdout.isatty():
        edited = ago(record["modified"])
        if expires:
            expires = f"{ago(expires)} ({expires[:10]})"
    facts = {
        "name": record["name"],
        "description": record["description"],
        "tags": ", ".join(record["tags"]),
        "priority": record["priority"],
        "edited": edited + (f" by {record['author']}" if record["author"] else ""),
        "written by": record.get("written_by"),
        "expires": expires,
        "applies to": ", ".join(map(whole, record.get("paths", ()))),
        "path": whole(record["path"]),
        "links": ", ".join(map(whole, links)),
        "backlinks": ", ".join(map(whole, record["backlinks"])),
    }
    if (use := record.get("given")) and use["last"]:
        facts["given"] = f"{counted(use['count'], 'time')}, last {day(use['last'])}"
    print(styled(one_line(record["id"]), "bold"))
    for label, value in facts.items():
        if value:
            _show_fact(label, value)
    for verdict in record.get("verdicts", ()):
        _show_fact(verdict["verdict"], verdict_line(verdict, day(verdict["time"])))
    for warning in filter(
        None, (record["staleness"], *record.get("doubts", ()), *record["problems"])
    ):
        say(one_line(warning), "yellow", hang=2)
    print(f"\n{clean(record['body']).strip(chr(10))}")


def _show_fact(label: str, value: object) -> None:
    print(fitted(f"{styled(f'{label}:', 'dim')} {one_line(value)}", hang=2))


def _list(arguments: Namespace) -> None:
    def show(listing: Listing) -> None:
        entries = listing["entries"]
        table(
            ("id", "pri", "edited", "tags", "description"),
            (
                (e["id"], e["priority"], day(e["modified"]), ", ".join(e["tags"]), e["description"])
                for e in entries
            ),
            prose=("tags", "description"),
        )
        if not listing["total"]:
            warn(_why_none(arguments))
        elif len(entries) < listing["total"]:
            warn(f"{len(entries)} of {listing['total']} shown. See --limit and --offset.")

    choice = options.filters(arguments) | options.scope(arguments)
    emit(arguments, Client().list(limit=arguments.limit, offset=arguments.offset, **choice), show)


def _why_none(arguments: Namespace) -> str:
    if arguments.tags or arguments.where:
        return "No record matches. Try it without --tags and --where."
    if arguments.author:
        return "No record matches. --author takes a whole name, as `memd activity` shows it."
    wider = "" if arguments.all or arguments.store else ", and --all lists other projects too"
    return f"There are no records here. `memd remember` saves one{wider}."


def _edit(arguments: Namespace) -> None:
    from memd.records.editing import redescribed  # slow, and no other command needs it

    client = Client()
    record = client.get(options.record_id(client, arguments.id), text=True)
    open_in_editor(record["path"])
    edited = client.get(record["id"], text=True)
    text = redescribed(record["text"].encode(), edited["text"].encode()).decode()
    if text != edited["text"] and not edited["problems"]:
        client.edit(record["id"], text, edited["revision"], by_person=at_terminal())
    if at_terminal() and record.get("written_by") == "person" and not edited["written_by"]:
        client.feedback(record["id"], "helpful", by_person=True)  # it is still a person's word
    warn(*edited["problems"])


def _forget(arguments: Namespace) -> None:
    client = Client()
    target = options.record_id(client, arguments.id)
    entry = client.delete(id=target, by_person=at_terminal())
    report_written(arguments, entry, "Moved to the trash, for `memd restore`:")


def _watch(arguments: Namespace) -> None:
    for change in Client().subscribe(arguments.store):
        lines = [f"changed\t{one_line(each)}" for each in change["changed"]]
        lines += [f"removed\t{one_line(each)}" for each in change["removed"]]
        print(json.dumps(change) if arguments.json else "\n".join(lines), flush=True)
