"""Reading the status of a decision record (ADR), wherever its template puts it."""

import re

_REACH = 2000  # characters; a status further down is that of some part
_FENCED = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|<!--.*?-->", re.MULTILINE | re.DOTALL)
_STATUS = re.compile(
    r"^\#{1,6}[ \t]*(?:\d+\.?[ \t]*)?[*_]*status[*_: \t]*\n(?P<section>(?:(?!\#).*\n?)*)"
    r"|^status[ \t]*\n[-=]+[ \t]*\n(?P<underlined>(?:(?!\#|.+\n[-=]{3}).*\n?)*)"
    r"|^[-*+>|#_ \t]*status[*_ \t]*[:|](?P<line>.*)",
    re.IGNORECASE | re.MULTILINE,
)
# adr-tools spells it with a c. A template's list of choices, or a part, does not count.
_SUPERSEDED = re.compile(
    r"^(?:[\W_]|\d)*(?:(?:accepted|approved|deprecated|obsolete)[^|/\n]{0,30}?[,;(→>—–-] *[*_]*)?"
    r"(?:(?:this \w+|it) (?:is|was|has been) )?super[sc]eded(?![a-z])"
    r"(?![*_ ]*(?:[/|] *[a-z]|\(?(?:in part|part))|[*_ ]*(?:by)?[*_ :]*(?:$(?<=:)|n/a|none|-$))",
    re.IGNORECASE | re.MULTILINE,
)
_UNTICKED = re.compile(r"^[ \t]*[-*+] \[ \].*", re.MULTILINE)


def is_superseded(status: str, body: str) -> bool:
    """`status` is the header's. Without one, the first that the body states counts."""
    if not status:
        opening = body[:_REACH]
        if "super" not in opening.lower():
            return False
        found = _STATUS.search(_FENCED.sub("", opening))
        status = "".join(filter(None, found.groups())) if found else ""
    return bool(_SUPERSEDED.search(_UNTICKED.sub("", status)))
