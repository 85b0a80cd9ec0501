"""Learning a fix, finding it again, and saying whether it worked."""

import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from memd.api.base import PlaceParams, ScopeParams
from memd.api.fixes import FixParams, FixReportParams, LearnParams, Matches, Reported
from memd.api.records import FeedbackParams, Written
from memd.config import BRAIN
from memd.errors import InvalidInput, NotFound
from memd.fixes import patterns
from memd.fixes.diagnosis import Diagnosis, diagnose
from memd.fixes.lookup import Found, Signatures, nearest
from memd.fixes.matches import find_matches
from memd.fixes.members import Member, this_member
from memd.fixes.patterns import Problem, Tally
from memd.paths import Paths
from memd.records import foreign
from memd.records.record import PATTERNS_FOLDER, pattern_kind
from memd.records.redaction import redact_captured, redact_typed
from memd.records.solutions import key_of
from memd.search.model import Model
from memd.search.priority import foreground
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store


class Fixes:
    def __init__(
        self,
        paths: Paths,
        stores: OpenStores,
        model: Model,
        user_name: Callable[[Store | None], str],
    ) -> None:
        self.signatures = Signatures()
        self._paths, self._stores, self._model, self._user_name = paths, stores, model, user_name

    @functools.cached_property
    def member(self) -> Member:
        return this_member(self._paths.state, self._user_name(None))

    def learn(self, params: LearnParams) -> Written:
        problem = patterns.problem_of(params.kind, params.error)
        solution = redact_typed(params.solution)
        stores = self._stores.scope(ScopeParams(all=True))
        if params.store:
            store = self._stores.get(params.store)
        else:
            store = self.home_of(params)
            if store.name == BRAIN:  # rather than a second record, one more count where it is
                store = self._holder(stores, problem, solution) or store
        file = self.file_for(store, problem)
        tally = Tally(learned=1, last=time.time())
        return self.add(store, file, problem, solution, tally, params.by_person)

    def fix(self, params: FixParams) -> Matches:
        errors = diagnose(params.error)
        if not errors:
            raise InvalidInput("The error is empty. Give its text, or pipe the output in.")
        return self.matches(errors, params)

    def matches(
        self, errors: Sequence[Diagnosis], place: PlaceParams, deadline: float | None = None
    ) -> Matches:
        own, stores = self._stores.around(place), self._stores.scope(ScopeParams(all=True))
        meaning_of = functools.partial(self._model.embedder.meaning_of, deadline=deadline)
        with foreground():
            return find_matches(errors, stores, own, self.signatures, meaning_of)

    def knows(self, error: Diagnosis) -> bool:
        """Whether a pattern has this error's signature. It takes no search."""
        signature = Problem("error", redact_captured(error.message)).signature
        stores = self._stores.scope(ScopeParams(all=True))
        return not error.vague and bool(self.signatures.find(stores, signature))

    def report(self, params: FixReportParams) -> Reported:
        store, file = self._stores.locate(params.id)
        now = time.time()
        data, _, record = store.load(file)
        if not pattern_kind(file, record.meta):
            raise InvalidInput(f"{params.id} is no pattern. `memd fix` shows the ids of patterns.")
        solutions = patterns.best_first(patterns.solutions_in(file, data), now)
        solutions.sort(key=lambda solution: bool(Found(store, record).objection_to(solution)))
        chosen = next((s for s in solutions if params.solution in (None, s.key)), None)
        if chosen is None:
            keys = ", ".join(solution.key for solution in solutions) or "none"
            raise NotFound(f"{params.id} has no such solution. It has: {keys}.")
        tally = Tally(worked=1, last=now) if params.worked else Tally(failed=1)
        problem = Problem("error", record.meta.description)
        entry = self.add(store, file, problem, chosen.text, tally, params.by_person)
        after = next((s for s in Found(store, record).solutions() if s.key == chosen.key), chosen)
        return {**entry, "confidence": round(after.confidence(now), 3)}

    def count_verdict(self, params: FeedbackParams) -> None:
        """As an outcome, which also reaches teammates whose release knows no verdicts."""
        worked = params.verdict == "helpful"
        self.report(FixReportParams(id=params.id, worked=worked, by_person=params.by_person))

    def identify(self, pattern: foreign.Pattern) -> tuple[str, str]:
        """The signature and the key under which a fix would be kept."""
        problem = patterns.problem_of(pattern.kind, pattern.problem)
        return problem.signature, key_of(pattern.solution)

    def adopt(self, pattern: foreign.Pattern, tool: str) -> bool:
        """Takes another tool's pattern into the brain, and says if that changed anything.

        The counts from `tool` are set, not added, so doing it twice changes nothing.
        """
        store, problem = self._stores.get(BRAIN), patterns.problem_of(pattern.kind, pattern.problem)
        rated = None if pattern.confidence is None else min(max(pattern.confidence, 0.0), 1.0)
        file, member = self.file_for(store, problem), f"{self.member.key}-{tool.lower()}"
        solution = redact_typed(pattern.solution)
        is_news = False

        def change(before: bytes | None) -> bytes:
            nonlocal is_news
            data = before or patterns.blank(problem)
            data, known = patterns.with_solution(file, data, solution, problem.example)
            last = pattern.last_used or known.tallies.get(member, Tally()).last or time.time()
            tally = Tally(tool, max(pattern.occurrences, 1), rated=rated, last=last)
            after = patterns.with_tally(data, known, member, tally)
            is_news = after != before
            return after

        store.edit(file, change, by_person=True)
        return is_news

    def home_of(self, place: PlaceParams) -> Store:
        """Where a folder's patterns go: to its project's store if that is shared."""
        return self._stores.shared_home(place) or self._stores.get(BRAIN)

    def file_for(self, store: Store, problem: Problem) -> str:
        """The record of this problem in a store, or the name for a new one."""
        file = f"{PATTERNS_FOLDER}{problem.name}.md"
        known = [found.record.file for found in self.same([store], problem)]
        return file if file in known or not known else min(known, key=len)

    def _holder(self, stores: Sequence[Store], problem: Problem, solution: str) -> Store | None:
        """The first store that has this very solution for this problem."""
        for found in self.same(stores, problem):
            if any(key_of(known.text) == key_of(solution) for known in found.solutions()):
                return found.store
        return None

    def add(
        self,
        store: Store,
        file: str,
        problem: Problem,
        solution: str,
        tally: Tally,
        by_person: bool = False,
        blank: bytes | None = None,
    ) -> Written:
        """Adds to this member's counts of a solution, and makes whatever is missing for that."""
        name = self._user_name(store)

        def change(old: bytes | None) -> bytes:
            data = old or blank or patterns.blank(problem)
            data, known = patterns.with_solution(file, data, solution, problem.example)
            own = known.tallies.get(self.member.key, Tally())
            total = own.plus(replace(tally, by=name))
            return patterns.with_tally(data, known, self.member.key, total)

        return store.edit(file, change, by_person)

    def same(self, stores: Sequence[Store], problem: Problem) -> list[Found]:
        """Mined patterns that await review are apart: what is added to one stays unshared."""
        found = self.signatures.find(stores, problem.signature)
        if all(each.is_mined for each in found) and problem.kind == "error":
            near = nearest(stores, problem.message, lambda _: None)
            found = [
                each for each in near if each.kind == "error" and each.is_about(problem.message)
            ]
        return [each for each in found if not each.is_mined]
