"""What is taken out of text before it is stored: credentials, and whose machine it was."""

import re
from pathlib import Path

from memd.records.secrets import redact

_HOMES = re.compile(
    r"(?<![\w.~-])(?:/(?:var/)?home/|/Users/|[A-Za-z]:\\+Users\\+)[^\s/\\'\"`:;,)]+"
)
_ESCAPES = re.compile(
    r"(?:\x1b|␛|\^\[|\\u001b|\\x1b|\\033)\[[0-9;:?]{0,60}[A-Za-z]"
    r"|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\x1b[()][0-9A-B]|[\x00-\x08\x0e-\x1f\x7f\ufeff]"
)
_MARGIN = 8000  # longer than any credential, so that a cut cannot disguise one


def plain(text: str) -> str:
    """Text without colour codes and control characters."""
    return _ESCAPES.sub("", text).replace("\r\n", "\n").replace("\r", "\n")


def redact_typed(text: str) -> str:
    """For words that someone chose. `/home/node` in them is likely meant as it stands."""
    return redact(_without_own_home(text))


def redact_captured(text: str) -> str:
    """For commands, output and conversations, which nobody wrote for others to read."""
    return _HOMES.sub("~", redact(_without_own_home(plain(text)), captured=True))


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


def _without_own_home(text: str) -> str:
    home = str(Path.home())
    if len(home) <= 1:
        return text
    return re.sub(rf"(?<![\w.~-]){re.escape(home)}(?![\w-]|\.\w)", "~", text)
