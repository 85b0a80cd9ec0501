"""Records that say the same thing."""

from memd.records.names import is_conflict_copy
from memd.search.embedder import Embedder
from memd.search.engine import reading
from memd.search.graph import IndexedRecord
from memd.search.priority import yield_to_queries
from memd.search.query import prepare
from memd.search.record_index import RecordIndex
from memd.search.terms import telling_terms

_SAME_WORDS = 0.7  # Jaccard similarity that is enough by itself
_SOME_WORDS = 0.25  # enough for a look at the meaning
_SAME_MEANING = 0.8
_SUSPECTS = 4
_RAREST_TERMS = 12
_MAX_PASSAGES = 40


def duplicate_pairs(index: RecordIndex, embedder: Embedder) -> list[tuple[str, str]]:
    """The ids of each two that repeat each other, unless one is superseded or a conflict copy."""
    settled = index.retired() | {r.id for r in index.documents() if is_conflict_copy(r.file)}
    pairs = set()
    for record in index.documents():
        yield_to_queries()
        for other in similar(index, record.file, embedder):
            if settled.isdisjoint((record.id, other.id)):
                first, second = sorted((record.file, other.file))
                pairs.add((index.id_of(first), index.id_of(second)))
    return sorted(pairs)


def similar(index: RecordIndex, file: str, embedder: Embedder) -> list[IndexedRecord]:
    """The records of the same store that nearly repeat this one."""
    with reading([index]):
        record = index.by_file.get(file)
        if record is None:
            return []
        own = _text(index, record)
        rarity = prepare(own, None, [index], mend_typos=False).rarity
        shared = [term for term in rarity if index.whole_words.frequency(term) > 1]
        rarest = sorted(shared, key=rarity.__getitem__)[-_RAREST_TERMS:]
        found = index.whole_words.search(dict.fromkeys(rarest, 1.0), _SUSPECTS)
        others = [other for i, _ in found if i != record.id and (other := index.by_id.get(i))]
        texts = [_text(index, other) for other in others]
    words = set(telling_terms(own))
    alike = []
    for other, text in zip(others, texts, strict=True):
        theirs = set(telling_terms(text))
        overlap = len(words & theirs) / (len(words | theirs) or 1)
        short = record.passages == other.passages == 1  # so that one vector holds all of each
        if overlap >= _SAME_WORDS or (
            overlap >= _SOME_WORDS and short and _same_meaning(index, record, other, embedder)
        ):
            alike.append(other)
    return alike


def _text(index: RecordIndex, record: IndexedRecord) -> str:
    passages = index.passages(record, 0, min(record.passages, _MAX_PASSAGES))
    return "\n".join(passage.text for passage in passages).strip() or record.meta.description


def _same_meaning(
    index: RecordIndex, one: IndexedRecord, other: IndexedRecord, embedder: Embedder
) -> bool:
    contents = [passage.content for record in (one, other) for passage in index.passages(record)]
    vectors = embedder.embed_cached(contents, most_new=2)
    if len(contents) != 2 or not all(content in vectors for content in contents):
        return False
    from memd.search.vectors import cosines

    return bool(cosines(vectors[contents[0]], vectors[contents[1]])[0] >= _SAME_MEANING)
