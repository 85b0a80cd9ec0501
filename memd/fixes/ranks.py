"""How much a line of output says about an error, judged by its form and not by the tool."""

import re
from collections.abc import Sequence
from enum import IntEnum

from memd.fixes import languages
from memd.fixes.output import Line
from memd.fixes.signatures import EXCEPTION, LOCATION
from memd.fixes.wrappers import is_outcome, is_wrapper

_DETAIL_REACH = 8


class Rank(IntEnum):
    NOISE = 0  # frames, quoted source, advice, progress
    OUTCOME = 1  # "build failed", and any other wrapper
    TEXT = 2
    TROUBLE = 3  # worded like a complaint
    LOGGED = 4  # marked as an error, though the program may have gone on
    ERROR = 5


NOISE = re.compile(
    r"""
      at\ .*(?:\)|:\d+|\{|line\ \d+\.?)$ | File\ ".*",\ line | from\ \S+:\d+ | Traceback\ \(
    | \.\.\.\ \d+\ | >?\ *+\d*\ *\| | -->\  | =\ (?:note|help) | \W*$ | [-=_*]{3,}\ .*[-=_*]{3}$
    | (?:raise|throw|return|except|catch|import|def|if|const|let|var)\b(?!:) | [$+]\  | LINE\ \d+:
    | (?:\S+\ ){0,2}(?i:warning|note|hint|help|usage|info|debug|notice|\w+warning)(?:\[\w+\])?:
    | [✓✔√] | (?:ok|PASS(?:ED)?|RUN|SKIP(?:PED)?)\b | .*(?:\ PASSED|\.\.\.\ ok$|\ SKIPPED)
    | (?:Please|Try|See|Run|Re-run|Use|For\ more|To\ see|A\ complete\ log|Require\ stack)\b
    | During\ handling\ of | The\ above\ exception | Node\.js\ v | .*:\ [Ii]n\ function[ ]
    | stack\ (?:backtrace|traceback): | \S+:\d+:\ in\ (?:main\ chunk|(?:function|local|method)\ )
    | \S+:\d+:\ (?:in\ \S+|[\w.]+)$ | g?make\S*\ (?:Entering|Leaving)
    | (?:code|errno|syscall):?\ \S+$ | Hint: | >\ \S+@\d | .*\ is\ deprecated
    """,
    re.VERBOSE,
)
# What a runner prints around a step, whether or not it fails.
ROUTINE = re.compile(
    r"""
      >\ (?:Task|Configure|Run\ with|Get\ more)\  | \[\ *\d+(?:%|/[\d,]+)\] | Step\ \d+/\d
    | (?:\#\d+|>)\ (?:\[|DONE|CACHED) | \d+\ actionable | (?:checking|Requirement\ already)[ ]
    | --\ (?:Looking|Performing|Check|Detecting) | cargo:\S+= | ---\ stdout
    | \S*make\[\d+\]:\ [^:*]*['“"]/
    | (?:System|cwd|node(?:-gyp)?\ -v)\ \S+(?:\ \S+)?$ | command\ " | (?>\S+@\d)\S*\ \S+:\ `
    | (?:->\ )?\[Help\ \d | After\ correcting | mvn\ <args> | This\ is\ probably\ not | /\S+$
    | Call\ Stack | (?:info|ℹ)\  | .*:\ finished\ with\ status | Deprecated\ Gradle | You\ can[ ]
    | Some\ errors\ have\ detailed | Total\ time: | \d+:\ \S+$
    | Bitte\  | Veuillez\  | Por\ favor\  | 请确认
    """,
    re.VERBOSE,
)
_OUTCOME = re.compile(
    r"""
      collecting\  | Tests?(?:\ run|\ Suites|\ result)?:\  | (?:path|location|workspace)\ /
    | in\ (?>\S*[./]\S)\S*(?:\ [\d:-]+)?$ | \[end\ of\ output | To\ \S+$
    """,
    re.VERBOSE,
)
# What follows is the output of the step that failed.
OPENER = re.compile(r"(?i)(?:--- |\[)?(?:stderr|\d+ lines of output|caused by|output)[\]:]?$")
THROWN = re.compile(
    rf"""(?:{LOCATION}\ |Exception\ in\ thread\ "[^"]*"\ |Caused\ by:\ |--->\ |Uncaught\ |\[
          |Unhandled\ exception\.\ |(?:FAILED|ERROR)\ .*?\ -\ |[×●]\ )?
        (?:(?:{EXCEPTION})(?:\ \[\w+\])?(?::\ |:?$|\ at\ \S+:\d+$)
          |(?:[a-z_]\w*\.)+[A-Z]\w+(?::\ |\ at\ \S+:\d+$)|Error\ \[\w+\]:\ )
      | Caused\ by:\ Error:[ ]
      | {LOCATION}\ .*\((?:{EXCEPTION})\)$""",
    re.VERBOSE,
)
LABELLED = re.compile(
    rf"""(?:{LOCATION}\ |\S+\ ?:\ |PHP\ |\d+:\d+\ +)?
        (?i:fatal\ error|parse\ error|error|fatal|panic)(?:\[\w+\]|\ [A-Z]+\d+|\ \d+\ \(\w+\))?:
      | CMake\ Error | [eE]:\ | thread\ '.*panicked | Undefined\ symbols | Error\ (?:from|response)
      | .*(?:undefined\ reference\ to|multiple\ definition\ of|command\ not\ found|cannot\ find\ -l)
      | (?>\S*make)\S*\ \*\*\* | \S+:\ \d+:\ \S+:\ not\ found
      | !\ \[(?:remote\ )?rejected | CONFLICT\ \( | \S*ERR_[A-Z_]+\  | \d+:\d+\ +error\ """,
    re.VERBOSE,
)
_LOCATED = re.compile(
    rf"(?:\S+: )?(?!\w+\(\d){LOCATION} \S|.* at \S+ line \d+(?:\.$|, )|error [A-Z]"
)
_TROUBLE = re.compile(
    r"\b(?:errors?|fail(?:ed|s|ure)|cannot|can't|could(?: not|n't)|unable to|not found|no such"
    r"|denied|refused|invalid|missing|unknown|undefined|unrecognized|unexpected|unsupported"
    r"|timed out|already|(?:does|is|are|was)(?: not|n't)|is no|must be|required|forbidden"
    r"|unauthorized|unbound|out of memory|segmentation fault|killed|no space)\b|^no \w+",
    re.IGNORECASE,
)


def rank_of(lines: Sequence[Line], number: int) -> Rank:
    text, indent, alarmed, calm, _ = lines[number]
    above = lines[number - 1]
    quoted = number > 0 and indent > above.indent and above.text.startswith('File "')
    if calm or quoted or NOISE.match(text) or ROUTINE.match(text):
        return Rank.NOISE
    labelled = LABELLED.match(text)
    is_heading = labelled and is_outcome(text) and goes_on(lines, number)
    if is_heading and not _stands_alone(lines_below(lines, number)[0].text):
        return Rank.ERROR
    if _OUTCOME.match(text) or OPENER.match(text) or is_outcome(text) or is_wrapper(text):
        return Rank.OUTCOME
    if labelled or THROWN.match(text):
        return Rank.ERROR
    if _LOCATED.match(text):
        return Rank.ERROR if alarmed else Rank.LOGGED
    if alarmed or text.startswith(("Cannot find module", "expect(")):  # test runners drop `Error:`
        return Rank.LOGGED
    return Rank.TROUBLE if complains(text) else Rank.TEXT


def _stands_alone(text: str) -> bool:
    return bool(LABELLED.match(text)) or is_wrapper(text)


def complains(text: str) -> bool:
    return bool(_TROUBLE.search(text) or languages.TROUBLE.search(text))


def goes_on(lines: Sequence[Line], number: int) -> bool:
    below = lines_below(lines, number)
    return lines[number].text.endswith(":") and bool(below) and not NOISE.match(below[0].text)


def lines_below(lines: Sequence[Line], number: int) -> list[Line]:
    return [line for line in lines[number + 1 : number + 1 + _DETAIL_REACH] if line.text]
