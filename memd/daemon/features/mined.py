"""Patterns that memd learned by itself, which stay private until a person approves them.

Each waits in the brain, in a file that only this machine makes, and names its `destination`. So it
can neither hide a shared record of the same error nor slip out with one, and no repository of the
user's can pick it up.
"""

import itertools
import threading
from dataclasses import replace

from memd.config import BRAIN
from memd.daemon.feature import Feature, ReviewItem, Scoped
from memd.daemon.features.pattern_shelves import Found
from memd.daemon.features.patterns import Patterns, is_mined
from memd.daemon.store import Store
from memd.errors import NotFound
from memd.fixes import patterns
from memd.fixes.learning import Lesson
from memd.fixes.patterns import Problem, Tally
from memd.protocol import Written
from memd.records import header
from memd.records.files import inside, read_if_present, revision_of
from memd.records.names import digest
from memd.records.writer import replacing

_MAX_SOLUTIONS = 5  # an error with more has no one fix, and nobody would review them
_MIN_COMMAND = 8


class MinedPatterns(Feature):
    def start(self) -> None:
        self._patterns = self.core.feature(Patterns)
        self._drafting = threading.Lock()  # a draft's counts must not change while they are moved
        self.core.review_sources.append(self)

    def keep(self, lesson: Lesson, store_dir: str | None = None) -> Written | None:
        """A solution that is known gets a count. Only a new one has to be reviewed."""
        problem, text = lesson.problem, lesson.solution
        tally = replace(
            Tally(stated=1) if lesson.is_stated else Tally(observed=1), last=lesson.time
        )
        stores = self.core.scope(Scoped(all=True))
        with self._drafting:
            destination = self._patterns.home_of(lesson.cwd, store_dir)
            for found in self._patterns.same(stores, problem):
                for known in found.solutions():
                    is_repeat = patterns.key_of(known.text) == patterns.key_of(text)
                    if is_repeat or _follows(lesson, known.text):
                        counted = tally if is_repeat else replace(tally, worked=1)
                        file = found.note.file
                        return self._patterns.add(found.store, file, problem, known.text, counted)
            return self._draft(problem, text, tally, destination)

    def pending(self) -> list[ReviewItem]:
        return [item for item, _, _ in self._waiting()]

    def approve(self, key: str) -> None:
        with self._drafting:
            item, draft, data = self._find(key)
            store = self.core.store(item.store)
            self.core.edit(store, item.file, lambda old: _joined(item.file, old, draft, data), True)
            self._discard(draft, data)

    def reject(self, key: str) -> None:
        with self._drafting:
            _, draft, data = self._find(key)
            self._discard(draft, data)

    def _discard(self, draft: Found, data: bytes) -> None:
        file = draft.note.file
        self.core.edit(draft.store, file, replacing(data, None, file), by_person=True)

    def _draft(
        self, problem: Problem, text: str, tally: Tally, destination: Store
    ) -> Written | None:
        brain = self.core.store(BRAIN)
        for attempt in itertools.count():
            mark = digest(f"{self._patterns.member.key} {destination.name} {attempt}", 6)
            file = f"{patterns.FOLDER}{problem.name}.mined-{mark}.md"
            note = brain.index.by_file.get(file)
            if note is None or is_mined(Found(brain, note)):  # else it was made public by hand
                break
        keys = {solution.key for solution in Found(brain, note).solutions()} if note else set()
        if len(keys | {patterns.key_of(text)}) > _MAX_SOLUTIONS:
            return None
        fields = {"priority": 1, "private": True, "destination": destination.name}
        blank = header.patch(patterns.blank(problem).decode(), fields).encode()

        def change(old: bytes | None) -> bytes:
            return self._patterns.counted(file, old or blank, problem, text, tally)

        return self.core.edit(brain, file, change)

    def _find(self, key: str) -> tuple[ReviewItem, Found, bytes]:
        for item, draft, data in self._waiting(key.rpartition("@")[0]):
            if item.key == key:
                return item, draft, data
        raise NotFound("That pattern has changed or waits no longer. Run `memd review` again.")

    def _waiting(self, only: str | None = None) -> list[tuple[ReviewItem, Found, bytes]]:
        brain = self.core.stores.get(BRAIN)
        if brain is None:
            return []
        brain.await_start()
        drafts = [Found(brain, note) for note in brain.index.documents()]
        return [
            (self._item(draft, data), draft, data)
            for draft in drafts
            if is_mined(draft) and only in (None, draft.note.file)
            if (data := read_if_present(inside(brain.path, draft.note.file)))
        ]

    def _item(self, draft: Found, data: bytes) -> ReviewItem:
        """The change that approval would make to the shared record."""
        meta = draft.note.meta
        store = self.core.stores.get(str(meta.get("destination")), draft.store)
        file = self._patterns.file_for(store, Problem("error", meta.description))
        old = read_if_present(inside(store.path, file))
        new = _joined(file, old, draft, data)
        key = f"{draft.note.file}@{revision_of(data)}"
        return ReviewItem(key, "pattern", store.name, file, self._patterns.member.name, old, new)


def _joined(file: str, old: bytes | None, draft: Found, data: bytes) -> bytes:
    """The shared record, with the solutions and counts of a draft that holds `data`."""
    new = old or patterns.blank(Problem("error", draft.note.meta.description))
    example = next(iter(patterns.examples_in(data)), "")
    for mined in patterns.solutions_in(draft.note.file, data):
        new, known = patterns.with_solution(file, new, mined.text, example)
        for member, tally in mined.tallies.items():
            total = known.tallies.get(member, Tally()).plus(tally)
            new = patterns.with_tally(new, known, member, total)
    return new


def _follows(lesson: Lesson, solution: str) -> bool:
    """Whether all that was done is what a known solution says, so that it has worked again."""
    words = f" {' '.join(solution.replace('`', ' ').split())} "
    return bool(lesson.commands) and all(
        len(command) >= _MIN_COMMAND and f" {command} " in words for command in lesson.commands
    )
