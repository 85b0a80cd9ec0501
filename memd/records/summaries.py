"""A description and a name for a text that came without them."""

import re

from memd.invisible import visible
from memd.records.blobs import without_blobs
from memd.records.names import hyphenated, words_in
from memd.records.secrets import redact

_NAME_WORDS = 6
_NAME_CHARACTERS = 48  # of four bytes each, they still make a valid name
_DESCRIPTION_CHARACTERS = 120


def description_of(text: str) -> str:
    """It also gives the name, which must not keep a credential that is later taken out."""
    text = without_blobs(redact(visible(text)))
    first = next((line for line in text.splitlines() if re.search(r"\w", line)), text.strip())
    first = " ".join(first.lstrip("# ").split())
    if len(first) <= _DESCRIPTION_CHARACTERS:
        return first
    return first[:_DESCRIPTION_CHARACTERS].rsplit(" ", 1)[0] + "…"


def name_from(description: str) -> str:
    name = hyphenated(words_in(description)[:_NAME_WORDS], _NAME_CHARACTERS)
    return f"{name}-note".lstrip("-") if name in ("", "index", "memory") else name
