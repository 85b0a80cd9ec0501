"""Splitting a shell's command line into the programs that it runs.

This is no shell parser. It knows quotes, separators, comments and here-documents.
"""

import re
import shlex
from contextlib import suppress
from typing import NamedTuple

PIPES = ("|", "|&")
SEQUENCE = ("&&", "||", ";", "\n")

_MAX_SCRIPT = 16_000  # shlex takes quadratic time for one word
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\[\s\S]"""
_SEPARATOR = re.compile(rf"{_QUOTED}|(&&|\|\||\|&|[;|\n])")
_HERE_DOCUMENT = re.compile(r"""<<-?\s*['"]?(\w+)['"]?""")
_COMMENT_OR_BREAK = re.compile(rf"({_QUOTED})|(?<!\S)#.*|(?:(?<=\|)|(?<=&&))[ \t]*\n")
_SHELL = re.compile(r"(?:\S*/)?(?:ba|z)?sh")
_BEFORE_PROGRAM = re.compile(
    r"^(?:[({!]\s*|(?:sudo|command|time|nice|env|if|then|else|do|timeout \S+|\w+=\S*) +(?=[^-\s]))*"
)


class Pipeline(NamedTuple):
    stages: list[str]  # each from its program's name on
    then: str  # the separator after it, if any


def pipelines(command: str) -> list[Pipeline]:
    """What a command line runs, without its here-documents and without a `sh -c` around it."""
    if _SHELL.fullmatch(command.partition(" ")[0]) and len(command) <= _MAX_SCRIPT:
        with suppress(ValueError):
            command = script_in(shlex.split(command)) or command
    found = []
    command = _COMMENT_OR_BREAK.sub(r"\1", _without_here_documents(command))
    for piece, separator in _pieces(command, SEQUENCE):
        stages = [_BEFORE_PROGRAM.sub("", stage) for stage in split(piece, PIPES)]
        found.append(Pipeline(stages, separator))
    return found


def script_in(words: list[str]) -> str | None:
    """The command line in `sh -c LINE`."""
    if len(words) == 3 and _SHELL.fullmatch(words[0]) and words[1].endswith("c"):
        return words[2]
    return None


def split(command: str, separators: tuple[str, ...]) -> list[str]:
    """The text between these separators, as it was written. There is at least one piece."""
    return [piece for piece, _ in _pieces(command, separators)] or [""]


def without_quoted(command: str) -> str:
    """What is left for the shell to interpret."""
    return re.sub(_QUOTED, "", command)


def _without_here_documents(command: str) -> str:
    """A `<<` whose word closes no later line is left alone: it may be a shift."""
    lines = command.split("\n")
    last_place = {line.lstrip(" \t"): number for number, line in enumerate(lines)}
    kept, closing = [], None
    for number, line in enumerate(lines):
        if closing is None:
            openings = _HERE_DOCUMENT.finditer(line)
            if found := next((o for o in openings if last_place.get(o[1], 0) > number), None):
                closing, line = found[1], line[: found.start()] + line[found.end() :]
            kept.append(line)
        elif line.lstrip(" \t") == closing:
            closing = None
    return "\n".join(kept)


def _pieces(command: str, separators: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each with the separator that follows it."""
    pieces, start = [], 0
    for found in _SEPARATOR.finditer(command):
        if found[1] in separators:
            pieces.append((command[start : found.start()].strip(), found[1]))
            start = found.end()
    pieces.append((command[start:].strip(), ""))
    return [(piece, separator) for piece, separator in pieces if piece]
