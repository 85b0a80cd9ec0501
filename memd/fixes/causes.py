"""Which lines hold the cause of a failure that a wrapper reports, by where they stand.

A step's own words come just before its runner's verdict, or are quoted just below it.
"""

import re
from collections.abc import Sequence

from memd.fixes.output import Line
from memd.fixes.ranks import LABELLED, OPENER, ROUTINE, Rank, complains
from memd.fixes.signatures import names_something
from memd.fixes.wrappers import is_outcome, is_wrapper

_NEAR = 10  # lines from a wrapper
_BESIDE = 2  # lines from a headline
_AGENTS_HEADING = re.compile(r"Exit code:? -?\d+")
# A sentence, as opposed to a command that is echoed, or to "Compiling…" and "Linked…".
_STATEMENT = re.compile(
    r"""(?!\S+(?:ing|ed)\ |.*(?:\ --?[a-zA-Z]|\ &&\ |\.\.\.$|:$|\d\ ?m?s\b|\d:\d\d))
    (?: [A-Z][a-z']+\ (?!\S*/)\S | [\w./-]+:\ \S+\ \S | .*[^\W\x00-\x7f] )
    | .*\b(?:is|are|was|has|must|needs?|should|requires?|expected|not|too|but)\ """,
    re.VERBOSE,
)
# These come before a step's output, and another wrapper after it.
_ANNOUNCEMENT = re.compile(r"FAILED: |> Task |.*\berror executing ")
_ENDS_IN_FAILURE = re.compile(r"(?i)\bfail(?:ed|ure)\b[^:]*$")
_UNNAMED_TROUBLE = re.compile(r"(?i)\b(?:could not|unable to|not found|errors? occurred)\b[^:]*$")


def wrappers_in(lines: Sequence[Line], ranks: Sequence[Rank]) -> list[int]:
    """An agent heads any output with its exit code, which tells nothing of where the cause is."""
    return [
        number
        for number, line in enumerate(lines)
        if ranks[number] == Rank.OUTCOME
        and (OPENER.match(line.text) or is_wrapper(line.text))
        and not (number == 0 and _AGENTS_HEADING.fullmatch(line.text))
    ]


def is_labelled(wrapper: str) -> bool:
    return bool(LABELLED.match(wrapper)) and not is_outcome(wrapper)


def candidates(
    lines: Sequence[Line], ranks: Sequence[Rank], wrappers: Sequence[int]
) -> tuple[Rank, list[int]]:
    """The best rank that may be a cause and its lines, the likeliest first."""
    best = max(ranks)
    numbers = [n for n, rank in enumerate(ranks) if rank == best and lines[n].text]
    if best == Rank.NOISE and any(is_wrapper(lines[number].text) for number in numbers):
        return Rank.OUTCOME, numbers  # a banner such as `=== 1 failed ===`
    if not wrappers or best in (Rank.ERROR, Rank.OUTCOME):
        return best, numbers
    if chained := _ends_of_chains(lines, ranks, wrappers):
        return max(best, Rank.TROUBLE), chained
    if best == Rank.TEXT:
        if said := _statements(lines, ranks, wrappers):
            return best, said
        return Rank.OUTCOME, list(wrappers)
    numbers = [number for number in numbers if not _is_only_relayed(lines[number])] or numbers
    # The rest are only put in order, so that the same errors are found without the wrapper.
    near = {n for wrapper in wrappers for n in range(wrapper - _NEAR, wrapper + _NEAR + 1)}
    return best, sorted(numbers, key=lambda n: n not in near)


def reason_for(
    message: str, lines: Sequence[Line], ranks: Sequence[Rank], number: int
) -> int | None:
    """The complaint beside a headline that gives no reason, and so may be a wrapper after all."""
    is_unnamed = _UNNAMED_TROUBLE.search(message) and not names_something(message)
    if not is_unnamed and not _ENDS_IN_FAILURE.search(message):
        return None
    for distance in range(1, _BESIDE + 1):
        for other in (number - distance, number + distance):
            if not 0 <= other < len(lines) or not Rank.TROUBLE <= ranks[other] < ranks[number]:
                continue
            if ": " in lines[other].text or names_something(lines[other].text):
                return other
    return None


def _is_only_relayed(line: Line) -> bool:
    """npm marks all of a failed script's output as errors, its progress too."""
    return line.alarmed and not complains(line.text) and not line.text.startswith("assert")


def _ends_of_chains(
    lines: Sequence[Line], ranks: Sequence[Rank], wrappers: Sequence[int]
) -> list[int]:
    """Below a wrapper, each `> reason` that is indented further explains the one before."""
    ends = []
    headlines = [number + 1 for number in wrappers if lines[number].text.endswith(":")]
    for head in sorted({*wrappers, *headlines}):
        end = head
        for number in range(head + 1, min(head + 1 + _NEAR, len(lines))):
            is_deeper = end == head or lines[number].indent > lines[end].indent
            if not is_deeper or not lines[number].text.startswith("> "):
                break
            end = number
        if end != head and ranks[end] >= Rank.TEXT:
            ends.append(end)
    return list(dict.fromkeys(ends))


def _statements(lines: Sequence[Line], ranks: Sequence[Rank], wrappers: Sequence[int]) -> list[int]:
    """Plain lines that a wrapper quotes, or else those that the first one follows at once."""
    for wrapper in wrappers:
        head = lines[wrapper]
        quoted = _plain_run(lines, ranks, range(wrapper + 1, len(lines)))
        if quoted and OPENER.match(head.text):
            return quoted
        if said := _said(lines, [n for n in quoted if lines[n].indent > head.indent]):
            return said
    first = next((n for n in wrappers if not _ANNOUNCEMENT.match(lines[n].text)), wrappers[0])
    before = _plain_run(lines, ranks, range(first - 1, -1, -1))
    if before and _STATEMENT.match(lines[before[0]].text):
        return _said(lines, before[::-1])
    return []


def _said(lines: Sequence[Line], numbers: Sequence[int]) -> list[int]:
    return [number for number in numbers if _STATEMENT.match(lines[number].text)]


def _plain_run(lines: Sequence[Line], ranks: Sequence[Rank], numbers: range) -> list[int]:
    """It passes over a traceback or a log's lines, and ends where another step begins."""
    run = []
    for number in numbers:
        text = lines[number].text
        if ranks[number] == Rank.OUTCOME and is_wrapper(text):
            break
        if ROUTINE.match(text) and not lines[number].alarmed:
            break
        if ranks[number] == Rank.TEXT:
            run.append(number)
    return run
