"""Learning a fix, finding it again, and saying whether it worked."""

import functools
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from memd.config import BRAIN
from memd.daemon.feature import Feature, Params, Scoped, method
from memd.daemon.features.pattern_shelves import Found, Signatures, nearest
from memd.daemon.store import Store
from memd.errors import InvalidInput, NotFound, StorageError
from memd.fixes import patterns
from memd.fixes.diagnosis import diagnose
from memd.fixes.members import Member, this_member
from memd.fixes.patterns import Problem, Solution, Tally
from memd.fixes.signatures import is_same, message_of, signature_of
from memd.protocol import Json, PatternKind, Written
from memd.records.redaction import redact_captured, redact_typed
from memd.search.collection import CacheDamaged
from memd.search.filters import Filter
from memd.search.priority import foreground
from memd.stores.layout import IN_REPOSITORY

if TYPE_CHECKING:
    from memd.daemon.core import Core

_MAX_NEAR = 3
_LOOKED_AT = 8


class Learn(Params, kw_only=True):
    error: str
    solution: str
    kind: PatternKind = "error"
    store: str | None = None
    cwd: str | None = None
    store_dir: str | None = None
    by_person: bool = False


class Fix(Params, kw_only=True):
    error: str
    cwd: str | None = None
    store_dir: str | None = None


class Verdict(Params, kw_only=True):
    id: str
    worked: bool
    solution: str | None = None
    by_person: bool = False


class Patterns(Feature):
    def __init__(self, core: "Core") -> None:
        super().__init__(core)
        self.signatures = Signatures()

    @functools.cached_property
    def member(self) -> Member:
        return this_member(self.core.paths.state)

    def store_changed(self, store: Store, changed: list[str], removed: list[str]) -> None:
        self.signatures.update(store, changed)

    def store_closing(self, store: Store) -> None:
        self.signatures.drop(store)

    @method("learn")
    def learn(self, params: Learn) -> Written:
        problem = patterns.problem_of(params.kind, params.error)
        solution = redact_typed(params.solution)
        stores = self.core.scope(Scoped(all=True))
        if params.store:
            store = self.core.store(params.store)
        else:
            store = self.home_of(params.cwd, params.store_dir)
            if store.name == BRAIN:  # rather than a second record, one more count where it is
                holders = self.holders(stores, problem, solution)
                store = holders[0].store if holders else store
        file = self.file_for(store, problem)
        tally = Tally(learned=1, last=time.time())
        return self.add(store, file, problem, solution, tally, params.by_person)

    @method("fix")
    def fix(self, params: Fix) -> Json:
        own = self.core.scope(Scoped(cwd=params.cwd, store_dir=params.store_dir))
        stores = self.core.scope(Scoped(all=True))
        try:
            with foreground():
                return self._fix(params.error, stores, own)
        except CacheDamaged:
            for store in stores:
                store.rebuild()
            return self._fix(params.error, stores, own)

    @method("fix.report")
    def report(self, params: Verdict) -> Json:
        """Counts that a solution, by default the one that `fix` offers, worked or failed."""
        store, file = self.core.locate(params.id)
        now = time.time()
        data, _, note = store.load(file)
        if not patterns.kind_of(file, note.meta):
            raise InvalidInput(f"{params.id} is no pattern. `memd fix` shows the ids of patterns.")
        solutions = _best_first(patterns.solutions_in(file, data), now)
        chosen = next((s for s in solutions if params.solution in (None, s.key)), None)
        if chosen is None:
            keys = ", ".join(solution.key for solution in solutions) or "none"
            raise NotFound(f"{params.id} has no such solution. It has: {keys}.")
        tally = Tally(worked=1, last=now) if params.worked else Tally(failed=1)
        problem = Problem("error", note.meta.description)
        entry = self.add(store, file, problem, chosen.text, tally, params.by_person)
        after = next((s for s in Found(store, note).solutions() if s.key == chosen.key), chosen)
        return {**entry, "confidence": round(after.confidence(now), 3)}

    def adopt(
        self,
        problem: Problem,
        solution: str,
        *,
        source: str,
        occurrences: int = 1,
        confidence: float | None = None,
        last_used: float | None = None,
        store: Store | None = None,
    ) -> tuple[Written, bool]:
        """Takes over another tool's pattern, and says if that changed anything.

        The counts from `source` are set, not added, so doing it twice changes nothing.
        """
        store = store or self.core.store(BRAIN)
        rated = None if confidence is None else min(max(confidence, 0.0), 1.0)
        file, member = self.file_for(store, problem), f"{self.member.key}-{source.lower()}"
        is_news = False

        def change(before: bytes | None) -> bytes:
            nonlocal is_news
            data, known = patterns.with_solution(
                file, before or patterns.blank(problem), redact_typed(solution), problem.example
            )
            last = last_used or known.tallies.get(member, Tally()).last or time.time()
            tally = Tally(source, max(occurrences, 1), rated=rated, last=last)
            after = patterns.with_tally(data, known, member, tally)
            is_news = after != before
            return after

        entry = self.core.edit(store, file, change, by_person=True)
        return entry, is_news

    def home_of(self, cwd: str | None, store_dir: str | None) -> Store:
        """Where a folder's patterns go: to its project's store if that is shared."""
        own = self.core.own_spec(cwd, store_dir)
        stores = self.core.scope(Scoped(cwd=cwd, store_dir=store_dir))
        shared = [store for store in stores if not store.spec.is_global and _is_shared(store)]
        shared.sort(key=lambda store: store.name != own.name)
        return shared[0] if shared else self.core.store(BRAIN)

    def file_for(self, store: Store, problem: Problem) -> str:
        """The record of this problem in a store, or the name for a new one."""
        file = f"{patterns.FOLDER}{problem.name}.md"
        known = [found.note.file for found in self.same([store], problem)]
        return file if file in known or not known else min(known, key=len)

    def holders(self, stores: Sequence[Store], problem: Problem, solution: str) -> list[Found]:
        """The patterns that have this very solution for this problem."""
        key = patterns.key_of(solution)
        return [
            found
            for found in self.same(stores, problem)
            if any(patterns.key_of(known.text) == key for known in found.solutions())
        ]

    def add(
        self,
        store: Store,
        file: str,
        problem: Problem,
        solution: str,
        tally: Tally,
        by_person: bool = False,
    ) -> Written:
        """Adds to this member's counts of a solution, and makes whatever is missing for that."""

        def change(old: bytes | None) -> bytes:
            return self.counted(file, old or patterns.blank(problem), problem, solution, tally)

        return self.core.edit(store, file, change, by_person)

    def counted(self, file: str, data: bytes, problem: Problem, text: str, tally: Tally) -> bytes:
        data, solution = patterns.with_solution(file, data, text, problem.example)
        own = solution.tallies.get(self.member.key, Tally())
        total = own.plus(replace(tally, by=self.member.name))
        return patterns.with_tally(data, solution, self.member.key, total)

    def same(self, stores: Sequence[Store], problem: Problem) -> list[Found]:
        """Mined patterns that await review are apart: what is added to one stays unshared."""
        found = self.signatures.find(stores, problem.signature)
        if all(map(is_mined, found)) and problem.kind == "error":
            near = nearest(stores, problem.message, None, _LOOKED_AT)
            found = [each for each in near if _is_sure(each, problem.message, "error")]
        return [each for each in found if not is_mined(each)]

    def _fix(self, output: str, stores: list[Store], own: list[Store]) -> Json:
        errors = diagnose(output)
        if not errors:
            raise InvalidInput("The error is empty. Give its text, or pipe the output in.")
        now = time.time()
        current = Filter(current_at=now)
        messages = [redact_captured(error.message) for error in errors]
        sure: list[list[Found]] = [
            [
                found
                for found in self.signatures.find(stores, signature_of("error", message))
                if current(found.store.index, found.note)
            ]
            for message in messages
        ]
        near: list[Found] = []
        # A mined guess must not stand in the way of a fix that was taught in other words.
        if all(is_mined(found) for group in sure for found in group):
            for found in nearest(stores, messages[0], self.core.embedder, _LOOKED_AT):
                if found not in sure[0]:
                    (sure[0] if _is_sure(found, messages[0]) else near).append(found)
        notes: list[str] = []

        def matches(group: list[Found], is_sure: bool) -> list[Json]:
            described = []
            for found in sorted(group, key=lambda found: is_sure and found.store not in own):
                try:
                    described += _match(found, is_sure and not errors[0].vague, now)
                except StorageError as error:
                    notes.append(str(error))
            return described

        best = [m for group in sure for m in sorted(matches(group, True), key=_by_confidence)]
        best.sort(key=lambda match: not match["confident"])
        result = {"error": messages[0], "matches": best or matches(near[:_MAX_NEAR], False)}
        return result | ({"notes": notes} if notes else {})


def is_mined(found: Found) -> bool:
    return found.note.meta.private and found.note.meta.get("destination") is not None


def _is_shared(store: Store) -> bool:
    sync = store.spec.sync
    in_repository = store.path.as_posix().endswith(f"/{IN_REPOSITORY}")
    return in_repository or (sync.backend == "git" and bool(sync.remote))


def _is_sure(found: Found, message: str, kind: PatternKind | None = None) -> bool:
    meta = found.note.meta
    if kind not in (None, meta.get("kind")):
        return False
    # One that was written by hand, or that describes a situation, has had nothing taken out.
    is_raw = meta.get("signature") is None or meta.get("kind") != "error"
    return is_same(message_of(meta.description) if is_raw else meta.description, message)


def _best_first(solutions: list[Solution], now: float) -> list[Solution]:
    """Of two alike, the one that was added later is likely a correction."""
    return sorted(solutions, key=lambda solution: solution.confidence(now))[::-1]


def _by_confidence(match: Json) -> float:
    return -float(match["confidence"])


def _match(found: Found, is_sure: bool, now: float) -> list[Json]:
    solutions = _best_first(found.solutions(), now)
    if not solutions:
        return []
    entry = found.store.index.entry(found.note)
    best, *others = (
        {
            "key": solution.key,
            "solution": solution.text,
            "confidence": round(solution.confidence(now), 3),
            "author": solution.author or entry["author"],
        }
        for solution in solutions
    )
    match = {
        "id": entry["id"],
        **best,
        "occurrences": patterns.occurrences(solutions),
        "confident": is_sure and solutions[0].merit >= patterns.DISCREDITED,
        "kind": found.note.meta.get("kind"),
        "error": entry["description"],
        "reviewed": not is_mined(found),
        "alternatives": others,
    }
    return [match]
