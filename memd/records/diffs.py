"""The difference between two versions of a file, as people read it."""

import difflib
import re
import unicodedata

from memd.records.encoding import decode, lines_of, with_newlines

_TAGS_AND_SELECTORS = 0xE0000


def diff(old_name: str, new_name: str, old: bytes | None, new: bytes | None) -> str:
    """Neither the encoding nor the kind of line ending shows in it."""
    before, after = (lines_of(with_newlines(decode(data or b"").text)) for data in (old, new))
    return "".join(f"{line}\n" for line in diff_lines(old_name, new_name, before, after))


def diff_lines(
    old_name: str, new_name: str, before: list[str], after: list[str], context: int = 3
) -> list[str]:
    lines = difflib.unified_diff(before, after, old_name, new_name, n=context)
    return [line.removesuffix("\n") for line in lines]


def revealed(text: str) -> str:
    """Spells out what a screen hides and a model reads, such as Unicode's tag characters."""

    def spelled(found: re.Match[str]) -> str:
        code = ord(found[0])
        is_hidden = unicodedata.category(found[0]) == "Cf" or code >= _TAGS_AND_SELECTORS
        return f"<U+{code:04X}>" if is_hidden else found[0]

    return re.sub(r"[^\x00-\x7f]", spelled, text)
