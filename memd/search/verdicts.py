"""The verdicts of one store, and which of them stand on a record."""

import os
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from memd.errors import TooLarge
from memd.records.files import VERDICTS_FOLDER, is_verdict, read_file
from memd.records.record import Header, body_of, pattern_kind
from memd.records.solutions import key_of, solution_texts
from memd.records.verdicts import Verdict, parse_verdict
from memd.search.graph import IndexedRecord

_Standing = dict[str, dict[str, Verdict]]  # by what they are about, then by file
_NONE: Mapping[str, Verdict] = {}


def solution_subject(header: Header, solution: str) -> str:
    """A pattern's counts change with each use, so a verdict on it is one on its solutions."""
    return f"{key_of(header.description)}-{key_of(solution)}"


class Verdicts:
    """They are read when first needed, so that none is missed while a daemon is starting."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._read: dict[str, Verdict | None] = {}
        self._standing: _Standing | None = None
        self._subjects: dict[str, tuple[str, list[str]]] = {}  # of patterns, with the revision

    def __bool__(self) -> bool:
        return bool(self._table())

    def note_change(self, files: Collection[str]) -> None:
        with self._lock:
            for file in files:
                self._read.pop(file, None)
            self._standing = None

    def unreadable(self) -> list[str]:
        self._table()
        return sorted(file for file, verdict in self._read.copy().items() if verdict is None)

    def about(self, subject: str) -> Mapping[str, Verdict]:
        return self._table().get(subject, _NONE)

    def objected_to(self) -> set[str]:
        """The revisions and solutions that are marked wrong."""
        return {subject for subject, each in self._table().items() if latest_objection(each)}

    def on(self, record: IndexedRecord) -> Mapping[str, Verdict]:
        """By their files, the oldest first."""
        if not self:
            return _NONE
        if not pattern_kind(record.file, record.meta):
            return self.about(record.revision)
        found = (self.about(subject).items() for subject in self._solutions_of(record))
        return {file: verdict for each in found for file, verdict in each}

    def objection(self, record: IndexedRecord) -> Verdict | None:
        return latest_objection(self.on(record)) if self else None

    def is_partly_right(self, record: IndexedRecord) -> bool:
        """Whether it is a pattern with a solution that nobody objects to."""
        subjects = self._solutions_of(record) if pattern_kind(record.file, record.meta) else []
        return any(not latest_objection(self.about(subject)) for subject in subjects)

    def confirmation(self, record: IndexedRecord) -> Verdict | None:
        """A person's word that it is helpful."""
        for verdict in self.on(record).values():
            if verdict.verdict == "helpful" and verdict.by == "person":
                return verdict
        return None

    def _solutions_of(self, record: IndexedRecord) -> list[str]:
        revision, subjects = self._subjects.get(record.file, ("", []))
        if revision != record.revision:
            with suppress(OSError, TooLarge):
                texts = solution_texts(body_of(read_file(self._root / record.file))).values()
                subjects = [solution_subject(record.meta, text) for text in texts]
                self._subjects[record.file] = record.revision, subjects
        return subjects

    def _table(self) -> _Standing:
        standing = self._standing
        if standing is None:
            with self._lock:
                self._read = {file: self._verdict_in(file) for file in self._files()}
                standing = self._standing = _standing_of(self._read)
        return standing

    def _files(self) -> list[str]:
        try:
            names = os.listdir(self._root / VERDICTS_FOLDER)
        except OSError:
            return []
        return [*filter(is_verdict, (VERDICTS_FOLDER + name for name in names))]

    def _verdict_in(self, file: str) -> Verdict | None:
        try:
            return self._read.get(file) or parse_verdict(read_file(f"{self._root}/{file}"))
        except (OSError, TooLarge):
            return None


def latest_objection(verdicts: Mapping[str, Verdict]) -> Verdict | None:
    wrong = [verdict for verdict in verdicts.values() if verdict.verdict == "wrong"]
    return wrong[-1] if wrong else None


def _standing_of(read: Mapping[str, Verdict | None]) -> _Standing:
    verdicts = sorted((v.time, file, v) for file, v in read.items() if v)
    taken_back = {file for *_, verdict in verdicts for file in verdict.takes_back}
    standing: _Standing = {}
    for _, file, verdict in verdicts:
        if verdict.verdict != "clear" and file not in taken_back:
            for subject in verdict.about:
                standing.setdefault(subject, {})[file] = verdict
    return standing
