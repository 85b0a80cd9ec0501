"""One search of a code root, from the query to its result."""

from memd.api.code import CodeHit, CodeResult
from memd.code.index import CodeIndex
from memd.code.ranking import Ranked, rank
from memd.code.related import related_files
from memd.search.engine import reading
from memd.search.passages import Passage
from memd.search.tables import passage_key


def search(
    index: CodeIndex, query: str, vector: bytes | None, limit: int, expand: bool, min_cosine: float
) -> CodeResult:
    with reading([index]):
        ranked = rank(index, query, vector, limit, min_cosine)
        best = ranked[:limit]
        keys = [passage_key(chunk.file.id, chunk.number) for chunk in best]
        passages = index.tables.passages_at(keys)
        hits = [_hit(chunk, passages[key]) for chunk, key in zip(best, keys, strict=True)]
        result: CodeResult = {"root": str(index.root), "hits": hits}
        if expand:
            relevance = {chunk.file.file: chunk.score for chunk in reversed(ranked)}
            result["related"] = related_files(index, [chunk.file for chunk in best], relevance)
    return result


def _hit(chunk: Ranked, passage: Passage) -> CodeHit:
    return {
        "file": chunk.file.file,
        "start_line": passage.line,
        "end_line": passage.last_line,
        "symbol": chunk.file.meta.symbols[chunk.number] or None,
        "score": round(chunk.score, 4),
        "text": passage.text,
    }
