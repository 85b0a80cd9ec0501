"""A tool's output as plain lines, without what terminals, CI systems and runners put around it."""

import re
from typing import NamedTuple

from memd.fixes import languages
from memd.records.redaction import plain

_MAX_LINE = 1000
_MAX_LINES = 600
_TAIL_LINES = 100
_BEFORE, _AFTER = 3, 8

_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?:\ ?[AP]M)?(?:Z|\ ?[+-]\d\d:?\d\d|\ UTC|\ GMT)?"
TIME = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T _]|(?:\w{{3}},?\ )?[A-Z][a-z]{{2}}\ +\d\d?\ )?{_CLOCK}"
_LEVEL = "ERROR|FATAL|CRITICAL|SEVERE|WARN(?:ING)?|INFO|DEBUG|TRACE|NOTICE"
_WRAPPER = re.compile(
    rf"""
      \[?{TIME}\]?(?:\ -(?!\ \ )|:)?(?:\ |$)
    | [^\t]{{1,80}}\t[^\t]{{1,80}}\t(?={TIME})                  # gh run view --log
    | \#\d+\ \d+\.\d+(?:\ |$) | \#\d+\ (?=ERROR) | \d+\.\d{{2,3}}\ (?![a-zA-Z]{{1,2}}\b)  # BuildKit
    | [a-z][\w.-]*[-_]\d+\ +\|(?:\ |$) | [a-z][\w.-]+\ +\|\ (?=\S)                      # compose
    | [@\w/.-]+:(?:build|test|lint|dev|start|typecheck):(?:\ |$)                        # turbo
    | \[(?:\d{{1,2}}|pod/[^\]]+)\]\  | remote:(?:\ |$) | \ *[│┃╷╵](?:\ |$) | \#\ (?=\ *[A-Z])
    | \ *=\ note:\ +(?=\S+\ ?:\ (?!\ )|Undefined\ )           # rustc, quoting a linker
    | \ *[├╰]─[>▶]\                                                                     # pip, uv
    | [\w.-]+\ [\w.-]+\[\d+\]:\                                                         # syslog
    | (?P<level>
          \ *E(?:\ {{3,}}|$) | \#\#\[(?:error|warning)\] | ::error[^:]*:: | [EF]\d{{4}}\ [^\]]+\][ ]
        | \ *(?:npm|gyp)\ (?:ERR!(?:\ stack)?|error|WARN|warn|notice|info)(?:\ |$)
        | \[(?:{_LEVEL}|error|warn|info)\ *\]:?(?:\ |$)
        | (?:{_LEVEL}):[\w.]+:(?=\S)
        | (?:[\w.]+\ -\ |\[[^\]]{{1,40}}\]\ +)?(?:{_LEVEL})(?:\ -)?\ +(?:\d+\ ---\ )?
          (?:\[[^\]]{{1,40}}\]:?\ +)*(?:[\w.$]+\ +[-:]\ )?(?!\d+\ \()
      )
    """,
    re.VERBOSE,
)
_CALM_LEVEL = re.compile(r"warn|info|debug|trace|notice", re.IGNORECASE)
_STRUCTURED_LEVEL = re.compile(r'\b(?:level|severity)(?:": ?"|=)(\w+)')
_STRUCTURED_TEXT = re.compile(
    r'\b(?:msg|message|event|err|error|exception)(?:": ?|=)"((?:[^"\\]|\\.)*)"'
)
_EXCEPTION_GROUP = re.compile(r"\+ Exception Group Traceback|\+(?:-\+)?-{16} \d+ -|\+-{36}$")
_CAUSE_FIELD = re.compile(r"^(?:\[cause\]|cause): (?=\w*(?:Error|Exception)\b)")
_YAML_BLOCK = re.compile(r"(?<=^error:) [|>]-?$")  # TAP
# Plain alternatives are quick enough for megabytes.
_LOUD = re.compile(r"error|exception|fatal|panic|err!|undefined |traceback|not found|\*\*\* ")
_TROUBLED = re.compile(
    r"fail|cannot|can't|could not|unable to|no such|denied|refused|missing|invalid|unknown|unbound"
    r"|\.[a-z]+:\d+:"
)
_ROUTINE = re.compile(r"\b(?:info|debug|trace|warn|warning|passed|ok)\b")
_DIGITS = str.maketrans("", "", "0123456789")


class Line(NamedTuple):
    text: str  # trimmed
    indent: int
    alarmed: bool = False  # a logger or a runner marked it as an error
    calm: bool = False  # marked as less than an error
    remote: bool = False  # a server said it


def lines_in(output: str) -> list[Line]:
    lines = [*map(_unwrapped, condensed(output))]
    if any(_EXCEPTION_GROUP.match(line.text) for line in lines):
        return [*map(_without_bar, lines)]
    return lines


def condensed(output: str) -> list[str]:
    """All lines of a short output, and the troubled parts of a long one."""
    lines = [line[:_MAX_LINE] for line in plain(output).rstrip().split("\n")]
    return _troubled_parts(lines) if len(lines) > _MAX_LINES else lines


def _unwrapped(text: str) -> Line:
    level, remote = "", False
    while (wrapper := _WRAPPER.match(text)) and wrapper.end():
        level = level or wrapper["level"] or ""
        remote = remote or wrapper[0].startswith("remote:")
        text = text[wrapper.end() :]
    if (named := _STRUCTURED_LEVEL.search(text)) and (parts := _STRUCTURED_TEXT.findall(text)):
        level, text = named[1], ": ".join(parts).replace('\\"', '"')
    calm = bool(_CALM_LEVEL.search(level.partition(":")[0]))
    indent = len(text) - len(text.lstrip())
    text = _YAML_BLOCK.sub("", _CAUSE_FIELD.sub("Caused by: ", text.strip()))
    return Line(languages.in_english_form(text), indent, bool(level) and not calm, calm, remote)


def _without_bar(line: Line) -> Line:
    """Python draws one beside the tracebacks of a group. Elsewhere it marks quoted source."""
    if not line.text.startswith("|"):
        return line
    text = line.text[1:].lstrip()
    return line._replace(text=text, indent=line.indent + len(line.text) - len(text))


def _troubled_parts(lines: list[str]) -> list[str]:
    """Lines that a log repeats count once. The rarest, loudest and latest come first."""
    places: dict[str, list[int]] = {}
    for number, line in enumerate(lines):
        lowered = line.lower()
        if not line.isascii() or "fehler" in lowered or "erreur" in lowered:
            lowered = languages.in_english_form(lowered)
        if _LOUD.search(lowered) or _TROUBLED.search(lowered):
            places.setdefault(lowered.translate(_DIGITS), []).append(number)

    def worth(line: str) -> tuple[bool, bool, int, int]:
        numbers = places[line]
        return not _ROUTINE.search(line), bool(_LOUD.search(line)), -len(numbers), numbers[-1]

    ranked = [places[line][-1] for line in sorted(places, key=worth, reverse=True)]
    kept = set(range(len(lines) - _TAIL_LINES, len(lines)))
    # A compiler's first error explains the hundreds after it.
    first = [numbers[0] for line, numbers in places.items() if all(worth(line)[:2])][:3]
    for number in first + ranked:
        if len(kept) < _MAX_LINES:
            kept.update(range(max(number - _BEFORE, 0), min(number + _AFTER + 1, len(lines))))
    parts = []
    for number in sorted(kept):
        parts += [lines[number]] if number - 1 in kept else ["", "", lines[number]]
    return parts
