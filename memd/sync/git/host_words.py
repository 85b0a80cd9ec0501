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
    written = b"\n".join(sent).decode(errors="replace").splitlines()
    lines = [" ".join(_WORD.findall(line)) for line in written]
    text, whole_lines = " ".join(filter(None, lines)), {line for line in lines if len(line) > 7}

    def is_key(word: str) -> bool:
        return not _PLAIN_WORD.fullmatch(word) and not is_store_file(word) and word in text

    said = redact(said, captured=True)
    matches = list(_WORD.finditer(said))
    words = [match[0] for match in matches]
    hidden = {place for place, word in enumerate(words) if is_key(word.strip(".,;()[]<>"))}
    for count in range(1, _QUOTATION_WORDS + 1):
        sources = text if count == _QUOTATION_WORDS else whole_lines
        for start in range(len(words) - count + 1):
            if " ".join(words[start : start + count]) in sources:
                hidden.update(range(start, start + count))
    parts, end = [], 0
    for place in sorted(hidden):
        if place - 1 not in hidden:
            parts += [said[end : matches[place].start()], REDACTED]
        end = matches[place].end()
    rest = "".join(parts) + said[end:]
    return _LONG_WORD.sub(lambda match: REDACTED if is_key(match[0]) else match[0], rest)
