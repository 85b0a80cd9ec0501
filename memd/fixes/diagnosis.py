"""Finds the errors in a tool's output.

Each line gets a rank by its form, not by the tool that printed it. The lines of the best rank are
the errors. Where a headline does not tell one error from another, the lines below it are added.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from memd.fixes.output import Line, lines_in
from memd.fixes.signatures import EXCEPTION, LOCATION, MAX_MESSAGE, message_of

MAX_ERRORS = 5
_DETAIL_REACH = 8
_EXCERPT_LINES = 8


class Diagnosis(NamedTuple):
    message: str
    excerpt: str  # the lines that it came from
    vague: bool = False  # it says no more than that something failed
    labelled: bool = False  # its form, and not just its wording, makes it an error


class _Rank(IntEnum):
    NOISE = 0  # frames, quoted source, advice, progress
    OUTCOME = 1  # "build failed"
    TEXT = 2
    TROUBLE = 3  # worded like a complaint
    LOGGED = 4  # marked as an error, though the program may have gone on
    ERROR = 5


_NOISE = re.compile(
    r"""
      at\ .*(?:\)|:\d+|\{|line\ \d+\.?)$ | File\ ".*",\ line | from\ \S+:\d+ | Traceback\ \(
    | \.\.\.\ \d+\ | >?\ *\d*\ *\| | -->\  | =\ (?:note|help) | \W*$ | [-=_*]{3,}\ .*[-=_*]{3}$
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
_OUTCOME = re.compile(
    r"""
      g?make\S*\ \*\*\*\ (?:\[|Waiting) | .*\b(?:ld\ returned|linker\ command\ failed)
    | .*(?:could\ not\ compile|aborting\ due\ to|linking\ with\ \S+\ failed|failed\ to\ push\ some)
    | .*(?:returned\ non-zero\ exit|did\ not\ (?:complete|run)\ successfully|a\ non-zero\ code)
    | .*(?:Command\ failed|ELIFECYCLE|Lifecycle\ script|subprocess-exited-with|to\ rerun\ pass)
    | .*(?:while\ importing\ test\ module|Failed\ to\ import\ test\ module|:\ Compilation\ failure)
    | (?:---\ )?(?:FAIL(?:ED)?|not\ ok)\b(?!.*\ -\ .*:\ ) | ERROR:\ \w+\ \([\w.]+\)$
    | collecting\  | Tests?(?:\ run|\ Suites|\ result)?:\  | test\ .*FAILED$ | BEGIN\ failed
    | ERROR:\ (?:Job\ failed|script\ returned) | command\ (?:sh|failed)
    | (?:path|location|workspace)\ /
    """,
    re.VERBOSE,
)
_OUTCOME_WORDS = frozenset(
    """a aborted aborting above an and at build builds check checks cmake code collection command
    compilation compile compiled complete completed configuration configuring detected did due
    during encountered err error errors exception execution exit exited exiting fail failed failing
    failure failures fatal finished found generated happened has have in incomplete interrupted job
    m make more ms ninja non npm not occurred of one or output pass passed previous problem
    problems process ran result returned run s script see skipped some something status step
    stopped subcommand suite task terminated test tests the there to total unexpected unknown
    warning warnings was went were what with wrong zero""".split()  # noqa: SIM905
)
_THROWN = re.compile(
    rf"""(?:{LOCATION}\ |Exception\ in\ thread\ "[^"]*"\ |Caused\ by:\ |--->\ |Uncaught\ |\[
          |Unhandled\ exception\.\ |(?:FAILED|ERROR)\ .*?\ -\ |[×●]\ )?
        (?:(?:{EXCEPTION})(?:\ \[\w+\])?(?::\ |:?$)|(?:[a-z_]\w*\.)+[A-Z]\w+:\ |Error\ \[\w+\]:\ )
      | {LOCATION}\ .*\((?:{EXCEPTION})\)$""",
    re.VERBOSE,
)
_LABELLED = re.compile(
    rf"""(?:{LOCATION}\ |\S+\ ?:\ |PHP\ |\d+:\d+\ +)?
        (?i:fatal\ error|parse\ error|error|fatal|panic)(?:\[\w+\]|\ [A-Z]+\d+|\ \d+\ \(\w+\))?:
      | CMake\ Error | [eE]:\ | thread\ '.*panicked | Undefined\ symbols | Error\ (?:from|response)
      | .*(?:undefined\ reference\ to|multiple\ definition\ of|command\ not\ found|cannot\ find\ -l)
      | g?make\S*\ \*\*\* | \S+:\ \d+:\ \S+:\ not\ found | Execution\ failed\ for\ task
      | !\ \[(?:remote\ )?rejected | CONFLICT\ \( | \S*ERR_[A-Z_]+\  | \d+:\d+\ +error\ """,
    re.VERBOSE,
)
_LOCATED = re.compile(rf"(?:\S+: )?{LOCATION} \S|.* at \S+ line \d+(?:\.$|, )|error [A-Z]")
_TROUBLE = re.compile(
    r"\b(?:errors?|fail(?:ed|s|ure)|cannot|can't|could(?: not|n't)|unable to|not found|no such"
    r"|denied|refused|invalid|missing|unknown|undefined|unrecognized|unexpected|unsupported"
    r"|timed out|already|(?:does|is|are|was)(?: not|n't)|is no|must be|required|forbidden"
    r"|unauthorized|unbound|out of memory|segmentation fault|killed|no space)\b|^no \w+",
    re.IGNORECASE,
)
_NAMES_SOMETHING = re.compile(r"(?<!\w)['\"`‘][^'\"`]+['\"`’]|\w[_/]\w|\w\.\w|[a-z][A-Z]|\d{3}")
_BARE_EXCEPTION = re.compile(rf"(?:{EXCEPTION}):?|\w+Error: invalid syntax.*")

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
        (r"^Execution failed for task", r"> (.*)"),
        (r"^(?:error: )?(?:failed to|could not|unable to)", r"(?:Caused by: |\d: )(.+)"),
        (r"^Error: [A-Z][\w -]+$", r"(?!on |with |at |\d+:)([A-Z].* .*['\":].*|[A-Z].*\.$)"),
    )
]


def diagnose(output: str) -> list[Diagnosis]:
    """The errors in some output, the main one first. There is none only if it is blank."""
    lines = lines_in(output)
    ranks = [_rank(lines, number) for number in range(len(lines))]
    best = max(ranks)
    numbers = [n for n, rank in enumerate(ranks) if rank == best and lines[n].text]
    if not numbers:
        return []
    if best <= _Rank.TEXT:
        return [_last_words(lines, numbers, vague=best == _Rank.OUTCOME)]
    thrown = [number for number in numbers if _THROWN.match(lines[number].text)]
    found: dict[str, Diagnosis] = {}
    # A program dies of its last exception, whereas a compiler's first error causes the others.
    for number in [*_uncaught(lines, thrown), *(n for n in numbers if n not in thrown)]:
        diagnosis = _thrown(lines, number, thrown) if number in thrown else _read(lines, number)
        found.setdefault(diagnosis.message, diagnosis._replace(labelled=best == _Rank.ERROR))
        if len(found) == MAX_ERRORS:
            break
    return list(found.values())


def _rank(lines: Sequence[Line], number: int) -> _Rank:
    text, indent, alarmed, calm = lines[number]
    above = lines[number - 1]
    quoted = number > 0 and indent > above.indent and above.text.startswith('File "')
    if calm or quoted or _NOISE.match(text):
        return _Rank.NOISE
    labelled = _LABELLED.match(text)
    if _OUTCOME.match(text) or (_is_outcome(text) and not (labelled and _goes_on(lines, number))):
        return _Rank.OUTCOME
    if labelled or _THROWN.match(text):
        return _Rank.ERROR
    if _LOCATED.match(text):
        return _Rank.ERROR if alarmed else _Rank.LOGGED
    if alarmed or text.startswith(("Cannot find module", "expect(")):  # test runners drop `Error:`
        return _Rank.LOGGED
    return _Rank.TROUBLE if _TROUBLE.search(text) else _Rank.TEXT


def _is_outcome(text: str) -> bool:
    words = re.findall(r"[^\W\d_]+", text.lower())
    return _OUTCOME_WORDS.issuperset(words) and not re.search(r"\b[45]\d\d\b", text)


def _goes_on(lines: Sequence[Line], number: int) -> bool:
    below = _below(lines, number)
    return lines[number].text.endswith(":") and bool(below) and not _NOISE.match(below[0].text)


def _below(lines: Sequence[Line], number: int) -> list[Line]:
    return [line for line in lines[number + 1 : number + 1 + _DETAIL_REACH] if line.text]


def _read(lines: Sequence[Line], number: int) -> Diagnosis:
    parts = [lines[number].text, *_details(lines, number)]
    return Diagnosis(message_of(" ".join(parts)) or parts[0], "\n".join(parts))


def _details(lines: Sequence[Line], number: int) -> Iterator[str]:
    head, below = lines[number], _below(lines, number)
    for end, line in enumerate(below):
        if _LABELLED.match(line.text) and not head.text.endswith(":"):
            below = below[:end]
            break
    for headline, detail in _DETAILS:
        if headline.search(head.text):
            found = [match[1] for line in below if (match := detail.match(line.text))]
            if found:
                yield from list(dict.fromkeys(found))[:2]
                return
    causes = [b.text for a, b in pairwise(below) if a.text == "Caused by:"]
    if causes:
        yield causes[-1]
    elif _BARE_EXCEPTION.fullmatch(head.text) and not _goes_on(lines, number):
        source = (line for line in reversed(lines[max(number - 3, 0) : number]) if line.text)
        code = next((line.text for line in source if re.search(r"\w", line.text)), "")
        if code and not code.startswith(('File "', "Traceback")):
            yield f"in: {code.lstrip('> ')}"
    elif _goes_on(lines, number):
        yield below[0].text
        # A sentence that was wrapped before it came to the point.
        is_cut = len(below) > 1 and len(below[0].text) > 60 and not below[0].text.endswith(".")
        if is_cut and below[1].indent == below[0].indent and not _NOISE.match(below[1].text):
            yield below[1].text
    elif below and not _THROWN.match(head.text) and not _names_something(head.text):
        line = below[0]
        explains = line.indent > head.indent and re.match(r"[A-Z]\w* \S+ \S+ ", line.text)
        if explains and not _NOISE.match(line.text) and _NAMES_SOMETHING.search(line.text):
            yield line.text


def _names_something(text: str) -> bool:
    return bool(_NAMES_SOMETHING.search(message_of(text).split(": ", 1)[-1]))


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
    if not wrappers or _names_something(cause.excerpt):
        return cause
    outer = _read(lines, next((n for n in wrappers if _names_something(lines[n].text)), number))
    if outer == cause or cause.message in outer.message:
        return outer
    message = f"{outer.message}, caused by {cause.message}"[:MAX_MESSAGE]
    return Diagnosis(message, f"{outer.excerpt}\n{cause.excerpt}")


def _last_words(lines: Sequence[Line], numbers: list[int], vague: bool) -> Diagnosis:
    """Where nothing looks like an error, what was said last stands for it."""
    texts = [lines[number].text for number in numbers[-_EXCERPT_LINES:]]
    telling = len(texts[-1].split()) > 3 and _NAMES_SOMETHING.search(texts[-1]) and not vague
    messages = map(message_of, texts[-1:] if telling else texts[-3:])
    message = "; ".join(filter(None, messages))[:MAX_MESSAGE]
    return Diagnosis(message or texts[-1][:MAX_MESSAGE], "\n".join(texts), vague)
