"""A markdown text without its code, where nothing is a link or a tag.

A full parser would take longer than all the rest of indexing a record.
"""

import re

_ITEM = re.compile(r"[ \t]*+(?:[-*+]|\d{1,9}[.)])[ \t]")
_HEADING = re.compile(r"#{1,6} ")
_FENCE = re.compile(r"(?:[ \t>]|[-*+] |\d{1,9}[.)] )*+(`{3,}+(?!.*`)|~{3,}+)")
_INDENT = ("    ", "\t")
_BACKTICKS = re.compile("(`+)")
_HTML = re.compile(r"<(pre|code|style|script)[ >](?:(?!<\1[ >]).)*?</\1>", re.DOTALL)


def prose_of(text: str) -> str:
    """Its lines end in `\\n`."""
    if any(sign in text for sign in ("`", "~~~", *_INDENT)):
        text = "\n".join(_prose_lines(text))
    return _HTML.sub("", text)


def _prose_lines(text: str) -> list[str]:
    lines: list[str] = []
    fence, in_list, in_paragraph = "", False, False
    for line in text.split("\n"):
        if fence:
            rest = line.strip(" \t>")
            if rest.startswith(fence) and not rest.strip(fence[0]):
                fence = ""
        elif not line.strip():
            in_paragraph = False
        elif not line.startswith(_INDENT) or in_list or in_paragraph:
            in_list = bool(_ITEM.match(line)) or (in_list and (in_paragraph or line[0] in " \t"))
            if opening := _FENCE.match(line):
                fence, in_paragraph = opening[1], False
            else:
                in_paragraph = not _HEADING.match(line)
                lines.append(_without_spans(line) if "`" in line else line)
    return lines


def _without_spans(line: str) -> str:
    """A span ends at the next run of as many backticks. One backtick stands in its place."""
    parts = _BACKTICKS.split(line)  # text and backticks in turns
    last = {run: place for place, run in enumerate(parts) if place % 2}
    kept, place = [parts[0]], 1
    while place < len(parts):
        if last[parts[place]] > place:
            place = parts.index(parts[place], place + 1)
        kept.append(parts[place + 1])
        place += 2
    return "`".join(kept)
