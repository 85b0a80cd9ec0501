"""search and context."""

from argparse import ArgumentParser, Namespace
from typing import get_args

from memd.api.search import Mode, SearchResult
from memd.cli import options
from memd.cli.output import at_terminal, emit, one_line, say, styled, warn
from memd.client import Client


def define_search(parser: ArgumentParser) -> None:
    options.add_text(parser, "query", "any text", required=True)
    parser.add_argument("-n", "--limit", type=options.count, default=5, help="at most so many")
    parser.add_argument("--mode", choices=get_args(Mode), help="hybrid unless given")
    parser.add_argument("--hint-tags", action="append", metavar="TAGS", help="favour these tags")
    parser.add_argument("--exclude", action="append", metavar="ID", help="leave this record out")
    parser.add_argument(
        "--include-expired", action="store_true", help="expired and superseded records too"
    )
    options.add_filters(parser)
    options.add_scope(parser)
    options.runs(parser, _search)


def define_context(parser: ArgumentParser) -> None:
    options.add_text(parser, "query", "a prompt; without one, the standing guidance")
    parser.add_argument("--budget", type=options.count, default=2000, help="in characters")
    parser.add_argument("--exclude", action="append", metavar="ID", help="leave this record out")
    options.add_scope(parser)
    options.runs(parser, _context)


def _search(arguments: Namespace) -> None:
    result = Client(timeout=options.QUERY_SECONDS).search(
        " ".join(arguments.query),
        limit=arguments.limit,
        mode=arguments.mode,
        hint_tags=arguments.hint_tags,
        exclude=arguments.exclude,
        include_expired=arguments.include_expired,
        **options.filters(arguments),
        **options.scope(arguments),
    )
    emit(arguments, result, _show_hits)


def _show_hits(result: SearchResult) -> None:
    for hit in result["hits"]:
        place = styled(one_line(f"{hit['path']}:{hit['line']}"), "dim")
        weak = [styled("(weak)", "yellow")] if hit.get("weak") else []
        print(styled(one_line(hit["id"]), "bold"), place, *weak, sep="  ")
        repeated = hit["snippet"].startswith(hit["description"].rstrip("…"))
        for line in filter(None, ("" if repeated else hit["description"], hit["snippet"])):
            print(f"    {one_line(line)}")
        for warning in filter(None, (hit["staleness"], *hit.get("doubts", ()))):
            print("   ", styled(one_line(warning), "yellow"))
    if not result["hits"] and at_terminal():
        warn("Nothing found.")
    warn(*result.get("notes", ()))


def _context(arguments: Namespace) -> None:
    result = Client(timeout=options.QUERY_SECONDS).context(
        " ".join(arguments.query),
        budget=arguments.budget,
        exclude=arguments.exclude,
        **options.scope(arguments),
    )
    if result["text"] or arguments.json:
        emit(arguments, result, lambda _: say(result["text"]))
