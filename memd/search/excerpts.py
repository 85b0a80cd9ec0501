"""Records as text for a prompt: which are relevant enough, and how they fit a budget."""

import heapq
import html
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from memd.api.search import Context
from memd.errors import TooLarge
from memd.records.files import read_file
from memd.records.record import Header, parse
from memd.records.times import age
from memd.search.engine import Accept
from memd.search.graph import IndexedRecord
from memd.search.query import Query, shortened
from memd.search.ranking import Ranked, index_of
from memd.search.record_index import RecordIndex
from memd.search.snippets import clipped
from memd.search.terms import STOP_TERMS, terms_of

MAX_RELEVANT = 5
_MIN_COVERAGE = 0.45  # of the query's words, where there is no vector to ask
_SURE_COVERAGE = 0.75  # in the name, description and tags, this is enough by itself
_USUAL_COVERAGE, _WORDS_WORTH = 0.35, 0.15  # more or fewer words move the bar for the cosine
_PER_DOUBLING = 0.01  # among many passages, one is likelier to be near by chance
# Ticket numbers and names from code embed badly, and do not match by chance.
_IDENTIFIER = re.compile(r"\b(?:[A-Z]{2,}-\d+|\w*(?:[a-z]_[a-z]|[A-Z]_[A-Z]|[a-z]{2}[A-Z])\w+)\b")
_SMALL_TALK = STOP_TERMS.union(
    terms_of("yes no ok okay sure thanks thank continue proceed go ahead again try good great hi")
)
_MIN_SHARE_OF_BEST = 0.6
_MIN_BODY = 80
_FAIR_BODY = 400
_SHORT_PASSAGES = 12
_WRAPPER = re.compile(r"<(?=\s*/?\s*memory)", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Item(NamedTuple):
    source: RecordIndex
    record: IndexedRecord
    excerpt: str = ""  # the relevant passage, if it is known

    @property
    def id(self) -> str:
        return self.source.id_of(self.record.file)


class Rendered(NamedTuple):
    text: str
    items: list[Item]
    whole: list[Item]  # those that were not cut short
    omitted: int

    def result(self) -> Context:
        return {"text": self.text, "ids": [item.id for item in self.items], "omitted": self.omitted}


def relevant(ranked: Sequence[Ranked], query: Query, min_cosine: float) -> list[Item]:
    """The records that bear on the query. For an unrelated one, there are none."""
    if _SMALL_TALK.issuperset(query.terms):
        return []
    identifiers = {
        t for word in _IDENTIFIER.findall(shortened(query.text)) for t in terms_of(word)[-1:]
    }
    kept = [c for c in ranked if _bears_on(c, query, identifiers, min_cosine)]
    return [
        Item(index_of(candidate), candidate.document, candidate.passage.text)
        for candidate in kept
        if candidate.score >= _MIN_SHARE_OF_BEST * ranked[0].score
    ]


def standing(
    indexes: Sequence[RecordIndex], accept: Accept[Header], most: int
) -> tuple[list[Item], int]:
    """Guidance first, then by priority and age; and how many records there are in all."""

    def importance(item: Item) -> tuple[bool, int, float]:
        header = item.record.meta
        return "guidance" in header.tags, header.priority, item.source.edited(item.record)

    items = [Item(s, record) for s in indexes for record in s.documents() if accept(s, record)]
    return heapq.nlargest(most, items, key=importance), len(items)


def render(items: Sequence[Item], budget: int, now: float, total: int | None = None) -> Rendered:
    """As many items as fit. Given the `total` that there are, the text says how many did not."""
    notice = "\n({} more records are not shown here; a search finds them.)"
    reserve = len(notice.format(total)) if total and budget >= 4 * len(notice) else 0
    room = budget - reserve + 1  # the last block needs no line break
    blocks: list[str] = []
    given, whole = [], []
    for place, item in enumerate(items):
        opening, closing = _opening(item, now), "\n</memory>"
        free = room - len(opening) - len(closing) - 1
        if free < (_MIN_BODY if blocks else 1):
            break
        # An equal share, but a few records in full beat many cut short.
        share = max(free // (len(items) - place), _FAIR_BODY)
        body = _body(item, min(share, free))
        blocks.append(opening + body + closing)
        given.append(item)
        if not body.endswith("…"):
            whole.append(item)
        room -= len(blocks[-1]) + 1
    omitted = (len(items) if total is None else total) - len(given)
    text = "\n".join(blocks)
    if blocks and reserve and omitted:
        text += notice.format(omitted)
    return Rendered(text, given, whole, omitted)


def _bears_on(candidate: Ranked, query: Query, identifiers: set[str], min_cosine: float) -> bool:
    header = candidate.document.meta
    labels = terms_of(" ".join((header.name, header.description, *header.tags)))
    terms = {*labels, *terms_of(candidate.passage.content)}
    if identifiers & terms or query.coverage(labels) >= _SURE_COVERAGE:
        return True
    if candidate.cosines is None:
        return query.coverage(terms) >= _MIN_COVERAGE
    by_words = _WORDS_WORTH * (query.coverage(terms) - _USUAL_COVERAGE)
    by_chance = _PER_DOUBLING * math.log2(len(candidate.cosines))
    return max(candidate.cosines) + by_words - by_chance >= min_cosine


def _opening(item: Item, now: float) -> str:
    header = item.record.meta
    attributes = {
        "name": clipped(header.name, 80),
        "age": age(item.source.edited(item.record), now),
        "priority": str(header.priority),
        "id": item.id,
    }
    plain = {k: _CONTROL.sub("", v).replace("\n", " ") for k, v in attributes.items()}
    return "<memory " + " ".join(f'{k}="{html.escape(v)}"' for k, v in plain.items()) + ">\n"


def _body(item: Item, size: int) -> str:
    """The whole record if it fits; else its description and the relevant passage."""
    description = item.record.meta.description
    short = item.record.passages <= _SHORT_PASSAGES
    body = _read_body(item) if short or not item.excerpt else item.excerpt
    if body.startswith(description.rstrip("…")):
        description = ""
    whole = _inert(f"{description}\n{body}".strip())
    if len(whole) <= size:
        return whole
    excerpt = item.excerpt or body
    room = max(size - len(excerpt) - 1, size // 5) if item.excerpt else size
    return clipped(_inert(f"{clipped(description, room)}\n{excerpt}".strip()), size)


def _read_body(item: Item) -> str:
    try:
        data = read_file(item.source.root / item.record.file)
    except (OSError, TooLarge):
        return item.excerpt
    return parse(item.record.file, data).body.strip()


def _inert(text: str) -> str:
    """Text that can neither close its wrapper nor open another."""
    return _WRAPPER.sub("&lt;", _CONTROL.sub("", text))
