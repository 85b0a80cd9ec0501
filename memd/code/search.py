"""One search of a code root, from the query to its result."""

from memd.api.code import CodeHit, CodeResult
from memd.code.index import CodeIndex
from memd.code.ranking import Ranked, ranking
from memd.code.related import related_files
from memd.search.embedder import Embedder
from memd.search.meaning import Meaning
from memd.search.passages import Passage
from memd.search.tables import passage_key

_FEW = 0.1


def search(
    index: CodeIndex,
    query: str,
    meaning: Meaning | None,
    limit: int,
    expand: bool,
    min_cosine: float,
) -> CodeResult:
    with ranking(index, query, meaning, limit, min_cosine) as ranked:
        best = ranked[:limit]
        keys = [passage_key(chunk.file.id, chunk.number) for chunk in best]
        passages = index.tables.passages_at(keys)
        hits = [_hit(chunk, passages[key]) for chunk, key in zip(best, keys, strict=True)]
        result: CodeResult = {"root": str(index.root), "hits": hits}
        if expand:
            relevance = {chunk.file.file: chunk.score for chunk in reversed(ranked)}
            result["related"] = related_files(index, [chunk.file for chunk in best], relevance)
    return result


def notes_on(index: CodeIndex, meaning: Meaning | None, embedder: Embedder) -> list[str]:
    """Why a search had little but keywords to go by, if so."""
    if not embedder.config.embeddings:
        return []
    if not embedder.ready or (meaning and meaning.cause):
        return [f"Searched by keywords only. {embedder.why_without(meaning)}"]
    if embedder.pending_in(index) > len(index.by_id) * _FEW:
        return ["Searched mostly by keywords. Vectors are still being made."]
    return []


def _hit(chunk: Ranked, passage: Passage) -> CodeHit:
    return {
        "file": chunk.file.file,
        "start_line": passage.line,
        "end_line": passage.last_line,
        "symbol": chunk.file.meta.symbols[chunk.number] or None,
        "score": round(chunk.score, 4),
        "text": passage.text,
    }
