"""The records for a request, or for the error that a command has ended in."""

import functools
from collections.abc import Sequence

from memd.invisible import visible
from memd.search import ranking
from memd.search.embedder import Embedder
from memd.search.engine import reading, with_repair
from memd.search.excerpts import Item, Rendered, render
from memd.search.filters import Filter
from memd.search.meaning import Meaning
from memd.search.passages import Passage
from memd.search.priority import foreground
from memd.search.query import Query, prepare
from memd.search.ranking import Ranked, index_of
from memd.search.reader import Reader
from memd.search.relevance import Gate
from memd.search.requests import parts_of, request_in
from memd.search.sentences import sentences_of
from memd.search.terms import indexed_terms

_MAX_FOR_PROMPT = 3
_MAX_FOR_ERRORS = 2
_MIN_SHARE_OF_BEST = 0.6


def for_prompt(
    reader: Reader, prompt: str, budget: int, embedder: Embedder, deadline: float | None = None
) -> Rendered:
    """If the model has not answered shortly before the `deadline`, words alone decide."""
    parts = parts_of(request_in(prompt))
    items = _bearing_on(parts, reader, reader.filter(patterns=True), embedder, deadline)
    # What the reader has had keeps its place: having had the best is no reason to get the rest.
    return render(items[:_MAX_FOR_PROMPT], reader, budget, _MAX_FOR_PROMPT)


def for_errors(
    reader: Reader,
    errors: Sequence[str],
    budget: int,
    embedder: Embedder,
    deadline: float | None = None,
) -> Rendered:
    """Without fix patterns, which are matched more strictly by their signatures."""
    items = _bearing_on(errors, reader, reader.filter(), embedder, deadline)
    return render(items[:_MAX_FOR_ERRORS], reader, budget, _MAX_FOR_ERRORS)


def _bearing_on(
    texts: Sequence[str], reader: Reader, accept: Filter, embedder: Embedder, deadline: float | None
) -> list[Item]:
    """The best first. The text that has the surest record leads."""
    if not any(index.by_id for index in reader.indexes):
        return []
    embedder.favour(reader.indexes)
    found = []
    with foreground():
        for text in texts:
            meaning = embedder.meaning_of(text, deadline)
            ask = functools.partial(_passing, text, meaning, len(texts), reader, accept, embedder)
            found.append(with_repair(reader.indexes, ask))
    items: dict[str, Item] = {}
    for _, passing in sorted(found, key=lambda each: -each[0]):
        for item in passing:
            items.setdefault(item.id, item)
    return [*items.values()]


def _passing(
    text: str,
    meaning: Meaning | None,
    tries: int,
    reader: Reader,
    accept: Filter,
    embedder: Embedder,
) -> tuple[float, list[Item]]:
    """The records that pass the gate, and the widest margin by which one does."""
    with reading(reader.indexes):
        query = prepare(text, meaning, reader.indexes)
    gate, floor = Gate(query, reader.indexes, embedder), embedder.min_hit_similarity
    ranked = ranking.rank(reader.indexes, query, _MAX_FOR_PROMPT, accept, floor, reader.now)
    near = [each for each in ranked if each.score >= _MIN_SHARE_OF_BEST * ranked[0].score]
    margins = [gate.margin(candidate, tries) for candidate in near]
    items = [_item(each, query) for each, margin in zip(near, margins, strict=True) if margin >= 0]
    return max(margins, default=0), items


def _item(candidate: Ranked, query: Query) -> Item:
    focus = functools.partial(_best_sentence, candidate.passage, query)
    return Item(index_of(candidate), candidate.document, focus)


def _best_sentence(passage: Passage, query: Query, body: str) -> int:
    text = visible(passage.text)
    if not (sentences := sentences_of(text)):
        return -1
    best = max(sentences, key=lambda s: query.coverage(indexed_terms(text[s.start : s.end])))
    if (start := body.find(text)) >= 0:
        return start + best.start
    # A passage keeps the lines that a blob stood on, and the body does not.
    return body.find(text[best.start : best.end].partition("\n")[0])
