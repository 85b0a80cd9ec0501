"""The two ways into records: `search` for a person or a tool, and `context` for a prompt."""

import time
from collections import Counter
from collections.abc import Collection

from memd.api.base import Names
from memd.api.search import Hit, SearchParams, SearchResult
from memd.errors import InvalidInput
from memd.records.record import parse_tags
from memd.records.times import parse_time, staleness
from memd.search import excerpts, hints, ranking, structural
from memd.search.embedder import Embedder
from memd.search.engine import reading, with_repair
from memd.search.excerpts import Rendered
from memd.search.filters import Filter
from memd.search.priority import foreground
from memd.search.query import Query, prepare, shortened
from memd.search.ranking import Ranked, index_of
from memd.search.record_index import RecordIndex
from memd.search.snippets import snippet
from memd.search.terms import tag_term

_HINT_WEIGHT = 0.5
_SMALLEST_BLOCK = 100


def search(indexes: list[RecordIndex], params: SearchParams, embedder: Embedder) -> SearchResult:
    with foreground():
        result = with_repair(indexes, lambda: _search(indexes, params, embedder))
    if result["mode"] != params.mode:
        model = embedder.status()
        if model["state"] != "off" or params.mode == "semantic":
            why = f"{model['state']} ({model['detail']})" if model["detail"] else model["state"]
            result["notes"] = [f"Searched by keywords only. The model is: {why}."]
    return result


def context(
    indexes: list[RecordIndex], prompt: str, budget: int, exclude: Names | None, embedder: Embedder
) -> Rendered:
    """The records that bear on a prompt or, without one, the standing guidance."""
    now, excluded = time.time(), _ids(exclude)
    with foreground():
        if prompt.strip():
            items = with_repair(indexes, lambda: _relevant(indexes, prompt, excluded, embedder))
            return excerpts.render(items, budget, now)
        accept = Filter(exclude=excluded, current_at=now)
        items, total = excerpts.standing(indexes, accept, budget // _SMALLEST_BLOCK + 1)
        return excerpts.render(items, budget, now, total)


def _search(indexes: list[RecordIndex], params: SearchParams, embedder: Embedder) -> SearchResult:
    now = _moment(params.now)
    accept = Filter(
        parse_tags(params.tags or ""),
        params.where or {},
        _ids(params.exclude),
        None if params.include_expired else now,
    )
    mode, vector = params.mode, None
    if mode in ("hybrid", "semantic"):
        vector = embedder.embed_query(params.query)
        if vector is None and not embedder.ready:
            mode = "keyword"

    def run(hint_tags: tuple[str, ...]) -> tuple[Query, list[Ranked]]:
        with reading(indexes):
            query = prepare(params.query, vector, indexes)
            if mode == "structural":
                text = shortened(params.query)
                return query, structural.rank(indexes, text, hint_tags, params.limit, accept)
            if mode == "semantic":
                query.weights, query.terms = {}, []
            query.weights |= {tag_term(tag): _HINT_WEIGHT for tag in hint_tags}
            floor = embedder.min_hit_similarity
            return query, ranking.rank(indexes, query, params.limit, accept, floor, now)

    query, ranked = run(parse_tags(params.hint_tags or ""))
    result: SearchResult = {"mode": mode, "hits": []}
    min_cosine = embedder.config.min_similarity
    sure = [c for c in ranked if not c.cosines or c.words or max(c.cosines) >= min_cosine]
    if len(sure) < min(2, params.limit) and not params.hint_tags and params.query.strip():
        derived = hints.derive(query.text, vector, _tags(indexes), embedder)
        if derived:
            result["hint_tags"] = derived
            query, ranked = run(tuple(derived))
    result["hits"] = [_hit(candidate, query, now) for candidate in ranked]
    return result


def _relevant(
    indexes: list[RecordIndex], prompt: str, excluded: Collection[str], embedder: Embedder
) -> list[excerpts.Item]:
    now, vector = time.time(), embedder.embed_query(prompt)
    min_cosine = embedder.config.min_similarity
    with reading(indexes):
        query = prepare(prompt, vector, indexes)
        # Excluded records set the bar too: having had the best is no reason to get the rest.
        limit = excerpts.MAX_RELEVANT + min(len(excluded), excerpts.MAX_RELEVANT)
        ranked = ranking.rank(indexes, query, limit, Filter(current_at=now), min_cosine, now)
    items = [
        item for item in excerpts.relevant(ranked, query, min_cosine) if item.id not in excluded
    ]
    return items[: excerpts.MAX_RELEVANT]


def _hit(candidate: Ranked, query: Query, now: float) -> Hit:
    text, line = snippet(candidate.passage, query)
    return {
        **index_of(candidate).entry(candidate.document),
        "score": round(candidate.score, 4),
        "snippet": text,
        "line": line,
        "staleness": staleness(candidate.document.meta.expires, now),
    }


def _tags(indexes: list[RecordIndex]) -> list[str]:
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
