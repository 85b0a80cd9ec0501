"""Orders records: scores are fused over passages, then the best few are looked at closely.

The unit of a score is the best BM25 that the query reached. Scores are added, not ranks: fusing
ranks throws away how sure each signal is, and measures worse than BM25 alone.
"""

from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter
from typing import cast

from memd.records.record import DEFAULT_PRIORITY, Header
from memd.records.times import DAY
from memd.search import dates
from memd.search.engine import Accept, Candidate, load_passages, retrieving
from memd.search.query import Query
from memd.search.record_index import RecordIndex
from memd.search.terms import spelling

Ranked = Candidate[Header]

_MIN_DEPTH = 12
_MIN_DATED_DEPTH = 30  # the record from the right day may have few of the words
_WHOLE_WEIGHT = 1.0
_MEANING_WEIGHT = 3.5
_DATE_WEIGHT = 1.0
_PROXIMITY_WEIGHT = 0.5
_PROXIMITY_RECORDS = 5
_NEAR = 16  # characters between two words
# Shares of a score, so small that they only break near-ties.
_PER_PRIORITY = 0.015
_TAG_BONUS = {"guidance": 0.03, "personal": 0.015}
_FRESH_BONUS = 0.004
_FRESH_DAYS = 90


def rank(
    indexes: Sequence[RecordIndex],
    query: Query,
    limit: int,
    accept: Accept[Header],
    min_cosine: float,
    now: float,
) -> list[Ranked]:
    """The best records, each with its best passage."""
    periods = dates.periods_in(query.text, now)
    depth = max(_MIN_DATED_DEPTH if periods else _MIN_DEPTH, limit * 2)
    pairs = _neighbours(query)
    with retrieving(indexes, query, depth, accept, min_cosine) as candidates:
        _fuse(candidates, _telling_cosines(candidates, query.vector()))
        for candidate in candidates:
            _weigh(candidate, periods, now)
        best = _ordered(candidates)[: max(limit, _PROXIMITY_RECORDS)]
        load_passages(best)
    if pairs:
        for candidate in best[:_PROXIMITY_RECORDS]:
            candidate.score += _PROXIMITY_WEIGHT * _proximity(pairs, candidate.passage.content)
    return _ordered(best)[:limit]


def index_of(candidate: Ranked) -> RecordIndex:
    return cast(RecordIndex, candidate.collection)


def _telling_cosines(candidates: Sequence[Ranked], vector: bytes | None) -> list[dict[int, float]]:
    """Cosines without the part that all passages share, which tells none of them apart."""
    embedded = [(v, c.document.id) for c in candidates if c.cosines and (v := c.collection.vectors)]
    if vector is None or not embedded:
        return [{} for _ in candidates]
    from memd.search.vectors import centred_cosines

    rows = [vectors.of(document_id) for vectors, document_id in embedded]
    values = iter(centred_cosines(vector, rows, {vectors for vectors, _ in embedded}))
    return [dict(zip(candidate.cosines, values, strict=False)) for candidate in candidates]


def _fuse(candidates: Sequence[Ranked], cosines: Sequence[dict[int, float]]) -> None:
    """Scores each candidate by its best passage, in words and meaning, and by its whole text."""
    top_whole = max([c.whole for c in candidates], default=0) or 1.0
    top_words = max([s for c in candidates for s in c.words.values()], default=0) or 1.0
    top_cosine = max([s for each in cosines for s in each.values()], default=0.0)
    # A passage with no vector yet is credited with as much meaning as its words suggest.
    unembedded = (1 + _MEANING_WEIGHT * max(top_cosine, 0)) / top_words
    for candidate, meaning in zip(candidates, cosines, strict=True):
        score, best = 0.0, 0
        if meaning:
            best = max(meaning, key=meaning.__getitem__)
            score = _MEANING_WEIGHT * meaning[best]
        for number, words in candidate.words.items():
            both = (
                words / top_words + _MEANING_WEIGHT * meaning[number]
                if number in meaning
                else words * unembedded
            )
            if both > score:
                score, best = both, number
        candidate.best = best
        candidate.score = score + _WHOLE_WEIGHT * candidate.whole / top_whole


def _weigh(candidate: Ranked, periods: Sequence[dates.Period], now: float) -> None:
    """Adds what its dates and its standing are worth."""
    edited = index_of(candidate).edited(candidate.document)
    if periods:
        moments = dates.moments_of(candidate.document, edited)
        candidate.score += _DATE_WEIGHT * max(p.closeness(m) for p in periods for m in moments)
    candidate.score += abs(candidate.score) * _standing(candidate.document.meta, now - edited)


def _neighbours(query: Query) -> dict[tuple[str, str], float]:
    """The query's adjacent words, each pair with its share of the query."""
    pairs = pairwise(query.terms)
    worth = {(a, b): min(query.rarity[a], query.rarity[b]) for a, b in pairs if a != b}
    total = sum(worth.values())
    return {(spelling(a), spelling(b)): value / total for (a, b), value in worth.items()}


def _proximity(pairs: dict[tuple[str, str], float], text: str) -> float:
    """The share of those pairs that stand close together in the text too."""
    text = text.lower()
    share = 0.0
    for (first, second), worth in pairs.items():
        reach = _NEAR + len(second)
        place = text.find(first) if second in text else -1
        while place >= 0:
            if second in text[max(place - reach, 0) : place + len(first) + reach]:
                share += worth
                break
            place = text.find(first, place + 1)
    return share


def _standing(header: Header, age: float) -> float:
    bonus = (header.priority - DEFAULT_PRIORITY) * _PER_PRIORITY
    for tag in header.tags:
        bonus += _TAG_BONUS.get(tag, 0.0)
    return bonus + _FRESH_BONUS / (1 + abs(age) / DAY / _FRESH_DAYS)


def _ordered(candidates: Sequence[Ranked]) -> list[Ranked]:
    return sorted(candidates, key=attrgetter("score"), reverse=True)
