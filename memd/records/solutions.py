"""The sections of a fix pattern's body."""

import re
from collections.abc import Iterator

from memd.records.names import digest

SECTION = re.compile(r"^## (Solution|Example)(?: ([0-9a-f]{6}))?[ \t]*$", re.MULTILINE)


def key_of(solution: str) -> str:
    return digest(" ".join(solution.split()), 6)


def solution_texts(body: str) -> dict[str, str]:
    """By key. A body without sections is one solution."""
    texts: dict[str, str] = {}
    for title, key, text in list(sections_in(body)) or [("Solution", "", body.strip())]:
        if title == "Solution" and text:
            texts.setdefault(key or key_of(text), text)
    return texts


def sections_in(body: str) -> Iterator[tuple[str, str, str]]:
    """The title, key and text of each. Text above the first is a solution written by hand."""
    preamble, *pieces = SECTION.split(body)
    if pieces and preamble.strip():
        yield "Solution", "", preamble.strip()
    for title, key, text in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        lines = text.strip().split("\n")
        if all(line.startswith(">") for line in lines):
            lines = [line[1:].removeprefix(" ") for line in lines]
        elif title == "Example" and lines[0] == "```text":
            lines = lines[1:-1]
        yield title, key or "", "\n".join(lines)
