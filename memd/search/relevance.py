"""Whether a record bears on a request. Words and meaning must agree.

A cosine alone cannot tell one software project from another, since all are near each other.
"""

import math
import re
from collections.abc import Iterable, Sequence

from memd.invisible import visible
from memd.search.embedder import Embedder
from memd.search.keywords import idf
from memd.search.plain_words import plain_terms
from memd.search.query import Query, shortened
from memd.search.ranking import Ranked
from memd.search.record_index import RecordIndex
from memd.search.terms import indexed_terms, terms_of

# All in units of a cosine.
_COVERAGE_WORTH = 0.25
_WORD_WORTH, _MAX_WORDS = 0.08, 5
_PER_DOUBLING = 0.047  # among many passages, one is likelier to be near by chance
_FEW_PASSAGES, _MANY_PASSAGES = 16, 8192
_WORDS_AS_MEANING, _WORDS_ONLY_BAR = 0.7, 0.3  # where the model has no say

_LENIENCE = 0.1

_USUAL_TERMS = 10  # a longer request shares more words by chance
_SHORT_TERMS, _NAMED_COVERAGE = 3, 0.5
_RARE_SHARE, _RARE_PASSAGES = 0.02, 4
_STEM_LETTERS = 5
# Ticket numbers and names from code embed badly, and do not match by chance.
_IDENTIFIER = re.compile(r"\b(?:[A-Z]{2,}-\d+|[^\W_]\w*[^\W_]_[^\W_]\w+|[a-z]{2,}[A-Z]\w+)\b")
_PROPER_NAME = re.compile(r"\b[a-z]+,? \**([A-Z][\w+#-]+)|`([\w+#.-]+)`")


class Gate:
    def __init__(self, query: Query, indexes: Sequence[RecordIndex], embedder: Embedder) -> None:
        passages = sum(len(index.passage_words) for index in indexes)
        text = visible(shortened(query.text))
        plain = plain_terms(text)
        self._rarity = {term: worth for term, worth in query.rarity.items() if term not in plain}
        self._min_cosine, self._knows = embedder.config.min_similarity, embedder.knows
        self._is_readable = embedder.knows(text)
        words = text.split() if len(self._rarity) <= _SHORT_TERMS else []
        self._jargon = {t for word in words if not embedder.knows(word) for t in terms_of(word)}
        self._identifiers = {terms_of(word)[-1] for word in _IDENTIFIER.findall(text)}
        self._rare = idf(max(_RARE_PASSAGES, round(_RARE_SHARE * passages)), passages)
        self._chance = math.log2(min(max(passages, _FEW_PASSAGES), _MANY_PASSAGES))

    def margin(self, candidate: Ranked, tries: int = 1) -> float:
        """By how much a record passes; below zero, it fails. `tries` counts a request's parts."""
        if not self._rarity:
            return -math.inf
        header = candidate.document.meta
        labels = " ".join((header.name, header.description, *header.tags))
        text = candidate.passage.content
        # The model finds any two texts alike that are in one language that it does not know.
        is_foreign = not self._is_readable and not self._knows(text)
        shared = self._shared(indexed_terms(f"{labels} {text}"), is_foreign)
        coverage = self._coverage(shared)
        meaning = _WORDS_AS_MEANING * coverage - _WORDS_ONLY_BAR
        if candidate.cosines and not is_foreign:
            nearness = candidate.top_cosine - self._min_cosine
            # The heading has its vector before the body, and must not count against that.
            meaning = nearness if candidate.best in candidate.cosines else max(meaning, nearness)
        words = len(shared) * min(1, _USUAL_TERMS / len(self._rarity))
        margin = meaning + _COVERAGE_WORTH * coverage + _WORD_WORTH * min(words, _MAX_WORDS)
        margin -= _PER_DOUBLING * (self._chance + math.log2(tries))
        if margin < 0 and self._is_named(shared, labels, text):
            return 0.0
        return margin

    def is_weak(self, candidate: Ranked) -> bool:
        """More lenient than the gate, since whoever searches expects that there is something."""
        return self.margin(candidate) < -_LENIENCE

    def _shared(self, terms: list[str], is_foreign: bool) -> set[str]:
        if not is_foreign:
            return self._rarity.keys() & terms
        stems = {term[:_STEM_LETTERS] for term in terms}  # most languages have no stemmer
        return {term for term in self._rarity if term[:_STEM_LETTERS] in stems}

    def _coverage(self, terms: Iterable[str]) -> float:
        return sum(map(self._rarity.__getitem__, terms)) / sum(self._rarity.values())

    def _is_named(self, shared: set[str], labels: str, text: str) -> bool:
        """Whether the request names the record's subject, though the model sees no likeness."""
        rare = {term for term in shared if self._rarity[term] >= self._rare}
        if rare & self._identifiers:
            return True
        if len(self._rarity) > _SHORT_TERMS or self._coverage(shared) < _NAMED_COVERAGE:
            return False
        written = " ".join(map("".join, _PROPER_NAME.findall(f"{labels}\n{text}")))
        names, labelled = (
            shared.intersection(indexed_terms(written)),
            shared & {*indexed_terms(labels)},
        )
        # A word that the model does not know, such as "ktor", is a name however it is written.
        has_jargon = bool(self._jargon & rare & labelled)
        return has_jargon or bool(names & (rare | labelled))
