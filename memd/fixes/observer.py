"""Offering a known fix when something fails, and learning one when it passes again."""

import os
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from memd.api.base import PlaceParams
from memd.api.conversations import AgentEventParams
from memd.api.fixes import AfterRun, LearnFromParams, LearnRanParams, Match, Mined
from memd.api.records import Written
from memd.errors import InvalidInput, MemdError, Refused, Stopping
from memd.fixes.changed_files import changed_files
from memd.fixes.diagnosis import Diagnosis, diagnose
from memd.fixes.failures import possible_errors
from memd.fixes.learning import Event, Learner, Lesson
from memd.fixes.mined import MinedPatterns
from memd.fixes.service import Fixes
from memd.fixes.transcripts import Prompt, Transcript, transcripts_in
from memd.paths import Paths, require_absolute
from memd.records import state
from memd.records.names import digest
from memd.records.record import parse_tags
from memd.search.priority import yield_to_queries
from memd.stores import layout
from memd.stores.consent import Consent
from memd.stores.open_stores import OpenStores
from memd.stores.projects import project_of

_LESSONS_VERSION = 1
_MAX_FOLLOWED = 100
_IDLE_SECONDS = 4 * 3600
_CLOCK_TICK = 0.01  # by so much, a file's time may lag the clock


class RuleFinder(Protocol):
    """Makes suggestions of the rules in what a person has typed."""

    def see_past(
        self, conversation: str, prompts: Iterable[Prompt], topics: Sequence[str]
    ) -> None: ...

    def count_waiting(self) -> int: ...


@dataclass
class _Followed:
    learner: Learner = field(default_factory=Learner)
    lock: threading.Lock = field(default_factory=threading.Lock)
    last_seen: float = 0.0


class Observer:
    def __init__(
        self,
        paths: Paths,
        stores: OpenStores,
        fixes: Fixes,
        mined: MinedPatterns,
        consent: Consent,
        stopping: threading.Event,
        rules: RuleFinder,
    ) -> None:
        self._paths, self._stores, self._fixes, self._mined = paths, stores, fixes, mined
        self._consent, self._stopping, self._rules = consent, stopping, rules
        self._followed: dict[str, _Followed] = {}  # the longest idle first
        self._following = threading.Lock()
        self._keeping = threading.Lock()
        self._lessons_file = paths.state / "lessons.json"

    def see_event(self, event: AgentEventParams, errors: Sequence[Diagnosis]) -> list[Match]:
        """Gives the known fixes for the errors of a tool that failed."""
        if event.interrupted:
            return []
        errors = errors or self._known_errors(event)
        seen = _event_of(event)
        if seen and self._consent.captures(event.cwd):
            for lesson in self._lessons_of_agent(event, seen, errors):
                self._keep(lesson, event.conversation or str(seen.time), event.store_dir)
        return self._sure_matches(errors, event, event.deadline)

    def see_run(self, run: LearnRanParams) -> AfterRun:
        errors = diagnose(run.output) if run.status else []
        result: AfterRun = {"matches": [], "learned": [], "unreviewed": []}
        if self._consent.captures(run.cwd):
            for lesson in self._lessons_of_run(run, errors):
                if entry := self._keep(lesson, str(lesson.time), run.store_dir):
                    result["learned"].append(entry["id"])
                    if "review" in entry or self._mined.is_draft(entry):
                        result["unreviewed"].append(entry["id"])
        place = PlaceParams(cwd=run.cwd, store_dir=run.store_dir)
        result["matches"] = self._sure_matches(errors, place)
        return result

    def mine(self, params: LearnFromParams) -> Mined:
        typed = params.topics or ""
        topics = parse_tags(typed.split(",") if isinstance(typed, str) else typed)
        files = transcripts_in(require_absolute(params.path, "path"))
        entries: list[Written | None] = []
        skipped_lines, problems = 0, []
        for file in files:
            try:
                transcript = Transcript(file)
                for lesson in self._lessons_in(transcript):
                    words = f"{lesson.problem.message} {lesson.solution}".lower()
                    if not topics or any(topic in words for topic in topics):
                        entries.append(self._keep(lesson, transcript.conversation))
                self._rules.see_past(transcript.conversation, transcript.prompts, topics)
                skipped_lines += transcript.unreadable_lines
            except Stopping:
                raise
            except (OSError, MemdError) as error:
                problems.append(f"{file}: {error}")
        return {
            "transcripts": len(files),
            "learned": list(dict.fromkeys(entry["id"] for entry in entries if entry)),
            "known": entries.count(None),
            "suggestions": self._rules.count_waiting(),
            "skipped_lines": skipped_lines,
            "problems": problems,
        }

    def _known_errors(self, event: AgentEventParams) -> list[Diagnosis]:
        """Behind a pipe, a line that is not plainly an error is one if a pattern says so."""
        if event.kind != "tool_succeeded" or not event.command:
            return []
        return list(filter(self._fixes.knows, possible_errors(event.command, event.text)))

    def _lessons_of_agent(
        self, event: AgentEventParams, seen: Event, errors: Sequence[Diagnosis]
    ) -> list[Lesson]:
        """Subagents work side by side, so each is followed apart. All work for their parent."""
        parent = event.conversation or f"{event.agent} in {event.cwd}"
        names = [f"{parent} {event.subagent}" if event.subagent else parent]
        if event.subagent and seen.kind in ("edited", "passed") and not errors:
            names.append(parent)
        lessons = []
        for followed in map(self._follow, names):
            with followed.lock:
                followed.last_seen = seen.time
                lessons += followed.learner.see(seen, errors)
        return lessons

    def _lessons_in(self, transcript: Transcript) -> list[Lesson]:
        learner, lessons = Learner(), []
        for event in transcript.events():
            if self._stopping.is_set():
                raise Stopping("The daemon is stopping. Try again.")
            lessons += learner.see(event)
            yield_to_queries()
        return [lesson for lesson in lessons if not self._consent.is_off_in(lesson.cwd)]

    def _lessons_of_run(self, run: LearnRanParams, errors: Sequence[Diagnosis]) -> list[Lesson]:
        folder, now = layout.real(run.cwd), time.time()
        project = project_of(folder)
        root = project.root if project else folder
        followed = self._follow(f"shell in {root}")
        with followed.lock:
            learner, pause = followed.learner, (followed.last_seen, run.started - _CLOCK_TICK)
            followed.last_seen = now
            if learner.is_waiting:
                paths = self._paths
                apart = [paths.state, paths.cache, *(s.path for s in self._stores.all())]
                for moment, file in changed_files(root, pause, apart):
                    learner.see(Event("edited", file, "", str(root), moment))
            event = Event(
                "failed" if run.status else "passed", run.command, run.output, run.cwd, now
            )
            return learner.see(event, errors)

    def _sure_matches(
        self, errors: Sequence[Diagnosis], place: PlaceParams, deadline: float | None = None
    ) -> list[Match]:
        if not errors:
            return []
        try:
            found = self._fixes.matches(errors, place, deadline)
        except InvalidInput:  # a bad MEMD_STORE_DIR is no matter for a command that failed
            return []
        return [match for match in found["matches"] if match["confident"]]

    def _follow(self, name: str) -> _Followed:
        with self._following:
            followed = self._followed.pop(name, None)
            if followed is None or 0 < followed.last_seen < time.time() - _IDLE_SECONDS:
                followed = _Followed()
            self._followed[name] = followed
            if len(self._followed) > _MAX_FOLLOWED:
                del self._followed[next(iter(self._followed))]
            return followed

    def _keep(self, lesson: Lesson, occasion: str, store_dir: str | None = None) -> Written | None:
        """Once for each conversation and error, be it seen live, mined, or mined again."""
        key = digest(f"{occasion} {lesson.problem.signature} {lesson.is_stated}", 16)
        with self._keeping:
            kept = state.load(self._lessons_file, _LESSONS_VERSION, list[str]) or []
            if key in kept:
                return None
            try:
                entry = self._mined.keep(lesson, store_dir)
            except Refused:  # the policy blocks patterns, or the brain is disabled
                return None
            state.save(self._lessons_file, _LESSONS_VERSION, [*kept, key])
            return entry


def _event_of(event: AgentEventParams) -> Event | None:
    now = time.time()
    if event.kind == "reply":
        return Event("said", "", event.text, event.cwd, now)
    if event.kind == "tool_succeeded" and event.file:
        file = os.path.join(event.cwd or "", event.file)
        files = (os.path.join(event.cwd or "", each) for each in event.files or ())
        others = tuple(each for each in files if each != file)
        return Event("edited", file, event.change, event.cwd, now, others)
    if event.kind == "tool_succeeded" and event.command:
        return Event("passed", event.command, event.text, event.cwd, now)
    if event.kind == "tool_failed" and event.command:
        return Event("failed", event.command, event.text, event.cwd, now)
    return None
