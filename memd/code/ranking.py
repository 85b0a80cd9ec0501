"""Orders chunks of code.

Words and meaning find the candidates. What a programmer would go by orders them: the definition
before its uses, the names of files and symbols, the code itself before its tests and examples.
"""

import heapq
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import NamedTuple

from memd.code.graph import File
from memd.code.index import CodeIndex
from memd.code.roles import facts_of, words_of
from memd.code.source import Source, definition_term
from memd.code.symbols import dotted, has_owners_of
from memd.search.engine import Candidate, reading, retrieving
from memd.search.meaning import Meaning
from memd.search.query import Query, prepare, shortened

_MIN_DEPTH = 40
# A chunk's own score. The best match of words counts 1.
_MEANING_WEIGHT = 2.0
_SYMBOL_WEIGHT = 1.0
_DEFINITION_WEIGHT = 4.0
_MENTION_SHARE = 0.25  # of that, for a name inside a sentence
_AS_TYPED_SHARE = 1.5  # for `save!` or `git-sync`, over the plain names in it
_INEXACT_SHARE = 0.5  # for each of: another case, a member that was not asked for as one
# What its file adds.
_WHOLE_WEIGHT = 0.5
_TOPIC_WEIGHT = 1.0
_TOPIC_PASSAGES = 3
_RUNNERS_UP_WEIGHT = 0.3  # a file that matches in several places is about the matter
_FILE_NAME_WEIGHT = 1.25
_FOLDER_SHARE = 0.3
# Shares of the sum.
_GENERATED_SHARE = 0.6
_REPEAT_SHARE = 0.5  # each further chunk of a file counts so much less

_WHOLE_NAME_EMPHASIS = 0.7  # a name that the query holds whole, over one that holds much of it
_MIN_ABBREVIATION = 3
_MAX_NAMES = 8

_NAME = re.compile(r"`?[\w$]+(?:(?:\.|::|#|->|\\)[\w$]+)*(?:`|\()?")
_LOOKS_LIKE_CODE = re.compile(r"[_.:`(#>\\]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_DECLARING = re.compile(
    r"^(?:class|def|fn|fun|func|function|struct|interface|trait|enum|type|module|object|protocol)"
    r" +(?:self\.)?(?=\S+$)"
)


class Ranked(NamedTuple):
    score: float
    file: File
    number: int  # of the passage


@contextmanager
def ranking(
    index: CodeIndex, text: str, meaning: Meaning | None, limit: int, min_cosine: float
) -> Iterator[list[Ranked]]:
    """The chunks that match, best first: enough for `limit`. The index is held still meanwhile."""
    with reading([index]):
        query = prepare(text, meaning, [index])
    names = names_in(text)
    # These terms only bring the definitions among the candidates.
    query.weights |= {definition_term(name.rpartition(".")[2]): 1.0 for name in names}
    depth = max(_MIN_DEPTH, limit * 2)
    with retrieving([index], query, depth, lambda _, file: file.passages > 0, min_cosine) as found:
        judge = _Judge(query, names, found)
        chunks = (chunk for candidate in found for chunk in judge.chunks_of(candidate))
        yield sorted(chunks, key=lambda c: (-c.score, c.file.file, c.number))


def names_in(text: str) -> dict[str, float]:
    """The symbols that a query may be asking for, and how sure that is."""
    text = _DECLARING.sub("", shortened(text).strip())
    tokens = _NAME.findall(text)
    names = {
        dotted(token): 1.0 if len(tokens) == 1 else _MENTION_SHARE
        for place, token in enumerate(tokens)
        if len(tokens) == 1 or _LOOKS_LIKE_CODE.search(token) or (place and token.istitle())
    }
    if tokens and len(text.split()) == 1:
        names.setdefault(dotted(text), _AS_TYPED_SHARE)
    return dict(list(names.items())[:_MAX_NAMES])


class _Judge:
    def __init__(
        self, query: Query, names: dict[str, float], candidates: Sequence[Candidate[Source]]
    ) -> None:
        self._query = query
        self._terms = set(query.terms)
        self._names = names
        self._top_whole = max((c.whole for c in candidates), default=0) or 1.0
        self._top_words = max((s for c in candidates for s in c.words.values()), default=0) or 1.0
        self._top_cosine = max((c.top_cosine for c in candidates), default=0.0)
        self._matches: dict[str, list[str]] = {}

    def chunks_of(self, candidate: Candidate[Source]) -> Iterator[Ranked]:
        file, cosines = candidate.document, candidate.cosines
        fits = self._definitions_in(file)
        nearest = heapq.nlargest(_TOPIC_PASSAGES, cosines, key=cosines.__getitem__)
        numbers = {*candidate.words, *nearest, *fits} or {0}
        scores = {number: self._match(candidate, number) for number in numbers}
        facts = facts_of(file.file)
        named = self._likeness(facts.name) + _FOLDER_SHARE * self._likeness(facts.folders)
        whole = candidate.whole / self._top_whole
        topic = fmean(cosines[n] for n in nearest) if nearest else self._top_cosine * whole
        of_file = (
            _WHOLE_WEIGHT * whole
            + _TOPIC_WEIGHT * max(topic, 0)
            + _RUNNERS_UP_WEIGHT * sum(heapq.nlargest(_TOPIC_PASSAGES, scores.values())[1:])
            + _FILE_NAME_WEIGHT * named
        )
        for number, fit in fits.items():
            scores[number] += _DEFINITION_WEIGHT * fit
        share = facts.standing(self._terms) * (_GENERATED_SHARE if file.meta.generated else 1)
        for number in sorted(scores, key=lambda n: (-scores[n], n)):
            yield Ranked((scores[number] + of_file) * share, file, number)
            share *= _REPEAT_SHARE

    def _match(self, candidate: Candidate[Source], number: int) -> float:
        words = candidate.words.get(number, 0.0) / self._top_words
        # Without a vector, it is credited with as much meaning as its words have.
        meaning = candidate.cosines.get(number, self._top_cosine * words)
        symbol = self._likeness(words_of(candidate.document.meta.symbols[number]))
        return words + _MEANING_WEIGHT * max(meaning, 0) + _SYMBOL_WEIGHT * symbol

    def _definitions_in(self, file: File) -> dict[int, float]:
        """The passages that define a name of the query, and how well each fits."""
        fits: dict[int, float] = {}
        for name, sureness in self._names.items():
            own = name.rpartition(".")[2]
            folded = own.lower()
            for symbol, number in file.meta.defines.items():
                if (defined := symbol.rpartition(".")[2]).lower() == folded:
                    is_owned = has_owners_of(symbol, name, file.file, file.meta.defines)
                    flaws = (not is_owned) + (defined != own)
                    fits[number] = max(fits.get(number, 0), sureness * _INEXACT_SHARE**flaws)
        return fits

    def _likeness(self, words: Sequence[str]) -> float:
        """How much of a name the query holds, and how much of the query the name holds."""
        matches = [found for found in map(self._terms_like, words) if found]
        if not matches:
            return 0.0
        covered = self._query.coverage(term for found in matches for term in found)
        held = len(matches) / len(words)
        return float(held**_WHOLE_NAME_EMPHASIS * covered ** (1 - _WHOLE_NAME_EMPHASIS))

    def _terms_like(self, word: str) -> list[str]:
        """Names abbreviate: `auth` stands for "authentication"."""
        if word not in self._matches:
            self._matches[word] = [
                term
                for term in self._terms
                if term == word
                or (len(word) >= _MIN_ABBREVIATION and term.startswith(word))
                or (len(term) > _MIN_ABBREVIATION and word.startswith(term))
            ]
        return self._matches[word]
