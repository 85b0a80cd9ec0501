"""What the records say of a rule: the same, the opposite, or something on its subject."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from memd.errors import MemdError
from memd.records.record import parse
from memd.search import ranking
from memd.search.embedder import Embedder
from memd.search.engine import reading, with_repair
from memd.search.query import prepare
from memd.search.reader import Reader
from memd.search.relevance import Gate
from memd.search.sentences import sentences_of
from memd.search.terms import terms_of
from memd.stores.store import Store
from memd.teaching.gist import Gist, gist_of, opposes, states, subject_of

_CANDIDATES = 5
_MAX_RIVALS = 2
_MAX_SENTENCES = 40  # of one record, among those that share a word with the rule
_MAX_SENTENCE = 1000  # characters
_MAX_TEXT = 50_000  # characters, at each end
_NEAR_IN_MEANING = 0.55
_EVERYWHERE = re.compile(
    r"\b(?:(?:any|every)where|(?:whole|entire|this) (?:repo|project|codebase))", re.I
)


class Known(NamedTuple):
    is_stated: bool
    rivals: list[str]  # the ids of the records that it might replace


def look_up(rule: str, stores: Sequence[Store], embedder: Embedder) -> Known:
    reader, gist = Reader([store.index for store in stores]), gist_of(rule)
    if not any(index.by_id for index in reader.indexes):
        return Known(False, [])
    found = with_repair(reader.indexes, lambda: _candidates(rule, reader, embedder))
    by_name = {store.name: store for store in stores}
    opposed, near, is_stated = [], [], False
    for candidate, is_relevant in found:
        index, file = ranking.index_of(candidate), candidate.document.file
        said = _said_on(gist, text_of(by_name[index.name], file))
        agrees = any(states(each, gist) for each in said)
        is_narrower = candidate.document.meta.paths and _EVERYWHERE.search(rule)
        if agrees and not is_narrower:
            is_stated = True
        elif agrees or any(opposes(each, gist) for each in said):
            opposed.append(index.id_of(file))
        elif is_relevant:
            near.append(index.id_of(file))
    return Known(is_stated, (opposed or near)[:_MAX_RIVALS])


def text_of(store: Store, file: str) -> str:
    with suppress(OSError, MemdError):  # it has gone meanwhile
        return text_in(file, store.bytes_of(file) or b"")
    return ""


def text_in(file: str, data: bytes) -> str:
    record = parse(file, data)
    if record.header.is_conversation:  # it quotes the rule, and tells no agent to follow it
        return ""
    body = record.body
    if len(body) > 2 * _MAX_TEXT:
        body = f"{body[:_MAX_TEXT]}\n\n{body[-_MAX_TEXT:]}"
    return f"{record.header.description}\n\n{body}"


def is_stated_in(text: str, rule: str) -> bool:
    gist = gist_of(rule)
    return any(states(each, gist) for each in _said_on(gist, text))


def is_saved_in(text: str, rule: str, embedder: Embedder) -> bool:
    """For a text that was written just after the rule was given, and so may put it very freely."""
    gist = gist_of(rule)
    subject, said = subject_of(gist), _said_on(gist, text)
    if not subject:  # "never do that again": only the agent knew what that was
        return True
    if any(states(each, gist) for each in said):
        return True
    if any(opposes(each, gist) and subject_of(each) <= subject for each in said):
        return False
    if any(2 * len(subject & subject_of(each)) > len(subject) for each in said):
        return True
    vectors = embedder.embed_query(rule), embedder.embed_query(text)
    if vectors[0] is None or vectors[1] is None:
        return len(subject.intersection(terms_of(text))) >= max(2, len(subject) / 2)
    from memd.search.vectors import cosines  # numpy stays out of a keyword-only daemon

    return bool(cosines(vectors[0], vectors[1])[0] >= _NEAR_IN_MEANING)


def _candidates(rule: str, reader: Reader, embedder: Embedder) -> list[tuple[ranking.Ranked, bool]]:
    """The nearest records, and whether each would be given at such a prompt."""
    indexes, vector = reader.indexes, embedder.embed_query(rule)
    with reading(indexes):
        query, floor = prepare(rule, vector, indexes), embedder.min_hit_similarity
        accept = replace(reader.filter(), catalogs=False)  # a rule there is no guidance
        ranked = ranking.rank(indexes, query, _CANDIDATES, accept, floor, reader.now)
    gate = Gate(query, indexes, embedder)
    return [(each, gate.margin(each) >= 0) for each in ranked]


def _said_on(rule: Gist, text: str) -> list[Gist]:
    """The gist of each sentence on the rule's subject, and of each two in a row."""
    gists = [*map(gist_of, [*_sentences_with(subject_of(rule), text)][-_MAX_SENTENCES:])]
    return [*gists, *(first + second for first, second in pairwise(gists))]


def _sentences_with(subject: frozenset[str], text: str) -> Iterator[str]:
    for start, end, *_ in sentences_of(text):
        if end - start <= _MAX_SENTENCE and not subject.isdisjoint(terms_of(text[start:end])):
            yield text[start:end]
