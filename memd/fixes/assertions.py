"""Failures that any test could have, such as `False is not true`, and what tells them apart."""

import re
from collections.abc import Sequence

from memd.fixes.output import Line

_DIFF_REACH, _DIFF_LINES = 40, 4

_COMMON_WORDS = frozenset(
    """a actual an and are as assert asserted assertion at be been but call called calls class
    compared comparison condition deep deeply defined did does empty eq equal equality equals
    err error evaluated exception exit expect expected expression f fail failed failure false
    falsy function given got greater has have i identical in instead is it least left less
    loosely matches message missing n nil no none not nothing null number object of ok on option
    or panic raise raised received rejection result right s same should strict strictly system t
    test than that the throw thrown to true truthy undefined unexpectedly unwrap using value
    values want wanted was were""".split()  # noqa: SIM905
)
_NAME = re.compile(r"[\w.:]+")
_MATCHER = re.compile(r"\.(?:to[A-Z]\w*|resolves|rejects)")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[^\W\d_]+|\d{3,}")
_ASSERTION = re.compile(
    r"(?i)assert|\bexpect(?:\(|ed\b.*\b(?:but|got|to|actual)\b)|\bgot\b.*\bwant|not (?:raise|panic)"
    r"|not equal|SystemExit"
)
_OWN_EXCEPTION = re.compile(r"(?![\w.:]*Assert)[\w.:]+(?:Error|Exception): ")
_EXIT_STATUS = re.compile(r"SystemExit|CalledProcessError|(?i:return_?code|exit_?(?:code|status))")

# How runners head the report of a failed test. The one group that matches is its name.
_HEADING = re.compile(
    r"""
      _+\ ([^_\s].*)\ _+$ | ----\ (\S+)\ stdout | thread\ '(?!main'|<)([^']+)'
    | (?:FAILED|ERROR)\ [^\s:]+::(\S+) | (?:---\ )?(?:FAIL|ERROR):\ (\S+)\ \(
    | FAIL\ +\S+\ >\ (.+) | not\ ok\ \d+\ (?:-\ )?(.+)
    | (?:[●✖✕✗]|\d+\))\ (.+?)(?:\ \([\d.]+\ ?m?s\))?$
    | ((?>.+?\ >\ ).+)\ FAILED$ | (\S+)\ .*<<<\ (?:FAILURE|ERROR)!$ | Failed\ (\S+)\ \[
    | (\w+\#\w+)(?:\ \[.*\])?:$ | \[\ RUN\ +\]\ (\S+)
    """,
    re.VERBOSE,
)
_CHANGE = re.compile(r"[+-] +(?!(?i:actual|expected|received)\b(?!:)|where |and )\S")
_SECTION = re.compile(r"[-=]{3,} (.*) [-=]{3,}$")


def is_generic(message: str) -> bool:
    """Whether a failed check has no word, and no number of three digits, of its own."""
    if not is_assertion(message) and "unwrap()" not in message:
        return False
    text = _NAME.sub(lambda name: _without_framework(name[0]), message)
    return _COMMON_WORDS.issuperset(word.lower() for word in _WORD.findall(text))


def is_assertion(message: str) -> bool:
    return bool(_ASSERTION.search(message)) and not _OWN_EXCEPTION.match(message)


def checks_exit_status(lines: Sequence[Line], number: int) -> bool:
    """The line above a failure is the source that failed."""
    return any(_EXIT_STATUS.search(line.text) for line in lines[max(number - 1, 0) : number + 1])


def name_of_test(lines: Sequence[Line], number: int) -> str:
    """Of the test in whose report a line stands."""
    return next(filter(None, map(_name_in, reversed(lines[: number + 1]))), "")


def diff_below(lines: Sequence[Line], number: int) -> list[str]:
    changes = []
    for line in lines[number + 1 : number + _DIFF_REACH]:
        if line.text.startswith("at ") or _name_in(line) or _SECTION.match(line.text):
            break
        if _CHANGE.match(line.text):
            changes.append(line.text)
    return changes[:_DIFF_LINES]


def captured_errors(lines: Sequence[Line], number: int) -> list[int]:
    """The lines that the test wrote to standard error, which a runner quotes below its failure."""
    test = name_of_test(lines, number)
    numbers = []
    is_in_test = is_captured = False
    for place, line in enumerate(lines):
        if section := _SECTION.match(line.text):
            is_captured = is_in_test and "stderr" in section[1]
        elif line.text.startswith("_") and (name := _name_in(line)):
            is_in_test, is_captured = name == test, False
        elif is_captured and line.text:
            numbers.append(place)
    return numbers


def _name_in(line: Line) -> str:
    found = _HEADING.match(line.text)
    return found[found.lastindex or 0].replace("::", ".").rstrip(":") if found else ""


def _without_framework(name: str) -> str:
    """The type of an assertion and its matcher are the framework's words, not the test's."""
    if name.rstrip(":.").endswith(("Error", "Exception", "Failure")):
        return ""
    return _MATCHER.sub("", name)
