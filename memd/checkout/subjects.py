"""The records that a checkout has something to say about, and what each of them names."""

import re
import time
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from memd.checkout.marks import Mark, live_marks
from memd.checkout.names import Name, names_in
from memd.errors import TooLarge
from memd.records.files import read_file
from memd.records.record import body_of
from memd.search.filters import Filter
from memd.search.graph import IndexedRecord
from memd.search.priority import yield_to_queries
from memd.stores.projects import Project
from memd.stores.store import Store


class Subject(NamedTuple):
    id: str
    revision: str
    names: tuple[Name, ...]
    marks: list[Mark]


class Subjects:
    """Reads each version of a record once."""

    def __init__(self) -> None:
        self._names: WeakKeyDictionary[Store, dict[str, tuple[Name, ...]]] = WeakKeyDictionary()

    def of(
        self, stores: Iterable[Store], around: Container[str], project: Project
    ) -> list[Subject]:
        """`around` names the project's own stores and the global ones."""
        subjects, now = [], time.time()
        is_current = Filter(current_at=now, patterns=False)
        for store in stores:
            index, known, kept = store.index, self._names.get(store, {}), {}
            is_own = store.name in around and not store.spec.is_global
            for record in index.documents():
                # A saved conversation tells what was true then.
                if not is_current(index, record) or "conversation" in record.meta.tags:
                    continue
                if (names := known.get(record.revision)) is None:
                    names = names_in(record.meta, _body(store.path / record.file))
                    yield_to_queries()
                kept[record.revision], marks = names, []
                if is_own:
                    marks = live_marks(index, record, now)
                elif not _is_about(record, project):
                    names = tuple(name for name in names if name.is_distinctive)
                if names or marks:
                    subjects.append(
                        Subject(index.id_of(record.file), record.revision, names, marks)
                    )
            self._names[store] = kept
        return subjects


def _is_about(record: IndexedRecord, project: Project) -> bool:
    """Whether a record of another store names the project in its header."""
    header, name = record.meta, (project.tree.main or project.root).name.lower()
    label = " ".join((header.name, header.description, *header.tags)).lower()
    return name in label and bool(re.search(rf"\b{re.escape(name)}\b", label))


def _body(path: Path) -> str:
    try:
        return body_of(read_file(path))
    except (OSError, TooLarge):
        return ""
