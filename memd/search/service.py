"""The two ways into records: `search` for a person or a tool, and `context` for a prompt."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memd.api.base import Names
from memd.api.search import Context, ContextParams, Hit, SearchParams, SearchResult
from memd.errors import InvalidInput
from memd.records.record import parse_tags
from memd.records.times import parse_time, staleness
from memd.search import hints, ranking, structural
from memd.search.at_prompt import for_prompt
from memd.search.at_start import for_start
from memd.search.collection import Collection
from memd.search.doubts import doubts_about
from memd.search.embedder import Embedder
from memd.search.engine import reading, with_repair
from memd.search.filters import Filter
from memd.search.meaning import Meaning
from memd.search.priority import foreground
from memd.search.query import Query, prepare, shortened
from memd.search.ranking import Ranked, index_of
from memd.search.reader import Reader
from memd.search.record_index import RecordIndex
from memd.search.relevance import Gate
from memd.search.snippets import snippet
from memd.search.terms import tag_term

_HINT_WEIGHT = 0.5
_FEW_RECORDS, _FEW_IN = 2000, 50


def search(reader: Reader, params: SearchParams, embedder: Embedder) -> SearchResult:
    with foreground():
        is_by_meaning = params.mode in ("hybrid", "semantic")
        meaning = embedder.meaning_of(params.query) if is_by_meaning else None
        embedder.favour(reader.indexes)
        result = with_repair(reader.indexes, lambda: _search(reader, params, meaning, embedder))
    if result["mode"] != params.mode and (embedder.config.embeddings or params.mode == "semantic"):
        result["notes"] = [f"Searched by keywords only. {embedder.why_without(meaning)}"]
    return result


def context(
    reader: Reader,
    params: ContextParams,
    embedder: Embedder,
    own: Sequence[RecordIndex] = (),
) -> Context:
    """The records that bear on a prompt or, without one, the standing guidance."""
    reader = replace(reader, exclude=_ids(params.exclude))
    if params.query.strip():
        return for_prompt(reader, params.query, params.budget, embedder).result()
    return for_start(reader, params.budget, own).result()


def _search(
    reader: Reader, params: SearchParams, meaning: Meaning | None, embedder: Embedder
) -> SearchResult:
    indexes, now = reader.indexes, _moment(params.now)
    accept = Filter(
        parse_tags(params.tags or ""),
        params.where or {},
        _ids(params.exclude),
        None if params.include_expired else now,
        succession=reader.succession,
        author=params.author,
        catalogs=True,
    )
    mode = params.mode
    if mode in ("hybrid", "semantic") and meaning is None and not embedder.ready:
        mode = "keyword"
    if mode == "semantic" and meaning and meaning.vector() is None:
        mode = "keyword"

    def run(hint_tags: tuple[str, ...]) -> tuple[Query, Gate | None, list[Ranked]]:
        with reading(indexes):
            query = prepare(params.query, meaning, indexes, is_being_typed=params.typing)
            query.among = _few_with(accept.tags, indexes)
            if mode == "structural":
                text = shortened(params.query)
                return query, None, structural.rank(indexes, text, hint_tags, params.limit, accept)
        # A structural search, or one for no words, makes no claim about a subject.
        gate = Gate(query, indexes, embedder) if query.rarity else None
        if mode == "semantic":
            query.weights, query.terms = {}, []
        query.weights |= {tag_term(tag): _HINT_WEIGHT for tag in hint_tags}
        floor = embedder.min_hit_similarity
        return query, gate, ranking.rank(indexes, query, params.limit, accept, floor, now)

    query, gate, ranked = run(parse_tags(params.hint_tags or ""))
    if meaning and query.vector() is None:
        mode = "keyword"
    result: SearchResult = {"mode": mode, "hits": []}
    min_cosine = embedder.config.min_similarity
    sure = [c for c in ranked if not c.cosines or c.words or c.top_cosine >= min_cosine]
    if len(sure) < min(2, params.limit) and not params.hint_tags and params.query.strip():
        derived = hints.derive(query.text, query.vector(), _tags(indexes), embedder)
        if derived:
            result["hint_tags"] = derived
            query, gate, ranked = run(tuple(derived))
    result["hits"] = [_hit(candidate, query, gate, reader, now) for candidate in ranked]
    return result


def _few_with(
    tags: Sequence[str], indexes: Sequence[RecordIndex]
) -> dict[Collection[Any], list[int]]:
    """For each index in which one of these tags is rare, the records that have it."""
    few: dict[Collection[Any], list[int]] = {}
    for index in indexes if tags else ():
        rarest = min(tags, key=index.tags.__getitem__)
        if index.tags[rarest] < min(_FEW_RECORDS, len(index.by_id) / _FEW_IN):
            rows = index.whole_words.search({tag_term(rarest): 1.0}, 2 * _FEW_RECORDS)
            few[index] = [id for id, _ in rows]
    return few


def _hit(candidate: Ranked, query: Query, gate: Gate | None, reader: Reader, now: float) -> Hit:
    index, record = index_of(candidate), candidate.document
    text, line = snippet(candidate.passage, query)
    return {
        **index.entry(record),
        "score": round(candidate.score, 4),
        "snippet": text,
        "line": line,
        "staleness": staleness(record.meta.expires, now),
        "weak": gate is not None and gate.is_weak(candidate),
        "doubts": [
            *doubts_about(index, record, reader.succession),
            *reader.caveats.about(index, record),
        ],
    }


def _tags(indexes: Sequence[RecordIndex]) -> list[str]:
    counts: Counter[str] = sum((index.tags.copy() for index in indexes), Counter())
    return [tag for tag, _ in counts.most_common()]


def _ids(exclude: Names | None) -> frozenset[str]:
    if not exclude:
        return frozenset()
    return frozenset([exclude] if isinstance(exclude, str) else exclude)


def _moment(text: str | None) -> float:
    try:
        return time.time() if text is None else parse_time(text)
    except ValueError as error:
        raise InvalidInput(f"Bad `now`: {error}.") from None
