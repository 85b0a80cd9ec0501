"""The lines around a headline that tell one such error from another."""

import re
from collections.abc import Iterator, Sequence

from memd.fixes.output import Line
from memd.fixes.ranks import LABELLED, NOISE, THROWN, goes_on, lines_below
from memd.fixes.signatures import EXCEPTION, LOCATION, NAMES_SOMETHING, names_something

_TEST_REACH = 8
_BARE_EXCEPTION = re.compile(rf"(?:{EXCEPTION}):?|\w+Error: invalid syntax.*")
# Of a test's exception, Gradle gives only the type and the place. The test's name tells them apart.
_PLACED_EXCEPTION = re.compile(r"(?:Caused by: )?[\w.$]+ at \S+:\d+")
_LOCATED = re.compile(LOCATION)
_FIELD = re.compile(r"[^\W\d]{1,12}: +\S")
_SENTENCE = re.compile(r"[A-Z]\w* \S+ \S+ ")
_NUMBERED = re.compile(r"\d+: ")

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
        (r"AggregateError", r"\w*Error: (.*)"),
        (r"^(?:error: )?(?:failed to|could not|unable to)", r"(?:Caused by: |\d: )(.+)"),
        (r"^Error: [A-Z][\w -]+$", r"(?!on |with |at |\d+:)([A-Z][^ ]* .*['\":].*|[A-Z].*\.$)"),
    )
]


def details_of(lines: Sequence[Line], number: int) -> Iterator[str]:
    head, below = lines[number], lines_below(lines, number)
    for end, line in enumerate(below):
        if LABELLED.match(line.text) and not head.text.endswith(":"):
            below = below[:end]
            break
    if any(line.text == "Caused by:" for line in below) and (reasons := _reasons(lines, number)):
        yield from reasons[-1:] if names_something(reasons[-1]) else reasons[-2:]
    elif known := _known_details(head, below):
        yield from known
    elif _PLACED_EXCEPTION.fullmatch(head.text):
        above = (line.text for line in reversed(lines[max(number - _TEST_REACH, 0) : number]))
        if test := next((text for text in above if text.endswith(" FAILED")), None):
            yield f"in: {test.removesuffix(' FAILED')}"
    elif _BARE_EXCEPTION.fullmatch(head.text) and not goes_on(lines, number):
        source = (line for line in reversed(lines[max(number - 3, 0) : number]) if line.text)
        code = next((line.text for line in source if re.search(r"\w", line.text)), "")
        if code and not code.startswith(('File "', "Traceback")):
            yield f"in: {code.lstrip('> ')}"
    elif goes_on(lines, number):
        yield from _continuation(below)
    elif not THROWN.match(head.text) and not names_something(head.text):
        yield from _subject(head, below) or _explanation(head, below)


def _known_details(head: Line, below: Sequence[Line]) -> list[str]:
    for headline, detail in _DETAILS:
        if headline.search(head.text):
            found = [match[1] for line in below if (match := detail.match(line.text))]
            if found:
                return list(dict.fromkeys(found))[:2]
    return []


def _reasons(lines: Sequence[Line], number: int) -> list[str]:
    """A chain under `Caused by:`, however long, with the root last."""
    reasons: list[str] = []
    above = ""
    for line in (line for line in lines[number + 1 :] if line.text):
        numbered = _NUMBERED.match(line.text)
        if reasons and line.indent <= lines[number].indent and line.text != "Caused by:":
            break
        if above == "Caused by:" or (reasons and numbered):
            reasons.append(line.text[numbered.end() :] if numbered else line.text)
        above = line.text
    return reasons


def _continuation(below: Sequence[Line]) -> Iterator[str]:
    first = below[0]
    yield first.text
    yield from (line.text for line in below[1:3] if line.text.startswith(("left:", "right:")))
    if len(below) < 2 or first.text.endswith("."):
        return
    # A sentence that was wrapped before it came to the point, or that sets a name apart.
    if len(first.text) > 60 and below[1].indent == first.indent:
        if not NOISE.match(below[1].text):
            yield below[1].text
    elif len(below) > 2 and below[1].indent > first.indent == below[2].indent:
        name, rest = below[1].text, below[2].text
        if re.match(r"[a-z]+ [a-z]+ ", rest):
            yield from (name, rest)


def _subject(head: Line, below: Sequence[Line]) -> list[str]:
    """A compiler's `symbol: …` in any language: the first field under the quoted source."""
    if len(below) > 1 and below[1].text == "^":
        below = below[2:]
    if not below or not _LOCATED.match(head.text) or below[0].indent <= head.indent:
        return []
    text = below[0].text
    return [text] if _FIELD.match(text) and not NOISE.match(text) else []


def _explanation(head: Line, below: Sequence[Line]) -> list[str]:
    """Each sentence that is indented further explains the one before."""
    named = []
    indent = head.indent
    for line in below:
        if line.indent <= indent or not _SENTENCE.match(line.text) or NOISE.match(line.text):
            break
        indent = line.indent
        if NAMES_SOMETHING.search(line.text):
            named.append(line.text)
    return named[:1] + named[1:][-1:]
