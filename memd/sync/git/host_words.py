"""Taking credentials out of what a host says of a push. A scanner may quote what it found."""

import re
from collections.abc import Collection

from memd.records.files import is_store_file
from memd.records.secrets import REDACTED, redact

_LONG_WORD = re.compile(r"[\w+/~-][\w+/~.-]{6,}[\w+/~-]")
_MIN_LENGTH_WITHOUT_DIGIT = 20


def without_secrets(said: str, sent: Collection[bytes]) -> str:
    """What the host refuses has passed memd's own detector, so that alone would not do.

    Whatever looks like a key and stands in one of the files that were `sent` goes too.
    """

    def unless_quoted(match: re.Match[str]) -> str:
        word = match[0]
        is_like_key = len(word) >= _MIN_LENGTH_WITHOUT_DIGIT or any(map(str.isdigit, word))
        if is_like_key and not is_store_file(word) and any(word.encode() in data for data in sent):
            return REDACTED
        return word

    return _LONG_WORD.sub(unless_quoted, redact(said, captured=True))
