"""The few words of a passage that show why it matched."""

from memd.search.passages import Passage
from memd.search.query import Query
from memd.search.terms import indexed_terms, spelling

MAX_CHARACTERS = 240
_LEAD_CHARACTERS = 60


def snippet(passage: Passage, query: Query) -> tuple[str, int]:
    """Text from the best line on, and that line's number in the file."""
    lines = passage.text.split("\n")
    best = 0
    if len(lines) > 1:
        worth = [query.coverage(indexed_terms(line)) if line.strip() else -1 for line in lines]
        best = worth.index(max(worth))
    start = _first_match(lines[best], query) if len(lines[best]) > MAX_CHARACTERS else 0
    text = " ".join([lines[best][start:], *lines[best + 1 :]]).strip()
    if "  " in text or "\t" in text:
        text = " ".join(text.split())
    lead = "…" if start else ""
    return lead + clipped(text or passage.heading, MAX_CHARACTERS), passage.line + best


def clipped(text: str, size: int) -> str:
    """At most `size` characters, ending between words where there are any."""
    if len(text) <= size:
        return text
    cut = max(text.rfind(" ", 0, size), text.rfind("\n", 0, size))
    return text[: cut if cut > size // 2 else max(size - 1, 0)].rstrip() + "…"


def _first_match(line: str, query: Query) -> int:
    """Where to start a long line, so that its rarest matching word shows."""
    lowered = line.lower()
    rarest_first = sorted(query.rarity, key=query.rarity.__getitem__, reverse=True)
    place = next((at for term in rarest_first if (at := lowered.find(spelling(term))) >= 0), -1)
    if place < 0 and not line.isascii():  # an accent, say, may be in the way
        words = (word for word in line.split() if query.rarity.keys() & indexed_terms(word))
        place = line.find(next(words, ""))
    if place < MAX_CHARACTERS - _LEAD_CHARACTERS:
        return 0
    return line.find(" ", place - _LEAD_CHARACTERS, place) + 1 or place - _LEAD_CHARACTERS
