"""Which record a name or a link means, and which records link to one."""

import posixpath
import re

from memd.invisible import visible
from memd.records.files import is_markdown, is_memory_catalog
from memd.records.names import fold
from memd.records.record import Header, stem_of, strings_in
from memd.search.documents import Document, Documents

IndexedRecord = Document[Header]

_PINNED = re.compile(r"(.*)@([0-9a-f]{16})")


def name_key(target: str) -> str:
    """What a link's target comes down to: its last part, without the extension."""
    target = visible(target).strip().strip("[]")
    return fold(stem_of(target) if is_markdown(target) else target.rpartition("/")[2])


def names_of(record: IndexedRecord) -> set[str]:
    """The keys under which a record can be named: its file, `name`, title and aliases."""
    extra = record.meta.extra or {}
    others = [*strings_in(extra.get("title")), *strings_in(extra.get("aliases"))]
    return {fold(visible(stem_of(record.file))), *map(name_key, (record.meta.name, *others))}


def superseded_by(record: IndexedRecord) -> list[str]:
    """The names in a record's `supersedes`."""
    values = strings_in(record.meta.extra.get("supersedes")) if record.meta.extra else ()
    return [name.strip(" []") for value in values for name in value.split(",") if name.strip()]


def claimed_by(record: IndexedRecord) -> list[str]:
    """The entries of its `supersedes`, with `ID@REVISION` as an id and a revision."""
    claims: list[str] = []
    for entry in superseded_by(record):
        pinned = _PINNED.fullmatch(entry)
        claims += filter(None, pinned.groups()) if pinned else [entry.removesuffix(".md")]
    return claims


class _Ids:
    """Records' ids by key. Most keys have one, and a list for each would double the memory."""

    def __init__(self) -> None:
        self._first: dict[str, int] = {}
        self._others: dict[str, list[int]] = {}

    def of(self, key: str) -> list[int]:
        first = self._first.get(key)
        return [] if first is None else [first, *self._others.get(key, ())]

    def add(self, key: str, id: int) -> None:
        if self._first.setdefault(key, id) != id:
            self._others.setdefault(key, []).append(id)

    def remove(self, key: str, id: int) -> None:
        others = self._others.get(key)
        if not others:
            del self._first[key]
        elif self._first[key] == id:
            self._first[key] = others.pop(0)
        else:
            others.remove(id)


class Graph:
    """Kept up record by record. Callers hold the collection's lock."""

    def __init__(self, by_id: Documents[int, Header]) -> None:
        self._by_id = by_id
        self._named, self._linking = _Ids(), _Ids()
        for record in by_id.each():
            self.add(record)

    def add(self, record: IndexedRecord) -> None:
        for table, key in self._places(record):
            table.add(key, record.id)

    def remove(self, record: IndexedRecord) -> None:
        for table, key in self._places(record):
            table.remove(key, record.id)

    def named(self, name: str) -> list[IndexedRecord]:
        return self._records(self._named, name_key(name))

    def resolve(self, target: str, source: str, but: str | None = None) -> IndexedRecord | None:
        """By path from the linking file, then from the root, then by file name, then by name."""
        folder = posixpath.dirname(source)
        bare = fold(target.rpartition(".")[0] if is_markdown(target) else target)
        relative = posixpath.normpath(posixpath.join(fold(folder), bare))

        def distance(record: IndexedRecord) -> tuple[bool, bool, bool, bool, str]:
            path = fold(record.file.rpartition(".")[0])
            by_name = not f"/{path}".endswith("/" + bare.lstrip("/"))
            elsewhere = posixpath.dirname(record.file) != folder
            return path != relative, path != bare.lstrip("/"), by_name, elsewhere, record.file

        best = min((n for n in self.named(target) if n.file != but), key=distance, default=None)
        # A path that leads nowhere is a dead link, even if another folder has such a file.
        if best and "/" in target and all(distance(best)[:3]) and fold(best.meta.name) != bare:
            return None
        return best

    def backlinks(self, record: IndexedRecord) -> list[IndexedRecord]:
        keys = names_of(record)
        sources = {s.file: s for key in keys for s in self._records(self._linking, key)}
        sources.pop(record.file, None)

        def links_here(source: IndexedRecord) -> bool:
            links = (link for link in source.meta.links if name_key(link) in keys)
            targets = (self.resolve(link, source.file) for link in links)
            return any(target and target.id == record.id for target in targets)

        return [source for _, source in sorted(sources.items()) if links_here(source)]

    def _records(self, table: _Ids, key: str) -> list[IndexedRecord]:
        return [*filter(None, map(self._by_id.get, table.of(key)))]

    def _places(self, record: IndexedRecord) -> list[tuple[_Ids, str]]:
        if is_memory_catalog(record.file):
            return []
        links = {name_key(link) for link in record.meta.links}
        return [(self._named, key) for key in names_of(record)] + [
            (self._linking, k) for k in links
        ]
