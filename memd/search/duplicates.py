"""Records that say the same thing."""

from memd.search.embedder import Embedder
from memd.search.engine import reading
from memd.search.graph import Note
from memd.search.query import prepare
from memd.search.shelf import Shelf
from memd.search.terms import telling_terms

_SAME_WORDS = 0.7  # Jaccard similarity that is enough by itself
_SOME_WORDS = 0.25  # enough for a look at the meaning
_SAME_MEANING = 0.8
_SUSPECTS = 4
_RAREST_TERMS = 12
_MAX_PASSAGES = 40


def similar(shelf: Shelf, note: Note, embedder: Embedder) -> list[Note]:
    """The records of the same store that nearly repeat this one."""
    with reading([shelf]):
        own = _text(shelf, note)
        rarity = prepare(own, None, [shelf], mend_typos=False).rarity
        shared = [term for term in rarity if shelf.whole_words.frequency(term) > 1]
        rarest = sorted(shared, key=rarity.__getitem__)[-_RAREST_TERMS:]
        found = shelf.whole_words.search(dict.fromkeys(rarest, 1.0), _SUSPECTS)
        others = [other for i, _ in found if i != note.id and (other := shelf.by_id.get(i))]
        texts = [_text(shelf, other) for other in others]
    words = set(telling_terms(own))
    alike = []
    for other, text in zip(others, texts, strict=True):
        theirs = set(telling_terms(text))
        overlap = len(words & theirs) / (len(words | theirs) or 1)
        short = note.passages == other.passages == 1  # so that one vector holds all of each
        if overlap >= _SAME_WORDS or (
            overlap >= _SOME_WORDS and short and _same_meaning(shelf, note, other, embedder)
        ):
            alike.append(other)
    return alike


def _text(shelf: Shelf, note: Note) -> str:
    passages = shelf.passages(note, 0, min(note.passages, _MAX_PASSAGES))
    return "\n".join(passage.text for passage in passages).strip() or note.meta.description


def _same_meaning(shelf: Shelf, one: Note, other: Note, embedder: Embedder) -> bool:
    contents = [passage.content for note in (one, other) for passage in shelf.passages(note)]
    vectors = embedder.embed_cached(contents, most_new=2)
    if len(contents) != 2 or not all(content in vectors for content in contents):
        return False
    from memd.search.vectors import cosines

    return bool(cosines(vectors[contents[0]], vectors[contents[1]])[0] >= _SAME_MEANING)
