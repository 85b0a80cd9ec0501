"""Which lines hold the cause of a failure that a wrapper reports, by where they stand.

A step's own words come just before its runner's verdict, or are quoted just below it.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from memd.fixes.assertions import name_of_test
from memd.fixes.output import Line
from memd.fixes.ranks import LABELLED, OPENER, ROUTINE, THROWN, Rank, complains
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
# What a step says that it is doing, unless that is the subject: "Signing is required".
_PROGRESS = re.compile(r"(?!\w*thing)[A-Za-z]+ing (?!(?:is|are|was|has|must|needs|requires) )")
_COMMAND = re.compile(r".*(?: --?[a-zA-Z]| && )|\.?/")
_CARRIED_ON = re.compile(
    r"(?i)\b(?:continuing|skipping|ignoring|ignored|retrying|falling back|non-?fatal)\b"
)
# These come before a step's output, and another wrapper after it.
_ANNOUNCEMENT = re.compile(r"FAILED: |> Task |.*\berror executing ")
_TEST_LOG = re.compile(r"[\w.-]+:\d+: ")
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
    if (quoted := _quoted_error(lines, ranks, number)) is not None:
        return quoted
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


def last_words_after(
    lines: Sequence[Line], ranks: Sequence[Rank], wrappers: Sequence[int], number: int
) -> int | None:
    """What a step said last, if it may have got over the complaint at `number` and died of this."""
    end = next((wrapper for wrapper in wrappers if wrapper > number), len(lines))
    last = next((n for n in range(end - 1, number, -1) if ranks[n] >= Rank.TEXT), None)
    if last is None or lines[last].indent > lines[number].indent:
        return None
    text, is_complaint = lines[last].text, ranks[last] >= Rank.TROUBLE
    if name_of_test(lines, last):  # what follows a test's failure is the rest of the report
        return None
    if not is_complaint and (_PROGRESS.match(text) or _COMMAND.match(text)):
        return None
    if _CARRIED_ON.search(lines[number].text):
        return last
    if ranks[number] == Rank.TROUBLE and (is_complaint or last + 1 in wrappers):
        return last
    is_logged = ranks[number] == Rank.LOGGED and lines[number].alarmed
    if is_logged and not lines[last].alarmed and (is_complaint or _is_statement(text)):
        return last
    return None


def log_of_failed_test(
    lines: Sequence[Line], numbers: Sequence[int], wrappers: Sequence[int]
) -> list[int]:
    """Go indents what a test logs and what it fails with alike, beside the test's verdict."""
    runs: list[list[int]] = []
    for number in sorted(n for n in numbers if lines[n].indent and _TEST_LOG.match(lines[n].text)):
        if runs and all(line.indent for line in lines[runs[-1][-1] : number]):
            runs[-1].append(number)
        else:
            runs.append([number])
    return next((run for run in runs if run[0] - 1 in wrappers or run[-1] + 1 in wrappers), [])


def _quoted_error(lines: Sequence[Line], ranks: Sequence[Rank], number: int) -> int | None:
    """The first error of a failed step whose output stands in a heading's indented block."""
    head = lines[number]
    if not head.text.endswith(":") or THROWN.match(head.text):
        return None
    block = takewhile(
        lambda n: not lines[n].text or lines[n].indent > head.indent, range(number + 1, len(lines))
    )
    first: dict[Rank, int] = {}
    for other in block:
        first.setdefault(ranks[other], other)
    return first.get(Rank.ERROR) if Rank.OUTCOME in first else None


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
    remote = [n for n in before if lines[n].remote and not _PROGRESS.match(lines[n].text)]
    if remote:  # a server speaks up to say why it refuses
        return remote[::-1]
    if before and _is_statement(lines[before[0]].text):
        return _said(lines, before[::-1])
    return []


def _said(lines: Sequence[Line], numbers: Sequence[int]) -> list[int]:
    return [number for number in numbers if _is_statement(lines[number].text)]


def _is_statement(text: str) -> bool:
    return bool(_STATEMENT.match(text)) and not _PROGRESS.match(text)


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
