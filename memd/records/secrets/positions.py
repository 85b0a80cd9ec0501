"""Places in commands, addresses and headers that are meant for a credential."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memd.records.secrets.patterns import matches
from memd.records.secrets.values import Finding, Look, Span, look_of, value_at


class _Position(NamedTuple):
    kind: str
    hints: tuple[str, ...]  # one of these is in any match, lower-cased
    lead: str  # what stands before the value
    is_sure: bool = False  # in a command, whatever stands there is the credential


# A command's other arguments, also on continued lines.
_ARGUMENTS = r"(?:(?:[^\n|;&]|(?<=\\)\n){0,200}?[ \t])?"
_USER = r"""['"]?[^\s:]{1,100}:"""


def _option(programs: str, option: str, *, is_sure: bool = False) -> _Position:
    """An option of one of `programs`, which are separated by spaces."""
    names = tuple(programs.split())
    lead = rf"\b(?:{'|'.join(names)})\w{{0,20}} {_ARGUMENTS}{option}"
    return _Position("password in a command", names, lead, is_sure)


_POSITIONS = (
    _Position(
        "password",
        ("password=", "passwd=", "_pass=", "_pwd="),
        r"(?i:passw(?:or)?d|_pass|_pwd)=",
        is_sure=True,
    ),
    _Position(
        "secret key",
        ("secret=", "token=", "key="),
        r"(?i:secret|token|(?:api|access|secret|private)[_-]?key)=",
        is_sure=True,
    ),
    _Position(
        "password in a command",
        ("-pass", "-secret ", "-token ", "key "),
        r"--(?:[a-z]+-)*(?:password|passwd|pass|secret|token|api-?key) +(?!-)",
        is_sure=True,
    ),
    _Position(
        "authorization header",
        ("authorization:", "x-api-key:"),
        r"(?i:authorization: (?:bearer|basic|token)|x-api-key:) ",
        is_sure=True,
    ),
    _Position("password", ("identified ",), r"(?i:identified (?:with \w{1,40} )?by) +"),
    _Position(
        "password",
        ("auth", "login", "credential"),
        r"""(?i:auth|login|credentials?)(?: ?[=:] ?)?[(\[]["'][^"'\n]{1,100}["'], ?(?=["'])""",
    ),
    _Position(
        "password",
        ("login", "cred", "auth", "pass"),
        r"""(?i:login|creds|credentials?|auth|pass(?:word)?)["'*]{0,2}(?: ?[=:]\**| is| are) ?"""
        r"""[`"']?(?!https?:)[\w@.-]{1,60}(?<!sha256)[:/](?![/\w]{0,20}/)""",
    ),
    _Position(
        "signed address", ("sig=", "signature="), r"(?i:[?&](?:[\w-]{1,20}-)?sig(?:nature)?=)"
    ),
    _Position(
        "session cookie",
        ("cookie", "sess"),
        r"(?:(?i:cookie[^\n]{0,200}?(?:sess|sid|remember)[\w.-]{0,20})|JSESSIONID|PHPSESSID)=",
    ),
)
_OPTIONS = (
    _option("mysql mariadb sshpass", r"-p(?:(?<=sshpass -p) )?", is_sure=True),
    _Position("password in a command", ("login ",), rf"\blogin {_ARGUMENTS}-p ", is_sure=True),
    _option("curl", rf"(?:-u|--user) {_USER}", is_sure=True),
    _option("curl", r"(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =])['\"]?[^\s:]{0,100}:"),
    _option("mysql mariadb mongo login 7z rar cqlsh", "-p[ =]?"),
    _option("redis-cli valkey-cli", "-a "),
    _option("sqlcmd bcp isql zip unzip mosquitto ipmitool", "-P ?"),
    _option("ldap", "-w ?"),
    _option("openssl", "-[kK] "),
    _option("ssh-keygen", "-[NP] "),
    _option("smbclient rpcclient", r"-U ?['\"]?[^\s%]{1,100}%"),
    _Position("password in a command", (" -a ", "--auth"), rf" (?:-a|--auth)[ =]{_USER}(?!//)"),
    _Position("password in a command", (" -p",), r" -[uU] ?[\w@.-]{1,60} -[pP] ?"),
    _Position(
        "password in a command",
        ("-stdin", "--with-token", "sudo -s", "chpasswd"),
        r"\b(?:echo|printf) (?:-n )?(?=\S{8,300} ?\|[^\n|]{0,200}"
        r"(?:password-stdin|--with-token|sudo -S|chpasswd))",
    ),
)
_OPTION = re.compile(r"-(?<=\s-)-?[A-Za-z]")
_ANY_VALUE = r"""(?![$<\[])(?P<value>"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s"'`&;]+)"""
_ANY_PASSWORD_IN_URL = re.compile(r"://[^\s:/@]{0,100}:(?P<value>[^\s/@$]{1,200})(?=@)")

# Here the value ends at the host, so it is read along with its place.
_IN_ADDRESSES = (
    (("://",), r"://[^\s:/]{0,100}:(?!\d{1,5}/)(?P<value>[^\s\"'`]{8,200})@(?=[\w\[$<{])"),
    (("://",), r"://(?<!ssh://)(?P<value>[\w.~%+=-]{12,300})(?::[\w-]{0,20})?@"),
    (("@tcp(", "@unix("), r"(?<![^\s\"'`=(])\w{1,60}:(?P<value>\S{8,200})@(?:tcp|unix)\("),
    (("sqlplus ", "oracle:"), r"(?:sqlplus |oracle:thin:)\w{1,60}/(?P<value>\S{8,200})@"),
)


def credentials_in_position(text: str, lowered: str) -> Iterator[Finding]:
    """The values that stand in such a place and look real."""
    if "@" in text:
        for hints, regex in _IN_ADDRESSES:
            for found in matches(regex, text, hints, lowered):
                if look_of(found["value"]):
                    yield Finding("password in a URL", *found.span("value"))
    positions = _POSITIONS
    if _OPTION.search(text):
        positions += _OPTIONS
    for position in positions:
        for lead in matches(position.lead, text, position.hints, lowered):
            value = value_at(text, lead.end())
            if value and (value.look is not Look.CHOSEN or "password" in position.kind):
                yield Finding(position.kind, value.start, value.end)


def anything_in_sure_position(text: str) -> Iterator[Span]:
    """In prose these would cry wolf, so they are for captured text alone."""
    for found in _ANY_PASSWORD_IN_URL.finditer(text):
        yield found.span("value")
    for position in _POSITIONS + _OPTIONS:
        if position.is_sure:
            for found in re.finditer(position.lead + _ANY_VALUE, text):
                yield found.span("value")
