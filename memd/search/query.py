"""A query's terms, weighed over all the collections that it covers."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from memd.search.collection import Collection
from memd.search.keywords import KeywordIndex, idf
from memd.search.meaning import Meaning
from memd.search.terms import STOP_TERMS, indexed_terms, telling_terms, terms_of

MAX_CHARACTERS = 4000
MAX_TERMS = 48
_TYPO_WEIGHT = 0.7
_MIN_TYPO_LENGTH = 5
_MAX_TYPOS = 2
_COMPLETION_WEIGHT = 0.7
_MAX_COMPLETIONS = 4
_MIN_STEM_LENGTH = 4


@dataclass
class Query:
    text: str
    meaning: Meaning | bytes | None = None
    terms: list[str] = field(default_factory=list)  # in order, with typos mended
    weights: dict[str, float] = field(default_factory=dict)
    rarity: dict[str, float] = field(default_factory=dict)  # weight times IDF, over passages
    # For a collection, the only documents that are sought. A filter alone would try all others.
    among: dict[Collection[Any], list[int]] = field(default_factory=dict)

    def vector(self) -> bytes | None:
        """The first call may wait for the model."""
        return self.meaning.vector() if isinstance(self.meaning, Meaning) else self.meaning

    def coverage(self, terms: Iterable[str]) -> float:
        """The share of the query, by rarity, that these terms hold."""
        matched = sum(self.rarity[term] for term in self.rarity.keys() & terms)
        return matched / (sum(self.rarity.values()) or 1.0)


def shortened(text: str) -> str:
    """A long prompt's two ends, where its request usually stands."""
    half = MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def prepare(
    text: str,
    meaning: Meaning | bytes | None,
    collections: Sequence[Collection[Any]],
    mend_typos: bool = True,
    is_being_typed: bool = False,
) -> Query:
    """Any text is a valid query: nothing in it is syntax."""
    query = Query(text, meaning, telling_terms(shortened(text)))
    collections = [collection for collection in collections if collection.by_id]
    indexes = [collection.passage_words for collection in collections]
    wholes = [collection.whole_words for collection in collections]
    completions: list[str] = []
    if is_being_typed and (completions := _completions(text, wholes)):
        # The word's start, if it is no word itself, would only count against each record.
        start = terms_of(text)[-1]
        if start not in completions and start in query.terms:
            query.terms.remove(start)
        completions = [term for term in completions if term not in query.terms]
        query.terms += completions
    total = sum(index.rows for index in indexes)
    frequencies = {t: sum(index.frequency(t) for index in indexes) for t in set(query.terms)}
    weights = dict.fromkeys(query.terms, 1.0) | dict.fromkeys(completions, _COMPLETION_WEIGHT)
    unknown = [t for t in weights if mend_typos and not frequencies[t] and _may_be_typo(t)]
    for typo in unknown[:_MAX_TYPOS]:
        if not any(index.frequency(typo) for index in wholes) and (
            meant := _meant(typo, collections)
        ):
            del weights[typo]
            weights.setdefault(meant, _TYPO_WEIGHT)
            frequencies[meant] = sum(index.frequency(meant) for index in indexes)
            query.terms = [meant if term == typo else term for term in query.terms]
    # An unknown word counts as the rarest known one: in a small store it would outweigh them all.
    query.rarity = {t: w * idf(frequencies[t] or 1, total) for t, w in weights.items()}
    for other in completions[1:]:  # they stand for one word, and no record needs them all
        del query.rarity[other]
        query.terms.remove(other)
    if len(weights) > MAX_TERMS:
        rarest = sorted(weights, key=lambda t: (frequencies[t] or math.inf, t))[:MAX_TERMS]
        weights = {term: weights[term] for term in rarest}
    query.weights = weights
    return query


def boosts(weights: Mapping[str, float], indexes: Sequence[KeywordIndex]) -> list[dict[str, float]]:
    """For each index, the boosts that make it score as if all were one.

    Each has its own IDF, by which a match in a small store would never beat one in a large store.
    """
    sizes = [index.rows for index in indexes]
    if sum(map(bool, sizes)) < 2:
        return [dict(weights) if size else {} for size in sizes]
    result: list[dict[str, float]] = [{} for _ in indexes]
    for term, weight in weights.items():
        frequencies = [index.frequency(term) for index in indexes]
        shared = weight * idf(sum(frequencies), sum(sizes))
        for own, frequency, index in zip(result, frequencies, indexes, strict=True):
            if frequency:
                own[term] = shared / idf(frequency, index.rows)
    return result


def _completions(text: str, indexes: Sequence[KeywordIndex]) -> list[str]:
    """The indexed terms that the text's last word may be on its way to."""
    if not text[-1:].isalnum() or not (terms := terms_of(text)):
        return []
    start = terms[-1]
    found: Counter[str] = Counter()
    for index in indexes:
        found.update(dict(index.starting_with(start, _MAX_COMPLETIONS)))
    commonest = [term for term, _ in found.most_common(_MAX_COMPLETIONS) if term not in STOP_TERMS]
    # "deploym" is past the stem of "deployment", and no term starts with it.
    shortest = len(start) if commonest else min(len(start), _MIN_STEM_LENGTH)
    for length in range(len(start), shortest - 1, -1):
        if any(index.frequency(start[:length]) for index in indexes):
            return [*dict.fromkeys((start[:length], *commonest))]
    return commonest


def _may_be_typo(term: str) -> bool:
    return len(term) >= _MIN_TYPO_LENGTH and term.isalpha()


def _meant(typo: str, collections: Sequence[Collection[Any]]) -> str | None:
    """The commonest indexed term that is one slip away."""
    near: Counter[str] = Counter()
    for collection in collections:
        keys = [key for key, _ in collection.passage_words.search_near(typo, 3)]
        for passage in collection.tables.passages_at(keys).values():
            near.update(t for t in {*indexed_terms(passage.content)} if _one_slip_apart(typo, t))
    found = [term for term in sorted(near) if _may_be_typo(term) and term not in STOP_TERMS]
    return max(found, key=near.__getitem__, default=None)


def _one_slip_apart(one: str, other: str) -> bool:
    """A letter more, less, wrong or swapped. People seldom get the first letter wrong."""
    if one[0] != other[0] or abs(len(one) - len(other)) > 1:
        return False
    same = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))
    a, b = one[same:], other[same:]
    return a[1:] == b or a == b[1:] or a[1:] == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
