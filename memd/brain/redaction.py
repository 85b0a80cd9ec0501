"""What is taken out of text before it is stored: credentials, and whose machine it was."""

import re
from pathlib import Path

from memd.brain.output import plain
from memd.records.secrets import REDACTED, redact

_HOMES = re.compile(
    r"(?<![\w.~-])(?:/(?:var/)?home/|/Users/|[A-Za-z]:\\+Users\\+)[^\s/\\'\"`:;,)]+"
)
_VALUE = r"""(?![$<\[])(?:"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s"'`&;]+)"""
# In prose these would cry wolf. In a command, whatever stands there is the credential.
_GIVEN_CREDENTIALS = re.compile(
    rf"""(
        (?i:passw(?:or)?d|_pass|_pwd|secret|token|(?:api|access|secret|private)[_-]?key)=
      | --(?:[a-z]+-)*(?:password|passwd|pass|secret|token|api-?key)\ +(?!-)
      | (?i:authorization:\ (?:bearer|basic|token)|x-api-key:)[ ]
      | \b(?:mysql\w*|mariadb|sshpass)\ (?:[^\n|;&]{{0,200}}?\ )?-p(?:(?<=sshpass\ -p)\ )?
      | \blogin\ (?:[^\n|;&]{{0,200}}?\ )?-p[ ]
      | \bcurl\ (?:[^\n|;&]{{0,200}}?\ )?(?:-u|--user)\ ['"]?[^\s:]{{1,100}}:
    ){_VALUE}
    | (://[^\s:/@]{{0,100}}:)[^\s/@$]{{1,200}}(?=@)""",
    re.VERBOSE,
)
_MARGIN = 8000  # longer than any credential, so that a cut cannot disguise one


def redact_typed(text: str) -> str:
    """For words that someone chose. `/home/node` in them is likely meant as it stands."""
    home = str(Path.home())
    own_home = rf"(?<![\w.~-]){re.escape(home)}(?![\w-]|\.\w)"
    return redact(re.sub(own_home, "~", text) if len(home) > 1 else text)


def redact_captured(text: str) -> str:
    """For commands, output and conversations, which nobody wrote for others to read."""
    text = _HOMES.sub("~", redact_typed(plain(text)))
    return _GIVEN_CREDENTIALS.sub(lambda found: (found[1] or found[2]) + REDACTED, text)


def redacted_ends(text: str, size: int) -> str:
    """Captured text of any length, cut to about `size` characters from its start and its end."""
    half = size // 2
    reach = half + _MARGIN
    if len(text) > 2 * reach:
        start, end = redact_captured(text[:reach]), redact_captured(text[-reach:])
    else:
        start = end = redact_captured(text).strip()
        if len(start) <= size:
            return start
    return f"{start[:half].strip()} … {end[-half:].strip()}"
