"""search and context."""

from argparse import ArgumentParser, Namespace

from memd.cli import options
from memd.cli.output import emit, fitted, one_line, say, styled, verbatim, warn
from memd.cli.wrapping import whole
from memd.client import Client

TYPE_CHECKING = False  # typing and the declarations would add a sixth to a search's time
if TYPE_CHECKING:
    from memd.api.search import SearchResult

MODES = ("hybrid", "keyword", "semantic", "structural")


def define_search(parser: ArgumentParser) -> None:
    options.add_text(parser, "query", "any text", required=True)
    parser.add_argument("-n", "--limit", type=options.count, default=5, help="at most so many")
    help = f"{', '.join(MODES)}; hybrid unless given"
    parser.add_argument("--mode", choices=MODES, metavar="MODE", help=help)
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


def _show_hits(result: "SearchResult") -> None:
    for hit in result["hits"]:
        place = styled(whole(one_line(f"{hit['path']}:{hit['line']}")), "dim")
        weak = [styled("(weak)", "yellow")] if hit.get("weak") else []
        print(fitted("  ".join([styled(whole(one_line(hit["id"])), "bold"), place, *weak]), hang=4))
        repeated = hit["snippet"].startswith(hit["description"].rstrip("…"))
        for line in filter(None, ("" if repeated else hit["description"], hit["snippet"])):
            say(f"    {one_line(line)}", hang=2)
        for warning in filter(None, (hit["staleness"], *hit.get("doubts", ()))):
            say(f"    {one_line(warning)}", "yellow", hang=2)
    if not result["hits"]:
        warn("Nothing found. Try other words, or see what there is with `memd list`.")
    warn(*result.get("notes", ()))


def _context(arguments: Namespace) -> None:
    result = Client(timeout=options.QUERY_SECONDS).context(
        " ".join(arguments.query),
        budget=arguments.budget,
        exclude=arguments.exclude,
        **options.scope(arguments),
    )

    def show(_: object) -> None:
        if result["text"]:
            verbatim(result["text"])
        elif arguments.query:
            warn("Nothing found for that prompt. `memd search` finds looser matches.")
        else:
            warn("No standing guidance was found. See what there is with `memd list`.")

    emit(arguments, result, show)
