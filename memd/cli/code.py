"""code index, code search and code reload."""

import os
import textwrap
from argparse import ArgumentParser, Namespace

from memd.api.code import CodeHit, CodeResult, CodeRootStatus
from memd.cli import options
from memd.cli.output import clean, emit, fitted, one_line, say, styled, verbatim, warn
from memd.cli.wrapping import whole
from memd.client import Client
from memd.wording import counted

_ROOT_HELP = "the project around the working folder, unless given"
_PREVIEW_LINES = 6
_PREVIEW_WIDTH = 160


def define_code(parser: ArgumentParser) -> None:
    action = options.actions_of(parser)
    index = action("index", _index, "Index a folder, and keep it current", "~/src/shop")
    index.add_argument("root", nargs="?", metavar="DIR", help=_ROOT_HELP)

    search = action("search", _search, "Find code", "'where are retries handled' --expand")
    search.add_argument("query", nargs="+", help="a question, some words or a symbol")
    search.add_argument("-n", "--limit", type=options.count, default=10, help="at most so many")
    search.add_argument("--expand", action="store_true", help="add files related by imports")
    search.add_argument("--root", metavar="DIR", help=_ROOT_HELP)

    reload = action("reload", _reload, "Look for changes now", "--force")
    reload.add_argument("root", nargs="?", metavar="DIR", help=_ROOT_HELP)
    reload.add_argument("--force", action="store_true", help="build the index again")


def _index(arguments: Namespace) -> int:
    root = Client().code_index(arguments.root or None, wait=True, cwd=options.here())
    return _report(arguments, root)


def _reload(arguments: Namespace) -> int:
    root = Client().code_reload(arguments.root or None, force=arguments.force, cwd=options.here())
    return _report(arguments, root)


def _report(arguments: Namespace, root: CodeRootStatus) -> int:
    files = counted(root["files"], "file")
    emit(arguments, root, lambda _: say(f"Indexed {files} in {whole(root['root'])}"))
    warn(*root["problems"])
    return 1 if root["problems"] and not root["files"] else 0


def _search(arguments: Namespace) -> None:
    result = Client().code_search(
        arguments.root or None,
        " ".join(arguments.query),
        limit=arguments.limit,
        expand=arguments.expand,
        cwd=options.here(),
    )
    emit(arguments, result, _show_result)


def _show_result(result: CodeResult) -> None:
    def shown(file: str) -> str:
        """A path that opens from the working folder."""
        path, here = os.path.join(result["root"], file), os.path.realpath(options.here())
        inside = os.path.commonpath([here, result["root"]]) == result["root"]
        return clean(os.path.relpath(path, here) if inside else path).replace("\n", "�")

    for hit in result["hits"]:
        place = whole(f"{shown(hit['file'])}:{hit['start_line']}-{hit['end_line']}")
        symbol = f"  {styled(one_line(hit['symbol']), 'cyan')}" if hit["symbol"] else ""
        print(fitted(styled(place, "bold") + symbol, hang=2))
        verbatim(_preview(hit))
    if related := result.get("related"):
        print(styled("Related files", "bold"))
        for each in related:
            reason = styled(one_line(each["reason"]), "dim")
            print(fitted(f"    {whole(shown(each['file']))}  {reason}", hang=2))
    if not result["hits"]:
        warn(f"Nothing found in {whole(result['root'])}. Try other words, or --root.")
    warn(*result.get("notes", ()))


def _preview(hit: CodeHit) -> str:
    """A few lines, from the symbol's own if comments stand above it."""
    lines = [line for line in textwrap.dedent(hit["text"]).split("\n") if line.strip()]
    name = (hit["symbol"] or "").rpartition(".")[2]
    code = (i for i, line in enumerate(lines) if name in line and line.lstrip()[0] not in "/*#")
    start = max(0, min(next(code, 0) if name else 0, len(lines) - _PREVIEW_LINES))
    return "".join(f"    {line[:_PREVIEW_WIDTH]}\n" for line in lines[start:][:_PREVIEW_LINES])
