"""The text of the two catalogs: bee's `INDEX.md` and the agents' `MEMORY.md`."""

import posixpath
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from memd.records.encoding import ended, lines_of, newline_of
from memd.records.entries import entries_in
from memd.records.names import signs_as_letters
from memd.records.record import Header
from memd.records.secrets import redact

INDEX_HEADING = "# Knowledge Index"
INDEX_COLUMNS = "| name | tags | pri | desc |"
MEMORY_HEADING = "# Memory Index"

_TARGET = re.compile(r"\]\(\s*+(?:<([^<>\n]++)>|((?:[^()\n]|\([^()\n]*+\))++))\)")
_LINK_LINE = re.compile(r"\s*(?:[-*+]|\d+\.)\s+\**\[")
_MENTION = re.compile(r"\[\[([^\[\]|#\n]+)|(?<![\w./-])([\w./-]+\.md)\b")
_MAX_DESCRIPTION = 150


def index_text(headers: Iterable[Header]) -> str:
    rows = [
        f"| {_cell(h.name)} | {_cell(', '.join(h.tags)) or '—'} | {h.priority} "
        f"| {_cell(h.description) or '(no description)'} |"
        for h in sorted(headers, key=lambda header: (-header.priority, header.name))
    ]
    table = [INDEX_COLUMNS, "|---|---|---|---|", *rows] if rows else ["_(empty)_"]
    return "\n".join([INDEX_HEADING, "", *table, ""])


def is_generated_index(text: str) -> bool:
    return text.lstrip().partition("\n")[0].strip() == INDEX_HEADING


def link_targets(text: str) -> list[str]:
    """The paths that a catalog's links point to, relative to its folder."""
    addresses = (angled or re.sub(r'\s".*', "", plain) for angled, plain in _TARGET.findall(text))
    return [posixpath.normpath(unquote(a.partition("#")[0].strip())) for a in addresses]


def mentioned_files(text: str) -> set[str]:
    """Every file that a catalog names in any way."""
    loose = (
        text[found.start(2) : found.end(2)] or f"{text[found.start(1) : found.end(1)].strip()}.md"
        for found in _MENTION.finditer(signs_as_letters(text))
    )
    return {*link_targets(text), *map(posixpath.normpath, loose)}


def with_lines(text: str, added: Iterable[tuple[str, Header]], removed: set[str]) -> str:
    """Adds a link line per record, and drops those that link to a removed file and nothing else.

    One that wraps stays: what is left of it would no longer show which record it is about.
    """
    old = lines_of(text)
    unwrapped = (entry.lines[0] for entry in entries_in(old) if len(entry.lines) == 1)
    dropped = {number for number in unwrapped if _only_links_to(old[number], removed)}
    kept = "".join(line for number, line in enumerate(old) if number not in dropped)
    newline = newline_of(text)
    lines = [_link_line(file, header) + newline for file, header in added]
    if lines and kept.strip():
        kept = ended(kept, newline)
        last = lines_of(kept)[-1]
        if last.strip() and not _LINK_LINE.match(last):
            kept += newline
    return kept + "".join(lines)


def _only_links_to(line: str, files: set[str]) -> bool:
    targets = link_targets(line) if files and _LINK_LINE.match(line) else []
    return bool(targets) and files.issuperset(targets)


def _link_line(file: str, header: Header) -> str:
    key = re.sub(r"([\[\]])", r"\\\1", " ".join(file.rpartition(".")[0].split()))
    address = re.sub(r"[\s()<>#%\"]", lambda found: quote(found[0]), file)
    # The line outlasts a credential's removal, and a part of one would not be recognised.
    description = " ".join(redact(header.description).split()).replace("](", "] (")
    if len(description) > _MAX_DESCRIPTION:
        description = description[: _MAX_DESCRIPTION - 1] + "…"
    return f"- [{key}]({address})" + (f" - {description}" if description else "")


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")
