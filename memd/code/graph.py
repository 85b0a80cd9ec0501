"""Which files import which. Names are matched when asked for, so an edit costs next to nothing."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator

from memd.code.languages import language_of
from memd.code.source import Source
from memd.search.collection import Document

File = Document[Source]

_STANDS_FOR_FOLDER = {
    "python": ["__init__"],
    "javascript": ["index"],
    "rust": ["mod", "lib", "main"],
}


class ImportGraph:
    """Callers hold the collection's lock. `root_name` is the name of the root folder."""

    def __init__(self, root_name: str, files: Iterable[File]) -> None:
        self._root_name = root_name
        # Both by the last part of a name: the files that have it, and those that ask for it.
        self._offers: defaultdict[str, dict[str, set[str]]] = defaultdict(dict)
        self._askers: defaultdict[str, dict[str, File]] = defaultdict(dict)
        for file in files:
            self.add(file)

    def add(self, file: File) -> None:
        for name in self._names_of(file.file):
            self._offers[_last(name)].setdefault(name, set()).add(file.file)
        for key in self._keys_asked(file):
            self._askers[key][file.file] = file

    def remove(self, file: File) -> None:
        for name in self._names_of(file.file):
            self._offers[_last(name)].get(name, set()).discard(file.file)
        for key in self._keys_asked(file):
            self._askers[key].pop(file.file, None)

    def imported_by(self, file: File) -> set[str]:
        found = {path for name in file.meta.imports for path in self._resolve(file.file, name)}
        return found - {file.file}

    def importers_of(self, file: File) -> set[str]:
        return {
            asker.file
            for key in set(map(_last, self._names_of(file.file)))
            for asker in self._askers.get(key, {}).values()
            for name in asker.meta.imports
            if (key in name or key == self._root_name)
            and file.file in self._resolve(asker.file, name)
        } - {file.file}

    def _names_of(self, path: str) -> Iterator[str]:
        """Its full names, which start with the root's: a root may be a package itself."""
        if language := language_of(path):
            full = f"/{self._root_name}/{path}"
            module, folder = posixpath.splitext(full)[0].removesuffix(".d"), posixpath.dirname(full)
            if language.family != "go":
                yield full if language.family == "c" else module
            elif not path.endswith("_test.go"):
                yield folder
            if _last(module) in _STANDS_FOR_FOLDER.get(language.family, ()):
                yield folder

    def _keys_asked(self, file: File) -> set[str]:
        choices = (choice for name in file.meta.imports for choice in name.split("|"))
        return {_last(choice) or self._root_name for choice in choices}

    def _resolve(self, asker: str, name: str) -> set[str]:
        family = _family(asker)
        for choice in name.split("|"):
            offers = self._offers.get(_last(choice) or self._root_name, {})
            if choice.startswith("/"):
                names = [f"/{self._root_name}{choice}".rstrip("/")]
            else:
                names = [full for full in offers if full.endswith(f"/{choice}")]
                if family == "python":
                    names = [full for full in names if not self._is_package(full[: -len(choice)])]
            # A script without a suffix may be of any family.
            found = [{p for p in offers.get(n, ()) if family in (_family(p), None)} for n in names]
            if any(found):
                return max(filter(None, found), key=lambda paths: _nearness(asker, min(paths)))
        return set()

    def _is_package(self, folder: str) -> bool:
        """`import json` does not mean the `json.py` inside some package."""
        return bool(self._offers.get("__init__", {}).get(f"{folder}__init__"))


def _last(name: str) -> str:
    return name.rpartition("/")[2]


def _family(path: str) -> str | None:
    language = language_of(path)
    return language.family if language else None


def _nearness(one: str, other: str) -> tuple[int, int, str]:
    shared = posixpath.commonprefix([one, other]).count("/")
    return shared, -other.count("/"), other
