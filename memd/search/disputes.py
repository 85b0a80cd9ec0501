"""An open conflict in words: how a record's other versions differ from it."""

from memd.search.sentences import sentences_of
from memd.search.snippets import clipped

_MAX_QUOTE = 240  # characters
_MAX_COMPARED = 50_000


def difference(text: str, rival: str, author: str | None, *, is_shown: bool) -> str:
    """`is_shown` if the reader gets all of `text` anyway."""
    own, other = _sentences(text), _sentences(rival)
    added = clipped(" ".join(each for each in other if each not in own), _MAX_QUOTE)
    lacking = clipped(" ".join(each for each in own if each not in other), _MAX_QUOTE)
    subject = f"Another version, by {author}," if author else "Another version"
    if added and lacking and not is_shown:
        return f'{subject} says "{added}" in place of "{lacking}"'
    if added:
        return f'{subject} says: "{added}"'
    if lacking:
        return f'{subject} lacks: "{lacking}"'
    return f"{subject} differs in its header, its order or further down."


def _sentences(text: str) -> dict[str, None]:
    text = text[:_MAX_COMPARED]
    return dict.fromkeys(" ".join(text[s.start : s.end].split()) for s in sentences_of(text))
