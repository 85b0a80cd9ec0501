"""Places in commands and addresses that are meant for a credential."""

import re
from collections.abc import Iterator

from memd.records.secrets.values import Finding, look_of

_ARGUMENTS = r"[ ](?:(?:[^\n|;&]|(?<=\\)\n){0,200}?[ ])?"  # also on continued lines
_VALUE = r"""(?![$<\[])(?P<value>"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s"'`&;]+)"""

# A short option means a password only to certain programs.
_IN_COMMAND = re.compile(
    rf"""
    \b(?: (?:mysql\w{{0,20}}|mariadb|sshpass) {_ARGUMENTS} -p (?:(?<=sshpass[ ]-p)[ ])?
        | (?:login|mongo\w{{0,20}})           {_ARGUMENTS} -p[ ]
        | redis-cli                           {_ARGUMENTS} -a[ ]
        | (?:sqlcmd|zip|unzip)                {_ARGUMENTS} -P[ ]
        | ldap\w{{0,20}}                      {_ARGUMENTS} -w[ ]
        | curl {_ARGUMENTS} (?:-[a-zA-Z]{{0,4}}u[ ]?|--user[ =]) ['"]?[^\s:]{{0,100}}:
        | (?i:identified[ ]by)[ ]
    ) {_VALUE}
    """,
    re.VERBOSE,
)
_PIPED = re.compile(rf"\becho[ ](?:-n[ ])?{_VALUE}[ ]\|.{{0,200}}?--(?:password-stdin|with-token)")
_IN_PAIR = re.compile(
    r"""(?i:auth)[=( ]{1,4}["'][^"'\n]{0,100}["'], ?(?P<value>["'][^\s"']{8,200})"""
)
# A password in an address may hold "/" and "@". Digits alone would be a port.
_IN_URL = re.compile(r"""://[^\s:/@]{0,100}:(?!\d{1,5}/)(?P<value>[^\s"'`]{8,200})@""")
_AS_USER = re.compile(r"://(?P<value>[\w.~%+=-]{16,200})(?::[\w-]{0,20})?@")
_IN_GO_DSN = re.compile(r":(?P<value>[^\s:]{8,200})@tcp\(")
_SIGNATURE = re.compile(r"[?&](?i:(?:x-\w{1,10}-)?sig(?:nature)?)=(?P<value>[\w%+/=-]+)")

# In notes, `nearby` finds these where the value looks real.
_NAMED = re.compile(
    rf"""
    (?: (?i:passw(?:or)?d|_pass|_pwd|secret|token|(?:api|access|secret|private)[_-]?key)=
      | --(?:[a-z]+-)*(?:password|passwd|pass|secret|token|api-?key)[ ]+(?!-)
      | (?i:authorization:[ ](?:bearer|basic|token)|x-api-key:)[ ]
    ) {_VALUE}
    """,
    re.VERBOSE,
)
_AFTER_USER = re.compile(r"://[^\s:/@]{0,100}:(?P<value>[^\s/@$]{1,200})(?=@)")

_PLACES = (
    ("password in a command", _IN_COMMAND),
    ("password in a command", _PIPED),
    ("password", _IN_PAIR),
    ("password in a URL", _IN_URL),
    ("password in a URL", _AS_USER),
    ("password in a URL", _IN_GO_DSN),
    ("signed address", _SIGNATURE),
)


def find(text: str) -> Iterator[Finding]:
    for kind, place in _PLACES:
        for found in place.finditer(text):
            value = found["value"].rstrip(".,").strip("\"'")
            if look_of(value):
                start = text.index(value, found.start("value"))
                yield Finding(kind, start, start + len(value))


def find_any_value(text: str) -> Iterator[Finding]:
    for place in (_IN_COMMAND, _NAMED, _AFTER_USER):
        for found in place.finditer(text):
            yield Finding("password", *found.span("value"))
