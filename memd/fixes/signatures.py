"""What stays the same when an error returns: its message without places, times and addresses.

The rules it keeps:
- When in doubt, a word stays. A repeat that is missed costs less than a wrong fix.
- A message depends on the error alone, so that two machines name its record alike.
"""

import re

from memd.fixes.languages import in_english_form
from memd.fixes.output import TIME
from memd.records.names import digest

MAX_MESSAGE = 400
_MAX_READ = 5000  # more than a headline and its details come to
_MIN_WORDS_WITHOUT_TYPE = 3

EXCEPTION = (
    r"(?:[A-Za-z_]\w*(?:\.|::|\\))*+(?:[A-Z][\w$]*(?:Error|Exception|Fault)|Exception)"
    r"|(?:\w+\.)+(?:errors?|exceptions?|exc)\.[A-Z]\w+|(?:[A-Z]\w+::)+[A-Z]\w+"
)
_SOURCE = (
    r"(?:pyx?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|rb|p[lm]|php|cs|csproj|c|cc|cpp|cxx"
    r"|o|swift|exs?|dart|lua|sh|tf)"
)
_FILE = r"(?:[A-Za-z]:)?[^\s:'\"(),]"
LOCATION = (
    rf"(?:psql:|file://|<internal:)?(?:{_FILE}+(?::\d+(?::\d+)?|\(\d+(?:,\d+)*\)|:\[\d+,\d+\]|:\(\.[^)]*\))"
    rf"|[/~][^:]{{1,200}}\.\w+(?::\d+)+)(?::in\ [`'][^']*')?(?::|\ -|(?=\ ))"
)
_LABEL = r"(?i:(?:php\ )?(?:fatal|parse)\ error|error|fatal|panic)"
_LEAD = re.compile(
    rf"""(?:
      {LOCATION} | \S+:\ (?:-c:\ |eval:\ )?(?:line\ )?\d+: | -?(?:\S*/)?(?:ba|z|da|k)?sh:(?:\d+:)?
    | g?make(?:\[\d+\])?: | \*\*\* | (?:\S*/)?(?:[\w-]+-)?(?:ld|ld\.\w+|env):
    | (?:FAILED|ERROR)\ (?:\S+|(?>\S+\[).*?\])\ -
    | Exception\ in\ thread\ "[^"]*" | Caused\ by: | --->
    | Uncaught(?:\ \(in\ promise\))? | Unhandled\ (?:exception|rejection)[.:]?
    | thread\ '[^']*'\ (?:\(\d+\)\ )?panicked\ at\ \S+: | CMake\ Error(?:\ at\ .*?\))?:
    | Failed\ to\ execute\ goal\ (?>.*?on\ project\ )[^:]+:
    | Execution\ failed\ for\ task\ '[^']*'\.
    | [a-z][\w.-]*:\ (?=\S+\.{_SOURCE}:\d) | \[ERROR\]
    | \S+\ ?:\ (?={_LABEL}\b) | {_LABEL}(?::|(?=\[\w+\]:|\ [A-Z]+\d+:)) | error\ (?=[A-Z])
    | [eE]:\  | [×✖✗✘●>][ ]
    )\s*""",
    re.VERBOSE,
)
_INNER_EXCEPTION = re.compile(rf"(?<=[:\]-] )(?:{EXCEPTION}): ")
_TYPE = re.compile(rf"(?:{EXCEPTION}|\[?[A-Z]+\d+\]?)(?: \[\w+\])?: ")
_ABSOLUTE_PATH = re.compile(
    r"(?P<lead>\b(?:in|at|from|under|directory|repository|folder|GET|POST|PUT|PATCH|DELETE) "
    r"['\"]?)?(?<![\w.:/>)*@-])(?P<path>(?<=')/[^'\n:]+(?=')"
    r"|(?:file://|~|[A-Za-z]:)?[/\\](?=\W{0,100}?[\w/])[^\s'\"():,;<>\[\]]*[\w/])"
)
_SYSTEM_PATH = re.compile(r"/(?:etc|dev|proc|sys|run|s?bin|var/(?:run|log))/")
_SCRATCH_NAME = re.compile(r"\.?tmp[\w.-]{6,}|cc\w{6}\.\w+")
_QUOTES = str.maketrans(dict.fromkeys('`‘’“”"', "'"))

# In order: each is replaced before the next is looked for.
_VARYING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # Advice, and remarks on the machine.
        (r"[.,;]? \(?(?:[Dd]id you mean|Perhaps you meant|Maybe you meant)\b.*", ""),
        (r" \((?:@INC|from versions:|you may need|os error|unknown location)[^)]*\)?", ""),
        (r"\[(?:Errno|WinError) -?\d+\] |,? needed by '[^']*'|\. +Stop\.$| -> \[Help \d\]", ""),
        (r",? (?:benötigt von|nécessaire pour|necesario para|требуемой для) '[^']*'", ""),
        (r"'[^']*' に必要な|, 由'[^']*' ?需求", ""),
        (r" \((?:/|~/|[A-Z]:\\)[^()]*\)| \[\S+\.\w+proj\]| \[recovered\]| imported from \S+", ""),
        (r"^(?:command not found: (\S+)|(\S+): not found)$", r"\1\2: command not found"),
        # Places in the source.
        (r",? (?:at|in|on) \S+ (?:on )?line \d+(?:, <\w*> line \d+)?", ""),
        (rf" (?:at|in|from) '?{_FILE}+(?:\.{_SOURCE}(?::\d+)*|\.\w+(?::\d+)+)'?(?![\w/])", ""),
        (rf"(?<!\S)\(?{_FILE}+\.{_SOURCE}(?::\d+)+\)?:? ?| \(\d+:\d+\)", ""),
        (r"(?i)\b(line|column|col|char|character|position|offset|byte|row)[ :]+\d+", r"\1 <n>"),
        # Times, addresses and generated names.
        (rf"(?<![\w:]){TIME}|\b\d{{4}}-\d\d-\d\d\b", "<time>"),
        (r"(?<=://)[^/\s@]+@|(?<=\w)\?\w+=[^\s']*", ""),
        (r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]{5,}\b", "<id>"),
        (r"(?<=-)(?=[a-z]*\d)[a-z0-9]{8,10}-[a-z0-9]{5}\b", "<id>"),
        (r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b", "<id>"),
        (r"(?<![\w.=])(?:\d{1,3}(?:\.\d{1,3}){3}|localhost|\[::1?\]|::1?(?=:\d))(?!\w)", "<host>"),
        (r"(?<=:)(?:3[3-9]|[45]\d|6[0-5])\d{3}\b", "<n>"),
        (r"(?<![\w.])\d+(?:\.\d+)? ?(?:[mnµ]?s|secs?|(?:milli)?seconds?|minutes?)\b", "<time>"),
        (r"(?<![\w.])\d+(?:\.\d+)? ?(?:[kKMGT]i?B|bytes)\b", "<size>"),
        (
            r"(?i)\b(pid|process|thread|goroutine|attempt|retry|id|index|length|len|size|capacity)"
            r"( is |[ :=#]+)-?\d+\b",
            r"\1\2<n>",
        ),
        (r"(?<=range )\[[\d:-]+\]", "[<n>]"),
        (r"(?<![\w.-])(?<!code )(?<!rror )(?<!STATE )\d{6,}\b", "<n>"),
        (r"\b(current branch|tip of branch) \S+", r"\1 <name>"),
        (r"(?<=\[rejected\]) \S+ -> \S+", ""),
    )
]
NAMES_SOMETHING = re.compile(
    r"(?<!\w)['\"`‘][^'\"`][^'\"`‘]*['\"`’]|\w[_/]\w|\w\.\w|[a-z][A-Z]|\d{3}"
)
_PORT_TAKEN = re.compile(r"(?i)already (?:in use|allocated)|EADDRINUSE")
_PORT = re.compile(r"(?:<host>)?:\d{2,5}\b|(?<=[Pp]ort )\d+|(?<=', )\d+")
_WORD = re.compile(r"[\w@$]+(?:[./-]+[\w@$]+)*|[^\w\s'.,:]")


def message_of(line: str) -> str:
    """An error's line without what differs from one occurrence to the next."""
    text = without_lead(in_english_form(" ".join(line[:_MAX_READ].split())))
    if inner := list(_INNER_EXCEPTION.finditer(text)):
        text = text[inner[-1].start() :]
    if ruby := re.fullmatch(rf"(.*) \(({EXCEPTION})\)", text):
        text = f"{ruby[2]}: {ruby[1]}"
    text = text.translate(_QUOTES)
    for pattern, replacement in _VARYING:
        text = pattern.sub(replacement, text)
    text = _ABSOLUTE_PATH.sub(_short_path, text)
    if _PORT_TAKEN.search(text):  # whereas the port that refuses a connection names the service
        text = _PORT.sub("<port>", text)
    return " ".join(text.split())[:MAX_MESSAGE].rstrip(" .:")


def without_lead(text: str) -> str:
    """A line without the places, labels and names of tools that stand before its message."""
    while (lead := _LEAD.match(text)) and lead.end() < len(text):
        text = text[lead.end() :]
    return text


def names_something(line: str) -> bool:
    return bool(NAMES_SOMETHING.search(message_of(line).split(": ", 1)[-1]))


def signature_of(kind: str, message: str) -> str:
    return digest(f"{kind}\n{message}", 10)


def is_same(one: str, other: str) -> bool:
    """Whether two messages are surely one error. One may lack the type, or quote in another way."""
    (type_, words), (other_type, other_words) = _parts(one), _parts(other)
    if words != other_words:
        return False
    if type_ and other_type:
        return type_ == other_type
    return len(words) >= (_MIN_WORDS_WITHOUT_TYPE if type_ or other_type else 1)


def _parts(message: str) -> tuple[str, list[str]]:
    typed = _TYPE.match(message)
    rest = message[typed.end() :] if typed else message
    if re.match(r"[A-Z][a-z']* ", rest):
        rest = rest[0].lower() + rest[1:]
    return re.findall(r"\w+", typed[0])[-1] if typed else "", _WORD.findall(rest)


def _short_path(found: re.Match[str]) -> str:
    """A file's name says what is missing; the folders above it say whose machine it was."""
    lead, path = found["lead"] or "", found["path"]
    if lead[:1].isupper() or _SYSTEM_PATH.match(path):
        return found[0]
    name = re.split(r"[/\\]", path.rstrip("/"))[-1]
    is_place = (lead and "." not in name) or name.isdecimal() or _SCRATCH_NAME.fullmatch(name)
    return lead + ("<path>" if is_place else name)
