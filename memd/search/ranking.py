"""Orders records: scores are fused over passages, then the best few are looked at closely."""

from collections.abc import Sequence
from typing import Any, cast

from memd.records.record import DEFAULT_PRIORITY, Header
from memd.records.times import DAY
from memd.search import dates
from memd.search.engine import Accept, Candidate, load_passages, retrieve
from memd.search.query import Query
from memd.search.shelf import Shelf
from memd.search.terms import telling_terms

Ranked = Candidate[Header]

_MIN_DEPTH = 30
_CLOSE_LOOK = 10
_WHOLE_WEIGHT = 0.5
_MEANING_WEIGHT = 1.5
_PROXIMITY_WEIGHT = 0.3
_DATE_WEIGHT = 0.5
# Shares of a score, so small that they only break near-ties.
_PER_PRIORITY = 0.015
_TAG_BONUS = {"guidance": 0.03, "personal": 0.015}
_FRESH_BONUS = 0.004
_FRESH_DAYS = 90


def rank(
    shelves: Sequence[Shelf],
    query: Query,
    limit: int,
    accept: Accept[Header],
    min_cosine: float,
    now: float,
) -> list[Ranked]:
    """The best records, each with its best passage. Call it while `reading` the shelves."""
    candidates = retrieve(shelves, query, max(_MIN_DEPTH, limit * 2), accept, min_cosine)
    fuse(candidates)
    periods = dates.periods_in(query.text, now)
    for candidate in candidates:
        edited = shelf_of(candidate).edited(candidate.document)
        if periods:
            moments = dates.moments_of(candidate.document, edited)
            candidate.score += _DATE_WEIGHT * max(p.closeness(m) for p in periods for m in moments)
        candidate.score *= 1 + _standing(candidate.document.meta, now - edited)
    best = _ordered(candidates)[: max(limit, _CLOSE_LOOK)]
    load_passages(best)
    for candidate in best[:_CLOSE_LOOK]:
        candidate.score += _PROXIMITY_WEIGHT * proximity(query, candidate.passage.content)
    return _ordered(best)[:limit]


def shelf_of(candidate: Ranked) -> Shelf:
    return cast(Shelf, candidate.collection)


def fuse(candidates: Sequence[Candidate[Any]]) -> None:
    """Scores each candidate by its best passage, in words and meaning, and by its whole text."""
    top_whole = max((c.whole for c in candidates), default=0) or 1.0
    top_words = max((s for c in candidates for s in c.words.values()), default=0) or 1.0
    embedded = [max(c.cosines) for c in candidates if c.cosines]
    top_cosine = max(embedded, default=0.0)
    for candidate in candidates:
        words = {number: score / top_words for number, score in candidate.words.items()}
        if candidate.cosines:
            nearest = candidate.cosines.index(max(candidate.cosines))
            scores = {
                number: words.get(number, 0) + _MEANING_WEIGHT * max(candidate.cosines[number], 0)
                for number in (*words, nearest)
            }
        else:
            # No vector yet: credit it with as much meaning as its words have.
            scores = {n: s * (1 + _MEANING_WEIGHT * top_cosine) for n, s in words.items()}
        candidate.best = max(scores, key=scores.__getitem__, default=0)
        whole = candidate.whole / top_whole
        candidate.score = scores.get(candidate.best, 0) + _WHOLE_WEIGHT * whole


def proximity(query: Query, text: str) -> float:
    """The share of the query's neighbouring words that stand close together in the text too."""
    pairs = {(a, b) for a, b in zip(query.terms, query.terms[1:], strict=False) if a != b}
    if not pairs:
        return 0.0
    places: dict[str, list[int]] = {}
    for place, term in enumerate(telling_terms(text)):
        if term in query.rarity:
            places.setdefault(term, []).append(place)
    worth = {pair: min(query.rarity[term] for term in pair) for pair in pairs}
    close = (
        worth[a, b]
        for a, b in pairs
        if any(abs(i - j) <= 2 for i in places.get(a, ()) for j in places.get(b, ()))
    )
    return sum(close) / sum(worth.values())


def _standing(header: Header, age: float) -> float:
    by_tag = max((_TAG_BONUS.get(tag, 0.0) for tag in header.tags), default=0.0)
    fresh = _FRESH_BONUS / (1 + max(age, 0) / DAY / _FRESH_DAYS)
    return (header.priority - DEFAULT_PRIORITY) * _PER_PRIORITY + by_tag + fresh


def _ordered(candidates: Sequence[Ranked]) -> list[Ranked]:
    return sorted(candidates, key=lambda c: (-c.score, c.document.file))
