"""Taking credentials out of what a host says of a push. A scanner may quote what it found."""

import re
from collections.abc import Collection

from memd.records.files import is_store_file
from memd.records.secrets import REDACTED, redact

_WORD = re.compile(r"""[^\s:"'`]+""")
_LONG_WORD = re.compile(r"[\w+/~-][\w+/~.-]{6,}[\w+/~-]")
_PLAIN_WORD = re.compile(r"(?:[^\W\d]|-){1,19}|.{1,5}")
_QUOTATION_WORDS = 3


def without_secrets(said: str, sent: Collection[bytes]) -> str:
    """What the host refuses has passed memd's own detector, so that alone would not do.

    Of the files that were `sent`, any quotation goes too, and any word that looks like a key. So
    the user's own words are not taken for the host's reason either.
    """
    text = " ".join(_WORD.findall(b"\n".join(sent).decode(errors="replace")))

    def is_key(word: str) -> bool:
        return not _PLAIN_WORD.fullmatch(word) and not is_store_file(word) and word in text

    said = redact(said, captured=True)
    matches = list(_WORD.finditer(said))
    words = [match[0] for match in matches]
    hidden = {place for place, word in enumerate(words) if is_key(word.strip(".,;()[]<>"))}
    for start in range(len(words) - _QUOTATION_WORDS + 1):
        if " ".join(words[start : start + _QUOTATION_WORDS]) in text:
            hidden.update(range(start, start + _QUOTATION_WORDS))
    parts, end = [], 0
    for place in sorted(hidden):
        if place - 1 not in hidden:
            parts += [said[end : matches[place].start()], REDACTED]
        end = matches[place].end()
    rest = "".join(parts) + said[end:]
    return _LONG_WORD.sub(lambda match: REDACTED if is_key(match[0]) else match[0], rest)
