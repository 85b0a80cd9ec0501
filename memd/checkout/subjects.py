"""The records that a checkout has something to say about, and what each of them names."""

import re
import time
from collections.abc import Container, Iterable, Mapping, Sequence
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
    edited: float = 0


class _Read(NamedTuple):
    """The last reading of a store."""

    key: object = None  # all that `subjects` depends on
    subjects: Sequence[Subject] = ()
    names: Mapping[str, tuple[Name, ...]] = {}  # by a record's revision


class Subjects:
    """Reads each version of a record once."""

    def __init__(self) -> None:
        self._read: WeakKeyDictionary[Store, _Read] = WeakKeyDictionary()

    def of(self, stores: Iterable[Store], own: Container[str], project: Project) -> list[Subject]:
        """`own` names the project's own stores."""
        subjects: list[Subject] = []
        for store in stores:
            subjects += self._of_store(store, None if store.name in own else _name_of(project))
        return subjects

    def _of_store(self, store: Store, foreign_project: str | None) -> Sequence[Subject]:
        index, now, last = store.index, time.time(), self._read.get(store, _Read())
        # Records and marks expire, so a reading is good for a minute.
        key = index.changes, foreign_project, index.withheld, now // 60
        if key == last.key:
            return last.subjects
        subjects, known, is_current = [], {}, Filter(current_at=now, patterns=False)
        for record in index.documents():
            # A saved conversation tells what was true then.
            if not is_current(index, record) or record.meta.is_conversation:
                continue
            if (names := last.names.get(record.revision)) is None:
                names = names_in(record.meta, _body(store.path / record.file))
                yield_to_queries()
            known[record.revision], marks = names, []
            if foreign_project is None:
                marks = live_marks(index, record, now)
            elif not _is_about(record, foreign_project):
                names = tuple(name for name in names if name.is_distinctive)
            if names or marks:
                id, edited = index.id_of(record.file), index.edited(record)
                subjects.append(Subject(id, record.revision, names, marks, edited))
        self._read[store] = _Read(key, subjects, known)
        return subjects


def _name_of(project: Project) -> str:
    return (project.lasting_root).name.lower()


def _is_about(record: IndexedRecord, project: str) -> bool:
    """Whether a record of another store names the project in its header."""
    header = record.meta
    label = " ".join((header.name, header.description, *header.tags)).lower()
    return project in label and bool(re.search(rf"\b{re.escape(project)}\b", label))


def _body(path: Path) -> str:
    try:
        return body_of(read_file(path))
    except (OSError, TooLarge):
        return ""
