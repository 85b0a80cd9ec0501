"""What a document's record says that it is from.

A record may go to the team, so a file is named without the folders around its repository:
`shop@3fa9c1/docs/guide.html` in every clone, and `local@HASH/guide.html` if no clone has it.
"""

import hashlib
import os
import re
import unicodedata
from pathlib import Path

from memd.records.ignoring import IgnoredRecords
from memd.repositories import place_of
from memd.stores.layout import StoreSpec
from memd.stores.lineage import Lineage
from memd.stores.projects import Project, project_of, slug_of


class Source:
    """`given` is a URL, an absolute path, or whatever else a program calls its document."""

    def __init__(self, given: str, store: StoreSpec, lineage: Lineage) -> None:
        self.given = self.label = given
        self._store, self._lineage = store, lineage
        self._keys: list[str] = []  # what may follow the @, also from before a change of origin
        self._in_any_clone: str | None = None
        if not _is_path(given):
            return
        path = Path(os.path.realpath(given))
        project = project_of(path.parent)
        if project and _is_alike_in_clones(path, project):
            name, file = _name_of(project), _composed(path.relative_to(project.root).as_posix())
            self._keys = [f"{slug.rpartition('-')[2]}/{file}" for slug in self._slugs_of(project)]
            self._in_any_clone = f"/{name}/{file}"
        else:
            name, folder = "local", hashlib.sha256(bytes(path.parent)).hexdigest()[:12]
            self._keys = [f"{folder}/{_composed(path.name)}"]
        self.label = f"{name}@{self._keys[0]}"

    def is_named_by(self, stored: object) -> bool:
        """Whether a record with this `source` is of the same document."""
        if stored in (self.label, self.given):
            return True
        if not (self._keys and isinstance(stored, str)):
            return False
        if not _is_path(stored):
            return "://" not in stored and stored.partition("@")[2] in self._keys
        # Earlier releases stored the whole path, which may be in another clone, or a teammate's.
        if os.path.basename(stored) != os.path.basename(self.given):
            return False
        if os.path.isdir(os.path.dirname(stored)):
            return Source(stored, self._store, self._lineage).label == self.label
        tail = self._in_any_clone
        return tail is not None and self._store.is_shared and _composed(stored).endswith(tail)

    def _slugs_of(self, project: Project) -> list[str]:
        """A fork goes by its upstream where the store does."""
        stores = set(self._store.owners)
        if remote := self._store.sync.remote:
            stores.add(slug_of(place_of(remote, project.home)))
        upstream = project.upstream_slugs if stores & set(project.upstream_slugs) else ()
        return [*upstream, *self._lineage.slugs_of(project).sure]


def _is_path(source: str) -> bool:
    return source.startswith("/") and "\0" not in source


def _is_alike_in_clones(path: Path, project: Project) -> bool:
    """An ignored `tmp/notes.md` is another document for each teammate."""
    if project.root == Path.home().resolve():  # dotfiles would claim every file
        return False
    return path.relative_to(project.root).as_posix() not in IgnoredRecords(project.root)


def _name_of(project: Project) -> str:
    place = place_of(project.origin or str(project.home), project.home)
    return re.sub(r"[^\w.-]+", "-", _composed(place.rpartition("/")[2]))


def _composed(text: str) -> str:
    """A Mac may spell an accented name in another way than the rest of the team."""
    return unicodedata.normalize("NFC", text)
