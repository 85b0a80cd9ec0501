"""Records that say the same thing, or something else on the same subject."""

from collections.abc import Sequence
from typing import NamedTuple

from memd.records.names import is_conflict_copy
from memd.search.embedder import Embedder
from memd.search.engine import reading
from memd.search.graph import IndexedRecord
from memd.search.priority import yield_to_queries
from memd.search.query import prepare
from memd.search.record_index import RecordIndex
from memd.search.succession import Succession
from memd.search.terms import telling_terms

# Jaccard similarities: one that is enough by itself, and one that is enough with a cosine.
_SAME_WORDS, _SOME_WORDS, _SAME_MEANING = 0.7, 0.25, 0.8
_NEAR_WORDS, _FEW_WORDS, _NEAR_MEANING = 0.4, 0.15, 0.7
_SUSPECTS = 4
_RAREST_TERMS = 12
_MAX_PASSAGES = 40


class Neighbour(NamedTuple):
    source: RecordIndex
    record: IndexedRecord
    text: str
    overlap: float
    is_repeat: bool


def duplicate_pairs(index: RecordIndex, embedder: Embedder) -> list[tuple[str, str]]:
    """The ids of each two that repeat each other, unless one is superseded or a conflict copy."""
    succession, pairs = Succession([index]), set()

    def is_settled(record: IndexedRecord) -> bool:
        return is_conflict_copy(record.file) or succession.covers(index, record)

    for record in index.documents():
        yield_to_queries()
        for other in neighbours(index, record.file, [index], embedder, repeats_only=True):
            if not (is_settled(record) or is_settled(other.record)):
                first, second = sorted((record.file, other.record.file))
                pairs.add((index.id_of(first), index.id_of(second)))
    return sorted(pairs)


def neighbours(
    index: RecordIndex,
    file: str,
    among: Sequence[RecordIndex],
    embedder: Embedder,
    repeats_only: bool = False,
) -> list[Neighbour]:
    """The records on this one's subject, the nearest first. `among` includes its own index."""
    with reading(among):
        record = index.by_file.get(file)
        if record is None:
            return []
        own = _text(index, record)
        suspects = [
            (each, other, _text(each, other))
            for each in among
            for other in _suspects(each, f"{record.meta.description}\n{own}", each is index)
            if each is not index or other.id != record.id
        ]
    found = []
    for each, other, text in suspects:
        overlap = _overlap(own, text)
        described = _overlap(f"{record.meta.description} {own}", f"{other.meta.description} {text}")
        may_be_near = not repeats_only and described >= _FEW_WORDS
        cosine = 0.0
        if overlap < _SAME_WORDS and (overlap >= _SOME_WORDS or may_be_near):
            cosine = _cosine((index, record), (each, other), embedder)
        is_repeat = overlap >= _SAME_WORDS or (overlap >= _SOME_WORDS and cosine >= _SAME_MEANING)
        is_near = may_be_near and (described >= _NEAR_WORDS or cosine >= _NEAR_MEANING)
        if is_repeat or is_near:
            found.append(Neighbour(each, other, text, overlap, is_repeat))
    return sorted(found, key=lambda neighbour: neighbour.overlap, reverse=True)


def _suspects(index: RecordIndex, text: str, holds_it: bool) -> list[IndexedRecord]:
    if not index.by_id:
        return []
    rarity = prepare(text, None, [index], mend_typos=False).rarity
    shared = [term for term in rarity if index.whole_words.frequency(term) > int(holds_it)]
    rarest = sorted(shared, key=rarity.__getitem__)[-_RAREST_TERMS:]
    found = index.whole_words.search(dict.fromkeys(rarest, 1.0), _SUSPECTS)
    records = filter(None, (index.by_id.get(id) for id, _ in found))
    return [record for record in records if record.file not in index.catalogs]


def _text(index: RecordIndex, record: IndexedRecord) -> str:
    passages = index.passages(record, 0, min(record.passages, _MAX_PASSAGES))
    return "\n".join(passage.text for passage in passages).strip() or record.meta.description


def _overlap(one: str, other: str) -> float:
    ours, theirs = set(telling_terms(one)), set(telling_terms(other))
    return len(ours & theirs) / (len(ours | theirs) or 1)


def _cosine(
    one: tuple[RecordIndex, IndexedRecord],
    other: tuple[RecordIndex, IndexedRecord],
    embedder: Embedder,
) -> float:
    """Zero unless both are so short that one vector holds all of each."""
    if one[1].passages != 1 or other[1].passages != 1:
        return 0.0
    contents = [p.content for index, record in (one, other) for p in index.passages(record)]
    vectors = embedder.embed_cached(contents, most_new=2)
    if len(contents) != 2 or not all(content in vectors for content in contents):
        return 0.0
    from memd.search.vectors import cosines

    return float(cosines(vectors[contents[0]], vectors[contents[1]])[0])
