"""The few words of a passage that show why it matched."""

from memd.search.passages import Passage
from memd.search.query import Query
from memd.search.terms import terms_of

MAX_CHARACTERS = 240
_LEAD_CHARACTERS = 60


def snippet(passage: Passage, query: Query) -> tuple[str, int]:
    """Text from the best line on, and that line's number in the file."""
    lines = passage.text.split("\n")
    best = 0
    if len(lines) > 1:
        worth = [query.coverage(terms_of(line)) if line.strip() else -1 for line in lines]
        best = worth.index(max(worth))
    start = _first_match(lines[best], query) if len(lines[best]) > MAX_CHARACTERS else 0
    text = " ".join(" ".join([lines[best][start:], *lines[best + 1 :]]).split())
    return "…" * bool(start) + clipped(text or passage.heading, MAX_CHARACTERS), passage.line + best


def clipped(text: str, size: int) -> str:
    """At most `size` characters, ending between words where there are any."""
    if len(text) <= size:
        return text
    cut = max(text.rfind(" ", 0, size), text.rfind("\n", 0, size))
    return text[: cut if cut > size // 2 else max(size - 1, 0)].rstrip() + "…"


def _first_match(line: str, query: Query) -> int:
    """Where to start a long line, so that its rarest matching word shows."""
    matched = query.rarity.keys() & terms_of(line)
    if not matched:
        return 0
    rarest = max(sorted(matched), key=query.rarity.__getitem__)
    place = line.lower().find(rarest)
    if place < 0:  # the stem or the folded form is not spelled out
        place = next((line.find(word) for word in line.split() if rarest in terms_of(word)), 0)
    if place < MAX_CHARACTERS - _LEAD_CHARACTERS:
        return 0
    return line.find(" ", place - _LEAD_CHARACTERS, place) + 1 or place - _LEAD_CHARACTERS
