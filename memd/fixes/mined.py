"""Patterns that memd learned by itself, which stay private until a person approves them.

Each waits in the brain, in a file that only this machine makes, and names its `destination`. So it
can neither hide a shared record of the same error nor slip out with one, and no repository of the
user's can pick it up.
"""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import replace

from memd.api.base import PlaceParams, ScopeParams
from memd.api.records import Written
from memd.config import BRAIN
from memd.errors import NotFound
from memd.fixes import patterns
from memd.fixes.learning import Lesson
from memd.fixes.lookup import Found
from memd.fixes.patterns import Problem, Tally
from memd.fixes.service import Fixes
from memd.records import header
from memd.records.files import revision_of
from memd.records.names import digest
from memd.records.record import PATTERNS_FOLDER
from memd.records.solutions import key_of
from memd.records.writer import replacing
from memd.stores.open_stores import OpenStores
from memd.stores.review import ReviewItem, decide_each
from memd.stores.store import Store

_MAX_SOLUTIONS = 5  # an error with more has no one fix, and nobody would review them
_MIN_COMMAND = 8


class MinedPatterns:
    """A `ReviewSource`."""

    def __init__(self, stores: OpenStores, fixes: Fixes) -> None:
        self._stores, self._fixes = stores, fixes
        self._drafting = threading.Lock()  # a draft's counts must not change while they are moved

    def keep(self, lesson: Lesson, store_dir: str | None) -> Written | None:
        """A solution that is known gets a count. Only a new one has to be reviewed."""
        problem, text = lesson.problem, lesson.solution
        tally = Tally(observed=1, last=lesson.time)
        if lesson.is_stated:
            tally = Tally(stated=1, last=lesson.time)
        stores = self._stores.scope(ScopeParams(all=True))
        with self._drafting:
            destination = self._fixes.home_of(PlaceParams(cwd=lesson.cwd, store_dir=store_dir))
            for found in self._fixes.same(stores, problem):
                for known in found.solutions():
                    is_repeat = key_of(known.text) == key_of(text)
                    if is_repeat or _follows(lesson, known.text):
                        counted = tally if is_repeat else replace(tally, worked=1)
                        file = found.record.file
                        return self._fixes.add(found.store, file, problem, known.text, counted)
            return self._draft(problem, text, tally, destination)

    def is_draft(self, entry: Written) -> bool:
        store = self._stores.get(entry["store"])
        record = store.index.by_file.get(entry["file"])
        return record is not None and Found(store, record).is_mined

    def waiting(self) -> list[ReviewItem]:
        return [item for item, _, _ in self._drafts()]

    def decide(self, keys: Sequence[str], approved: bool) -> dict[str, str]:
        return decide_each(keys, lambda key: self._decide(key, approved))

    def _decide(self, key: str, approved: bool) -> None:
        with self._drafting:
            item, draft, data = self._find(key)
            if approved:
                store, file = self._stores.get(item.store), item.file
                store.edit(file, lambda old: _joined(file, old, draft, data), by_person=True)
            file = draft.record.file
            draft.store.edit(file, replacing(data, None, file), by_person=True)

    def _draft(
        self, problem: Problem, text: str, tally: Tally, destination: Store
    ) -> Written | None:
        brain = self._stores.get(BRAIN)
        for attempt in itertools.count():
            mark = digest(f"{self._fixes.member.key} {destination.name} {attempt}", 6)
            file = f"{PATTERNS_FOLDER}{problem.name}.mined-{mark}.md"
            record = brain.index.by_file.get(file)
            if record is None or Found(brain, record).is_mined:  # else it was made public by hand
                break
        keys = {solution.key for solution in Found(brain, record).solutions()} if record else set()
        if len(keys | {key_of(text)}) > _MAX_SOLUTIONS:
            return None
        fields = {"priority": 1, "private": True, "destination": destination.name}
        blank = header.patch(patterns.blank(problem).decode(), fields).encode()
        return self._fixes.add(brain, file, problem, text, tally, blank=blank)

    def _find(self, key: str) -> tuple[ReviewItem, Found, bytes]:
        for item, draft, data in self._drafts(key.rpartition("@")[0]):
            if item.key == key:
                return item, draft, data
        raise NotFound("That pattern has changed or waits no longer. Run `memd review` again.")

    def _drafts(self, only: str | None = None) -> list[tuple[ReviewItem, Found, bytes]]:
        brain = self._stores.by_name.get(BRAIN)
        if brain is None:
            return []
        brain.indexer.await_fill()
        drafts = [Found(brain, record) for record in brain.index.drafts.copy().values()]
        return [
            (self._item(draft, data), draft, data)
            for draft in drafts
            if only in (None, draft.record.file)
            if (data := brain.bytes_of(draft.record.file))
        ]

    def _item(self, draft: Found, data: bytes) -> ReviewItem:
        """The change that approval would make to the shared record."""
        meta = draft.record.meta
        store = self._stores.by_name.get(str(meta.get("destination")), draft.store)
        file = self._fixes.file_for(store, Problem("error", meta.description))
        old = store.bytes_of(file)
        new = _joined(file, old, draft, data)
        key = f"{draft.record.file}@{revision_of(data)}"
        return ReviewItem(key, "pattern", store.name, file, self._fixes.member.name, old, new)


def _joined(file: str, old: bytes | None, draft: Found, data: bytes) -> bytes:
    """The shared record, with the solutions and counts of a draft that holds `data`."""
    new = old or patterns.blank(Problem("error", draft.record.meta.description))
    example = next(iter(patterns.examples_in(data)), "")
    for mined in patterns.solutions_in(draft.record.file, data):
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
