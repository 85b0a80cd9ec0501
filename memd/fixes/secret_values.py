"""Values in mined steps that may be secrets.

Stricter than for other text: nobody chose to show these lines, and a weak password is one too. So
what follows the name of a secret goes, however it looks.
"""

import re

from memd.records.redaction import redact_captured
from memd.records.secrets import REDACTED

_KEY = r"""(?i:passw(?:or)?d|passphrase|(?<![a-z])(?:pass|pwd?|pin|auth|dsn|salt)(?![a-z])|secret
    |token(?![a-z])|credential|(?:api|access|private|signing|[_.-]).?key(?![a-z])
    |(?-i:[a-z](?:Pass|Pwd?|Key)|[A-Z]PASS)(?![a-z]))[\w.-]{0,40}"""
_SETTING = re.compile(
    rf"""({_KEY}['"\]]{{0,2}}(?:\n[ ]*value)?(?::\ ?\w+\ (?==))?[ ]*(?::=|=>|[:=,>])[ ]*)
      (?:[bf]?(['"`]).+?\2
        | (?!\$[A-Za-z_])[^\s'"`()\[\]{{}}=][^\n()\[\]{{}}]*(?:$|(?=\ \#)))""",
    re.VERBOSE | re.MULTILINE,
)
_ASSIGNED = re.compile(
    rf"""({_KEY}['"]?(?:=(?!=)|:\ +|\ =\ ))(?:(['"]).+?\2|(?!\$[A-Za-z_({{])[^\s'";]+)""",
    re.VERBOSE,
)
_IN_A_DSN = re.compile(r"(?<=\w:)[^\s:@'\"]{1,200}(?=@(?:tcp|unix)\()")
_OPAQUE = re.compile(r"(?<![\w+/=-])(?=[\w+/=-]*\d)[\w+/=-]*[A-Za-z0-9+]{24}[\w+/=-]*")
_NAME = (
    r"(?:(?i:passw(?:or)?d|passphrase|(?:require|store|key)pass|secret|api.?key|authorization)"
    r"|(?<![a-z])token|Token|TOKEN|_PASS\b)(?![a-z])[\w-]{0,40}"
)
_LOGS_IN = r"\b(?:auth ?= ?|login|authenticate)(?=\()|[Cc]onnect(?:ion)?\([^,\n]{0,200},"
_NAMED = re.compile(rf"(?:{_NAME}|{_LOGS_IN})['\"]?")
_LITERAL = re.compile(r"""(['"`])(?:\\.|(?!\1).)*+\1?""")
_VARIABLE = re.compile(r"""['"`](?:[A-Z]+_[A-Z_]+)?['"`]?""")
_BARE_VALUE = re.compile(r"^( +|:-|: +)(?![=:'\"`(\[{$|>])\S+$")
_GOES_ON = re.compile(r" ?[:=]? ?(?:[|>][+-]?|\(|\\|=|\"{3}|'{3})")
_ARGUMENTS = re.compile(rf"({_NAME} +)([^|;&\n]+)")
_ARGUMENT = re.compile(r"(?<!\S)(?!(?:set|add|put|create|generic)\b|\d?>)(-[\w-]+=)?(?!-)\S+")
_PIPED_IN = re.compile(r"\b(echo|printf) [^|\n]{1,300}(?=\|[^|\n]{0,300}(?i:passw|token|secret))")


def redact_source(text: str) -> str:
    """Lines of a file."""
    text = _SETTING.sub(rf"\1{REDACTED}", _without_named_values(redact_captured(text)))
    return _OPAQUE.sub(REDACTED, _IN_A_DSN.sub(REDACTED, text))


def redact_command(command: str) -> str:
    def without_arguments(found: re.Match[str]) -> str:
        return found[1] + _ARGUMENT.sub(rf"\1{REDACTED}", found[2])

    command = _ASSIGNED.sub(rf"\1{REDACTED}", _IN_A_DSN.sub(REDACTED, command))
    return _ARGUMENTS.sub(without_arguments, _PIPED_IN.sub(rf"\1 {REDACTED} ", command))


def _unless_a_variable(literal: re.Match[str]) -> str:
    return literal[0] if _VARIABLE.fullmatch(literal[0]) else REDACTED


def _without_named_values(text: str) -> str:
    lines, is_value = [], False
    for line in text.split("\n"):
        named = _NAMED.search(line)
        if is_value:
            lines.append(line.removesuffix(line.lstrip()) + REDACTED)
        elif named:
            rest = _LITERAL.sub(_unless_a_variable, line[named.end() :])
            lines.append(line[: named.end()] + _BARE_VALUE.sub(rf"\1{REDACTED}", rest))
        else:
            lines.append(line)
        is_value = bool(named and _GOES_ON.fullmatch(line[named.end() :].rstrip()))
    return "\n".join(lines)
