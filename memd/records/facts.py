"""What a `MEMORY.md` says by itself: all but the lines that point to records."""

import re
from typing import NamedTuple

from memd.records import header
from memd.records.encoding import decode, with_newlines

_SUFFIX = r"\.(?:md|markdown|mdc)\b"
_LINK_LINE = re.compile(
    rf"""[\s>]*+ (?: (?:[-*+•|]|\d++[.)]|\#++) \s++ (?:\[[ x]\]\s++)? )?  # an item's marker
    (?: (?: [^\w\s\[]{{1,10}}+ | [\d-]{{10}} ) \s++ | [(\[] \w++ [)\]] \s++ )??  # a badge or a date
    # A label. More words than these are a statement, which only cites the record.
    (?: (?: [^\[\]\s]{{1,30}}+ \ ){{0,2}} [^\[\]\s]{{1,30}}? \s*+ (?:[:：—–→|]|(?<=\s)-) )??
    [\s*_`]*+ (?:see:?\s++)?
    (?: \[\[ (?!\s) [^\[\]]++ \]\]
      | \[ (?: \\. | [^\[\]\\] | \[ [^\[\]]*+ \] )*+ \]
        \( \s*+ (?!<?https?:) (?: \( [^()]*+ \) | [^()\#] ){{0,1000}}? {_SUFFIX}
      | \[ [^\[\]]++ \]: \s*+ (?!<?https?:) \S{{0,1000}}? {_SUFFIX}
      # A bare name, unless it is likely one of the project's, such as README.md or docs/api.md.
      | (?-i:(?![A-Z_]++\.)) [^\s`*/]{{1,200}}? {_SUFFIX} [`*]*+ \s*+ (?:[-:：—–|(]|$)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_OWN_ITEM = re.compile(r"\s*+(?:[-*+•]|\d++[.)])\s")
_TABLE_RULE = re.compile(r"(?=.*\|)[\s|:-]++")
_LEAD_IN = re.compile(r"\s*+(?:#{1,6}\s.*|[-=*_\s]*+)")


class Facts(NamedTuple):
    """Lines that follow one another."""

    line: int  # of the file, from 1
    text: str


def facts_in(data: bytes) -> list[Facts]:
    text = with_newlines(decode(data).text)
    body = header.split(text).body
    first = text.count("\n", 0, len(text) - len(body)) + 1
    runs: list[tuple[int, list[str]]] = [(first, [])]
    link_margin = None  # of the link line above, which may wrap
    for number, line in enumerate(body.split("\n"), first):
        margin = len(line) - len(line.lstrip())
        if _LINK_LINE.match(line):
            link_margin = margin
        elif link_margin is None or margin <= link_margin or _OWN_ITEM.match(line):
            link_margin = None
            runs[-1][1].append(line)
            continue
        runs.append((number + 1, []))
    found = (Facts(line, _without_lead_in(lines)) for line, lines in runs)
    return [facts for facts in found if facts.text]


def _without_lead_in(lines: list[str]) -> str:
    """Headings, and the head of a table, at their end belong to the link lines that follow."""
    end = len(lines)
    while end > 0:
        if _TABLE_RULE.fullmatch(lines[end - 1]):
            end -= 2
        elif _LEAD_IN.fullmatch(lines[end - 1]):
            end -= 1
        else:
            return "\n".join(lines[:end])
    return ""
