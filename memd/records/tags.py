"""The tags that a record has without its header listing them. Only filters look at these."""

import re
import unicodedata
from collections.abc import Iterator

from memd.records.prose import prose_of

# As in Obsidian: after a space, and up to any punctuation but `-`, `_` and `/`.
_TAG = re.compile(r"#(?<![^\s*]#)([^\s!-,.:-@\[-^`{-~]{1,200}+)")
# Here a `#` starts the name of a heading or a colour, or is hidden from the reader.
_NO_TAGS = re.compile(
    r"\[\[[^\[\]\n]*+\]\]|\]\([^()\n]*+\)|<!--.*?(?:-->|\Z)|<[a-zA-Z][^<>]*+>", re.DOTALL
)
_NUMBER = re.compile(r"[\d/_-]*")
# Not `#cafe`, `#decade` or `#e2e`.
_COLOUR = re.compile(
    r"(?=.*\d)[\da-f]{6}(?:[\da-f]{2})?|(?=.*0)[\da-f]{3}|([a-f])\1\1|(?:([a-f])\2){3}"
)
_MAX_PARENTS = 8


def implied_tags(listed: tuple[str, ...], body: str) -> tuple[str, ...]:
    """The `#tags` in the body, and the parents of all nested ones, as `area` of `area/db`."""
    inline = [*_inline_tags(body)] if _TAG.search(body) else []
    parents = [parent for tag in (*listed, *inline) if "/" in tag for parent in _parents(tag)]
    if not (inline or parents):
        return ()
    return tuple(sorted({*inline, *parents}.difference(listed, [""])))


def _inline_tags(body: str) -> Iterator[str]:
    for found in _TAG.findall(_NO_TAGS.sub("`", prose_of(body))):
        tag = (found if found.isascii() else _up_to_punctuation(found)).lower().rstrip("/")
        if not (_NUMBER.fullmatch(tag) or _COLOUR.fullmatch(tag)):
            yield tag


def _up_to_punctuation(text: str) -> str:
    for place, character in enumerate(text):
        if not character.isascii() and unicodedata.category(character)[0] == "P":
            return unicodedata.normalize("NFC", text[:place])
    return unicodedata.normalize("NFC", text)


def _parents(tag: str) -> Iterator[str]:
    parts = tag.split("/", _MAX_PARENTS)
    return ("/".join(parts[:depth]) for depth in range(1, len(parts)))
