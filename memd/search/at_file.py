"""The records for a file: those that name it or its symbols, and those whose `paths` cover it."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

from memd.errors import TooLarge
from memd.records.anchors import symbols_defined_in
from memd.records.files import read_file
from memd.records.scopes import covers
from memd.search.engine import reading, with_repair
from memd.search.excerpts import Item, in_turns
from memd.search.graph import IndexedRecord
from memd.search.keywords import idf
from memd.search.namesakes import has_namesake
from memd.search.priority import foreground
from memd.search.reader import Reader
from memd.search.record_index import RecordIndex
from memd.search.terms import anchor_term, scope_term

_PATH_WORTH, _SYMBOL_WORTH = 1.0, 0.5
_SHARED_NAME_WORTH = 0.4  # "package.json" may mean the one at the root, or any
_PER_PRIORITY = 0.1
_MAX_NAMING, _MAX_COVERING = 20, 200  # records of a store that are looked at
_MAX_SOURCE_BYTES = 200_000
_PROSE = (".md", ".mdc", ".mdx", ".txt", ".rst", ".json", ".log")  # these only quote code


def items_at(reader: Reader, root: Path, file: Path, git_index: Path | None) -> list[Item]:
    """The best first. Rules and facts take turns. `file` lies below `root`."""
    path = file.relative_to(root).as_posix()
    names = _names_of(file)

    def find() -> list[Item]:
        with reading(reader.indexes):
            known = [name for name in names if _is_known(anchor_term(name), reader.indexes)]
            worths = {name: w for name in known if (w := _worth(name, path, file, git_index))}
            return in_turns(_covering(reader, path), _naming(reader, path, worths))

    with foreground():
        return with_repair(reader.indexes, find)


def _names_of(file: Path) -> list[str]:
    """What a record may call the file by: each end of its path, and the symbols that it defines."""
    ends = ["/".join(file.parts[start:]) for start in range(1, len(file.parts))]
    if file.suffix in _PROSE:
        return ends
    try:
        source = read_file(file, _MAX_SOURCE_BYTES).decode("utf-8-sig", "replace")
    except (OSError, TooLarge):
        return ends
    return ends + symbols_defined_in(source, file.stem)


def _is_known(term: str, indexes: Sequence[RecordIndex]) -> bool:
    return any(index.by_id and index.whole_words.frequency(term) for index in indexes)


def _worth(name: str, path: str, file: Path, git_index: Path | None) -> float:
    if not str(file).endswith(f"/{name}"):
        return _SYMBOL_WORTH
    if name.endswith(path) and "/" in name:
        return _PATH_WORTH
    if git_index and has_namesake(git_index, path, name):
        return _SHARED_NAME_WORTH if name == path else 0
    return _PATH_WORTH


def _naming(reader: Reader, path: str, worths: dict[str, float]) -> list[Item]:
    """A record that names the file often for its length, or in its description, is about it."""
    scored = []
    focus = functools.partial(_first_mention, worths)
    terms = {anchor_term(name): worth for name, worth in worths.items()}
    for index in reader.indexes:
        words = index.whole_words
        # How rare a name is says nothing here, so that is divided out.
        boosts = {t: worth / idf(words.frequency(t), words.rows) for t, worth in terms.items()}
        for record, score in _holding(reader, index, boosts, _MAX_NAMING):
            if not record.meta.paths or covers(record.meta.paths, path):
                score *= 1 + _PER_PRIORITY * record.meta.priority
                scored.append((score, index.edited(record), Item(index, record, focus)))
    return [item for *_, item in sorted(scored, key=lambda each: each[:2], reverse=True)]


def _covering(reader: Reader, path: str) -> Iterator[Item]:
    """The narrowest first."""
    parts = path.split("/")
    for depth in reversed(range(len(parts) + 1)):
        term = scope_term("/".join(parts[:depth]))
        if _is_known(term, reader.indexes):
            items = [
                Item(index, record)
                for index in reader.indexes
                for record, _ in _holding(reader, index, {term: 1.0}, _MAX_COVERING)
                if covers(record.meta.paths, path)
            ]
            yield from sorted(items, key=_importance, reverse=True)


def _importance(item: Item) -> tuple[int, float]:
    return item.record.meta.priority, item.source.edited(item.record)


def _holding(
    reader: Reader, index: RecordIndex, boosts: dict[str, float], most: int
) -> Iterator[tuple[IndexedRecord, float]]:
    accept = reader.filter()
    for key, score in index.whole_words.search(boosts, most):
        record = index.by_id.get(key)
        # A saved conversation lists every file that was touched in it.
        if record and accept(index, record) and not record.meta.is_conversation:
            yield record, score


def _first_mention(worths: dict[str, float], body: str) -> int:
    surest_first = sorted(worths, key=worths.__getitem__, reverse=True)
    body = body.replace("\\", "/")
    return next((place for name in surest_first if (place := body.find(name)) >= 0), -1)
