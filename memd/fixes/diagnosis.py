"""Finds the errors in a tool's output.

Each line gets a rank by its form, not by the tool that printed it. The lines of the best rank are
the errors, and a wrapper is never one. Where a headline does not tell one error from another, the
lines around it are added.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from memd.fixes import causes
from memd.fixes.output import Line, lines_in
from memd.fixes.ranks import LABELLED, NOISE, THROWN, Rank, goes_on, lines_below, rank_of
from memd.fixes.signatures import (
    EXCEPTION,
    MAX_MESSAGE,
    NAMES_SOMETHING,
    message_of,
    names_something,
)

MAX_ERRORS = 5
_EXCERPT_LINES = 8


class Diagnosis(NamedTuple):
    message: str
    excerpt: str  # the lines that it came from
    vague: bool = False  # it says no more than that something failed
    labelled: bool = False  # its form, and not just its wording, makes it an error


_BARE_EXCEPTION = re.compile(rf"(?:{EXCEPTION}):?|\w+Error: invalid syntax.*")
# Of a test's exception, Gradle gives only the type and the place. The test's name tells them apart.
_PLACED_EXCEPTION = re.compile(r"(?:Caused by: )?[\w.$]+ at \S+:\d+")

# A kind of headline, and the lines below it that tell one such error from another.
_DETAILS = [
    (re.compile(headline), re.compile(detail))
    for headline, detail in (
        (r"cannot find symbol", r"(symbol: .*)"),
        (r"mismatched types|type annotations needed", r".*[\^-] (expected .*)"),
        (
            r"expect\(|Expected values|[Aa]ssertion.* failed",
            r"((?:Expected|Received|left|right).*)",
        ),
        (r"ERESOLVE", r"((?:Found:|peer) \S+)"),
        (r"^(?:error: )?(?:failed to|could not|unable to)", r"(?:Caused by: |\d: )(.+)"),
        (r"^Error: [A-Z][\w -]+$", r"(?!on |with |at |\d+:)([A-Z].* .*['\":].*|[A-Z].*\.$)"),
    )
]


def diagnose(output: str) -> list[Diagnosis]:
    """The errors in some output, the main one first. There is none only if it is blank."""
    lines = lines_in(output)
    ranks = [rank_of(lines, number) for number in range(len(lines))]
    wrappers = causes.wrappers_in(lines, ranks)
    best, numbers = causes.candidates(lines, ranks, wrappers)
    if not numbers:
        return []
    labelled = best == Rank.ERROR or any(causes.is_labelled(lines[n].text) for n in wrappers)
    if best <= Rank.TEXT:
        return [_last_words(lines, numbers, best == Rank.OUTCOME)._replace(labelled=labelled)]
    thrown = [number for number in numbers if THROWN.match(lines[number].text)]
    found: dict[str, Diagnosis] = {}
    # A program dies of its last exception, whereas a compiler's first error causes the others.
    for number in [*_uncaught(lines, thrown), *(n for n in numbers if n not in thrown)]:
        diagnosis = _thrown(lines, number, thrown) if number in thrown else _read(lines, number)
        reason = causes.reason_for(diagnosis.message, lines, ranks, number)
        if reason is not None:
            diagnosis = _caused_by(diagnosis, _read(lines, reason))
        found.setdefault(diagnosis.message, diagnosis._replace(labelled=labelled))
        if len(found) == MAX_ERRORS:
            break
    return list(found.values())


def _read(lines: Sequence[Line], number: int) -> Diagnosis:
    parts = [lines[number].text, *_details(lines, number)]
    return Diagnosis(message_of(" ".join(parts)) or parts[0], "\n".join(parts))


def _details(lines: Sequence[Line], number: int) -> Iterator[str]:
    head, below = lines[number], lines_below(lines, number)
    for end, line in enumerate(below):
        if LABELLED.match(line.text) and not head.text.endswith(":"):
            below = below[:end]
            break
    for headline, detail in _DETAILS:
        if headline.search(head.text):
            found = [match[1] for line in below if (match := detail.match(line.text))]
            if found:
                yield from list(dict.fromkeys(found))[:2]
                return
    reasons = [b.text for a, b in pairwise(below) if a.text == "Caused by:"]
    if reasons:
        yield reasons[-1]
    elif _PLACED_EXCEPTION.fullmatch(head.text):
        above = (line.text for line in reversed(lines[max(number - _EXCERPT_LINES, 0) : number]))
        if test := next((text for text in above if text.endswith(" FAILED")), None):
            yield f"in: {test.removesuffix(' FAILED')}"
    elif _BARE_EXCEPTION.fullmatch(head.text) and not goes_on(lines, number):
        source = (line for line in reversed(lines[max(number - 3, 0) : number]) if line.text)
        code = next((line.text for line in source if re.search(r"\w", line.text)), "")
        if code and not code.startswith(('File "', "Traceback")):
            yield f"in: {code.lstrip('> ')}"
    elif goes_on(lines, number):
        yield below[0].text
        yield from (line.text for line in below[1:3] if line.text.startswith(("left:", "right:")))
        # A sentence that was wrapped before it came to the point.
        is_cut = len(below) > 1 and len(below[0].text) > 60 and not below[0].text.endswith(".")
        if is_cut and below[1].indent == below[0].indent and not NOISE.match(below[1].text):
            yield below[1].text
    elif below and not THROWN.match(head.text) and not names_something(head.text):
        line = below[0]
        explains = line.indent > head.indent and re.match(r"[A-Z]\w* \S+ \S+ ", line.text)
        if explains and not NOISE.match(line.text) and NAMES_SOMETHING.search(line.text):
            yield line.text


def _link(lines: Sequence[Line], earlier: int, later: int) -> str:
    """How two exceptions that follow each other hang together, if they do."""
    if lines[later].text.startswith(("Caused by:", "--->")):
        return "caused by"
    between = (line.text for line in lines[earlier + 1 : later])
    return next((text[:6] for text in between if text.startswith(("During h", "The above e"))), "")


def _uncaught(lines: Sequence[Line], thrown: list[int]) -> list[int]:
    """The end of each chain of exceptions, the latest first. A runner's summary may be cut off."""
    inner = {earlier for earlier, later in pairwise(thrown) if _link(lines, earlier, later)}
    ends = [number for number in reversed(thrown) if number not in inner]
    return [n for n in ends if not lines[n].text.startswith(("FAILED ", "ERROR "))] or ends


def _thrown(lines: Sequence[Line], number: int, thrown: list[int]) -> Diagnosis:
    """A root cause that names something is the error, whatever wraps it. `Timed out` is not."""
    place = first = thrown.index(number)
    links = []
    while first and (link := _link(lines, thrown[first - 1], thrown[first])) not in ("", "During"):
        links.append(link)
        first -= 1
    chain = thrown[first : place + 1]
    root, *wrappers = chain[::-1] if "caused by" in links else chain
    cause = _read(lines, root)
    if not wrappers or names_something(cause.excerpt):
        return cause
    outer = _read(lines, next((n for n in wrappers if names_something(lines[n].text)), number))
    return _caused_by(outer, cause)


def _caused_by(outer: Diagnosis, cause: Diagnosis) -> Diagnosis:
    if cause.message in outer.message:
        return outer
    message = f"{outer.message}, caused by {cause.message}"[:MAX_MESSAGE]
    return Diagnosis(message, f"{outer.excerpt}\n{cause.excerpt}")


def _last_words(lines: Sequence[Line], numbers: list[int], vague: bool) -> Diagnosis:
    """Where nothing looks like an error, what was said last stands for it."""
    texts = [lines[number].text for number in numbers[-_EXCERPT_LINES:]]
    telling = len(texts[-1].split()) > 3 and NAMES_SOMETHING.search(texts[-1]) and not vague
    messages = map(message_of, texts[-1:] if telling else texts[-3:])
    message = "; ".join(filter(None, messages))[:MAX_MESSAGE]
    return Diagnosis(message or texts[-1][:MAX_MESSAGE], "\n".join(texts), vague)
