"""Search, and context for prompts."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Annotated, TypeVar

from msgspec import Meta

from memd.daemon.feature import Feature, Scoped, method
from memd.daemon.store import Store
from memd.errors import InvalidInput
from memd.protocol import Context, Hit, Mode, SearchResult
from memd.records.record import parse_tags
from memd.records.times import parse_time, staleness
from memd.search import context, hints, ranking, structural
from memd.search.collection import CacheDamaged
from memd.search.engine import reading
from memd.search.filters import Filter, Scalar
from memd.search.priority import foreground
from memd.search.query import Query, prepare, shortened
from memd.search.ranking import Ranked, index_of
from memd.search.record_index import RecordIndex
from memd.search.snippets import snippet
from memd.search.terms import tag_term

T = TypeVar("T")

_HINT_WEIGHT = 0.5
# A record with none of the query's words needs this share of `min_similarity` to be a hit.
_HIT_SIMILARITY_SHARE = 2 / 3
_SMALLEST_BLOCK = 100


class Search(Scoped, kw_only=True):
    query: str
    limit: Annotated[int, Meta(ge=0)] = 5
    mode: Mode = "hybrid"
    tags: list[str] | str = ""
    where: dict[str, Scalar | list[Scalar]] | None = None
    hint_tags: list[str] | str = ""
    exclude: list[str] | str = ""
    include_expired: bool = False
    now: str | None = None


class Prompt(Scoped, kw_only=True):
    query: str = ""
    budget: Annotated[int, Meta(ge=0)] = 2000
    exclude: list[str] | str = ""


class Recall(Feature):
    @method("search")
    def search(self, params: Search) -> SearchResult:
        stores = self.core.scope(params)
        result = _answered(stores, lambda indexes: self._search(indexes, params))
        notes = [f"{s.name} is still being indexed." for s in stores if not s.is_current]
        notes += filter(None, [self.core.config_file.problem])
        model = self.core.embedder.status() if result["mode"] != params.mode else None
        if model and (model["state"] != "off" or params.mode == "semantic"):
            detail = f" ({model['detail']})" if model["detail"] else ""
            notes.append(f"Searched by keywords only. The model is: {model['state']}{detail}.")
        if notes:
            result["notes"] = notes
        return result

    @method("context")
    def context(self, params: Prompt) -> Context:
        return _answered(self.core.scope(params), lambda indexes: self._context(indexes, params))

    def _search(self, indexes: list[RecordIndex], params: Search) -> SearchResult:
        now = _moment(params.now)
        accept = Filter(
            parse_tags(params.tags) if params.tags else (),
            params.where or {},
            _ids(params.exclude),
            None if params.include_expired else now,
        )
        semantic = params.mode in ("hybrid", "semantic")
        vector = self._embed(params.query) if semantic else None
        mode = (
            "keyword"
            if semantic and vector is None and not self.core.embedder.ready
            else params.mode
        )
        min_cosine = self.core.config.search.min_similarity

        def run(hint_tags: tuple[str, ...]) -> tuple[Query, list[Ranked]]:
            with reading(indexes):
                query = prepare(params.query, vector, indexes)
                if mode == "structural":
                    text = shortened(params.query)
                    return query, structural.rank(indexes, text, hint_tags, params.limit, accept)
                if mode == "semantic":
                    query.weights, query.terms = {}, []
                query.weights |= {tag_term(tag): _HINT_WEIGHT for tag in hint_tags}
                floor = min_cosine * _HIT_SIMILARITY_SHARE
                return query, ranking.rank(indexes, query, params.limit, accept, floor, now)

        query, ranked = run(parse_tags(params.hint_tags) if params.hint_tags else ())
        result: SearchResult = {"mode": mode, "hits": []}
        sure = [c for c in ranked if not c.cosines or c.words or max(c.cosines) >= min_cosine]
        if len(sure) < min(2, params.limit) and not params.hint_tags and params.query.strip():
            derived = hints.derive(query.text, vector, _tags(indexes), self.core.embedder)
            if derived:
                result["hint_tags"] = derived
                query, ranked = run(tuple(derived))
        result["hits"] = [_hit(candidate, query, now) for candidate in ranked]
        return result

    def _context(self, indexes: list[RecordIndex], params: Prompt) -> Context:
        now = time.time()
        excluded = _ids(params.exclude)
        if not params.query.strip():
            accept = Filter(exclude=excluded, current_at=now)
            items, total = context.standing(indexes, accept, params.budget // _SMALLEST_BLOCK + 1)
            return context.render(items, params.budget, now, total)
        vector = self._embed(params.query)
        min_cosine = self.core.config.search.min_similarity
        with reading(indexes):
            query = prepare(params.query, vector, indexes)
            # Excluded records set the bar too: having had the best is no reason to get the rest.
            limit = context.MAX_RELEVANT + min(len(excluded), context.MAX_RELEVANT)
            ranked = ranking.rank(indexes, query, limit, Filter(current_at=now), min_cosine, now)
        items = context.relevant(ranked, query, min_cosine)
        items = [item for item in items if item.source.id_of(item.record.file) not in excluded]
        return context.render(items[: context.MAX_RELEVANT], params.budget, now)

    def _embed(self, text: str) -> bytes | None:
        return self.core.embedder.embed_query(shortened(text)) if text.strip() else None


def _answered(stores: list[Store], answer: Callable[[list[RecordIndex]], T]) -> T:
    """A query is the first to notice some kinds of damage to a cache. It then waits for repair."""
    indexes = [store.index for store in stores]
    try:
        with foreground():
            return answer(indexes)
    except CacheDamaged:
        for store in stores:
            store.rebuild()
        return answer([store.index for store in stores if not store.closed])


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


def _ids(exclude: list[str] | str) -> frozenset[str]:
    return frozenset(filter(None, [exclude] if isinstance(exclude, str) else exclude))


def _moment(text: str | None) -> float:
    try:
        return time.time() if text is None else parse_time(text)
    except ValueError as error:
        raise InvalidInput(f"Bad `now`: {error}.") from None
