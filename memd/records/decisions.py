"""Reading the status of a decision record (ADR), wherever its template puts it."""

import re

_REACH = 3000  # characters
_FLAGS = re.IGNORECASE | re.MULTILINE
# Code, comments, what is struck out and boxes that are not ticked.
_UNSAID = re.compile(
    r"^[ \t]*(```|~~~)(?s:.*?)(?:^[ \t]*\1|\Z)|<!--(?s:.*?)-->|~~.*?~~|^[ \t]*[-*+] \[ \].*", _FLAGS
)
_STATUS = re.compile(
    r"^\#{1,6}[ \t\d.*_]*status[*_: \t]*\n(?P<section>(?:(?!\#).*\n?)*)"
    r"|^status[ \t]*\n[-=]+[ \t]*\n(?P<underlined>(?:(?!\#|.+\n[-=]{3}).*\n?)*)"
    r"|^[-*+>#_ \t]*status[*_ \t]*:(?P<line>.*)"
    r"|^[|*_ \t]*status[*_: \t]*\|(?P<cell>[^|\n]*+)\|?[ \t]*$",
    _FLAGS,
)
_DECORATION = re.compile(r"^(?:[^a-z\[]|\[x\])*|[*_]", re.IGNORECASE)
_SUPERSEDED = re.compile(
    r"(?:(?:accepted|approved|deprecated|obsolete)[^|/]{0,30}?[,;(→>—–-] *)?"
    r"(?:(?:this \w+|it) (?:is|was|has been) )?"
    r"super[sc]eded(?![a-z])(?P<rest>.*)",  # adr-tools spells it with a c
    re.IGNORECASE,
)
_NOT_QUITE = re.compile(r" *(?:[/|]|\(?(?:in )?part)| *by:? *(?:$|n/a|none|[-—]$)", re.IGNORECASE)
_CHOICES = re.compile(r"^[-*+] +proposed\W*$", _FLAGS)


def is_superseded(status: str, body: str) -> bool:
    """`status` is the header's, which counts before the body's. In doubt, a record stays."""
    status = status or _status_in(body[:_REACH])
    if _CHOICES.search(status):  # a template
        return False
    for line in status.splitlines():
        found = _SUPERSEDED.match(_DECORATION.sub("", line).strip())
        if found and not _NOT_QUITE.match(found["rest"]):
            return True
    return False


def _status_in(opening: str) -> str:
    """A text with several lists decisions, and is none itself."""
    if "super" not in opening.lower():
        return ""
    statuses = _STATUS.findall(_UNSAID.sub("", opening))
    return "".join(statuses[0]) if len(statuses) == 1 else ""
