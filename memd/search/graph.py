"""Which record a name or a link means, and which records link to one."""

import posixpath
import unicodedata
from collections.abc import Iterable

from memd.records.files import is_markdown
from memd.records.record import Header, stem_of, strings_in
from memd.search.collection import Document

Note = Document[Header]


def fold(name: str) -> str:
    """Names that differ in case or Unicode form are the same file on some systems."""
    return unicodedata.normalize("NFC", name).casefold()


def name_key(target: str) -> str:
    """What a link's target comes down to: its last part, without the extension."""
    target = target.strip().strip("[]")
    return fold(stem_of(target) if is_markdown(target) else target.rpartition("/")[2])


def names_of(note: Note) -> set[str]:
    """The keys under which a record can be named: its file, `name`, title and aliases."""
    extra = note.meta.extra or {}
    others = [*strings_in(extra.get("title")), *strings_in(extra.get("aliases"))]
    return {fold(stem_of(note.file)), *map(name_key, (note.meta.name, *others))}


def superseded_by(note: Note) -> list[str]:
    """The names in a record's `supersedes`."""
    values = strings_in(note.meta.extra.get("supersedes")) if note.meta.extra else ()
    return [name.strip(" []") for value in values for name in value.split(",") if name.strip()]


class Graph:
    """Kept up note by note. Callers hold the collection's lock."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self._named: dict[str, list[Note]] = {}
        self._linking: dict[str, list[Note]] = {}
        for note in notes:
            self.add(note)

    def add(self, note: Note) -> None:
        for table, key in self._places(note):
            table.setdefault(key, []).append(note)

    def remove(self, note: Note) -> None:
        for table, key in self._places(note):
            if rest := [other for other in table.pop(key, []) if other.id != note.id]:
                table[key] = rest

    def named(self, name: str) -> list[Note]:
        return self._named.get(name_key(name), [])

    def resolve(self, target: str, source: str, but: str | None = None) -> Note | None:
        """By path from the linking file, then from the root, then by file name, then by name."""
        folder = posixpath.dirname(source)
        bare = fold(target.rpartition(".")[0] if is_markdown(target) else target)
        relative = posixpath.normpath(posixpath.join(fold(folder), bare))

        def distance(note: Note) -> tuple[bool, bool, bool, bool, str]:
            path = fold(note.file.rpartition(".")[0])
            by_name = not f"/{path}".endswith("/" + bare.lstrip("/"))
            elsewhere = posixpath.dirname(note.file) != folder
            return path != relative, path != bare.lstrip("/"), by_name, elsewhere, note.file

        best = min((n for n in self.named(target) if n.file != but), key=distance, default=None)
        # A path that leads nowhere is a dead link, even if another folder has such a file.
        if best and "/" in target and all(distance(best)[:3]) and fold(best.meta.name) != bare:
            return None
        return best

    def backlinks(self, note: Note) -> list[Note]:
        keys = names_of(note)
        sources = {s.file: s for key in keys for s in self._linking.get(key, []) if s is not note}
        return [
            source
            for _, source in sorted(sources.items())
            if any(
                name_key(link) in keys and self.resolve(link, source.file) is note
                for link in source.meta.links
            )
        ]

    def _places(self, note: Note) -> list[tuple[dict[str, list[Note]], str]]:
        links = {name_key(link) for link in note.meta.links}
        return [(self._named, key) for key in names_of(note)] + [(self._linking, k) for k in links]
