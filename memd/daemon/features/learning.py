"""Offering a known fix when something fails, and learning one when it passes again."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from memd.daemon.feature import AgentEvent, Feature, Params, method
from memd.daemon.features.conversations import Conversations
from memd.daemon.features.mined import MinedPatterns
from memd.daemon.features.patterns import Fix, Patterns
from memd.errors import InvalidInput, MemdError, Refused, Stopping
from memd.fixes.changed_files import changed_files
from memd.fixes.learning import Event, Learner, Lesson
from memd.fixes.offers import offer_text
from memd.fixes.transcripts import Transcript, transcripts_in
from memd.protocol import Json, Written
from memd.records import state
from memd.records.names import digest
from memd.records.record import parse_tags
from memd.search.priority import yield_to_queries
from memd.stores import layout
from memd.stores.projects import project_of

if TYPE_CHECKING:
    from memd.daemon.core import Core

_LESSONS_VERSION = 1
_MAX_FOLLOWED = 100
_IDLE_SECONDS = 4 * 3600
_CLOCK_TICK = 0.01  # by so much, a file's time may lag the clock


class Mine(Params, kw_only=True):
    path: str
    topics: list[str] | str = ""


class Ran(Params, kw_only=True):
    command: str
    status: int
    started: float  # Unix time
    cwd: str
    output: str = ""
    store_dir: str | None = None


@dataclass
class _Followed:
    learner: Learner = field(default_factory=Learner)
    lock: threading.Lock = field(default_factory=threading.Lock)
    last_seen: float = 0.0


class Learning(Feature):
    def __init__(self, core: "Core") -> None:
        super().__init__(core)
        self._followed: dict[str, _Followed] = {}  # the longest idle first
        self._following = threading.Lock()
        self._keeping = threading.Lock()
        self._lessons_file = core.paths.state / "lessons.json"

    def agent_event(self, event: AgentEvent) -> str | None:
        if event.interrupted:
            return None
        seen = _event_of(event)
        if seen and self._captures(event.cwd):
            followed = self._follow(event.conversation or f"{event.agent} in {event.cwd}")
            with followed.lock:
                followed.last_seen = seen.time
                lessons = followed.learner.see(seen)
            for lesson in lessons:
                self._keep(lesson, event.conversation or str(seen.time), event.store_dir)
        if event.kind != "tool_failed":
            return None
        matches = self._known_fixes(event.text, event.cwd, event.store_dir)
        return offer_text(matches) if matches else None

    @method("learn.ran")
    def ran(self, params: Ran) -> Json:
        """A command has ended in a shell. Gives the fixes for a failure, or what a pass taught."""
        learned: list[Written | None] = []
        if self._captures(params.cwd):
            lessons = self._see_run(params)
            learned = [self._keep(each, str(each.time), params.store_dir) for each in lessons]
        output = params.output if params.status else ""
        matches = self._known_fixes(output, params.cwd, params.store_dir)
        return {"matches": matches, "learned": [entry["id"] for entry in learned if entry]}

    @method("learn.from")
    def mine(self, params: Mine) -> Json:
        if not Path(params.path).is_absolute():
            raise InvalidInput(f"`path` must be an absolute path, not {params.path!r}.")
        topics = parse_tags(
            params.topics.split(",") if isinstance(params.topics, str) else params.topics
        )
        files = transcripts_in(Path(params.path))
        entries: list[Written | None] = []
        skipped_lines, problems = 0, []
        for file in files:
            try:
                transcript = Transcript(file)
                for lesson in self._lessons_in(transcript):
                    words = f"{lesson.problem.message} {lesson.solution}".lower()
                    if not topics or any(topic in words for topic in topics):
                        entries.append(self._keep(lesson, transcript.conversation))
                skipped_lines += transcript.unreadable_lines
            except Stopping:
                raise
            except (OSError, MemdError) as error:
                problems.append(f"{file}: {error}")
        return {
            "transcripts": len(files),
            "learned": list(dict.fromkeys(entry["id"] for entry in entries if entry)),
            "known": entries.count(None),
            "skipped_lines": skipped_lines,
            "problems": problems,
        }

    def _lessons_in(self, transcript: Transcript) -> list[Lesson]:
        learner, lessons = Learner(), []
        for event in transcript.events():
            if self.core.stopping.is_set():
                raise Stopping("The daemon is stopping. Try again.")
            lessons += learner.see(event)
            yield_to_queries()
        conversations = self.core.feature(Conversations)
        return [lesson for lesson in lessons if not conversations.is_off_in(lesson.cwd)]

    def _see_run(self, run: Ran) -> list[Lesson]:
        folder, now = layout.real(run.cwd), time.time()
        project = project_of(folder)
        root = project.root if project else folder
        followed = self._follow(f"shell in {root}")
        with followed.lock:
            learner, pause = followed.learner, (followed.last_seen, run.started - _CLOCK_TICK)
            followed.last_seen = now
            if learner.is_waiting:
                paths = self.core.paths
                apart = [paths.state, paths.cache, *(s.path for s in self.core.stores.values())]
                for moment, file in changed_files(root, pause, apart):
                    learner.see(Event("edited", file, "", str(root), moment))
            event = Event(
                "failed" if run.status else "passed", run.command, run.output, run.cwd, now
            )
            return learner.see(event)

    def _known_fixes(self, output: str, cwd: str | None, store_dir: str | None) -> list[Json]:
        with suppress(InvalidInput):  # there was no output
            found = self.core.feature(Patterns).fix(Fix(error=output, cwd=cwd, store_dir=store_dir))
            return [match for match in found["matches"] if match["confident"]]
        return []

    def _captures(self, cwd: str | None) -> bool:
        return self.core.feature(Conversations).captures(cwd)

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
                entry = self.core.feature(MinedPatterns).keep(lesson, store_dir)
            except Refused:  # the policy blocks patterns, or the brain is disabled
                return None
            state.save(self._lessons_file, _LESSONS_VERSION, [*kept, key])
            return entry


def _event_of(event: AgentEvent) -> Event | None:
    now = time.time()
    if event.kind == "reply":
        return Event("said", "", event.text, event.cwd, now)
    if event.kind == "tool_succeeded" and event.file:
        return Event("edited", event.file, "", event.cwd, now)
    if event.kind == "tool_succeeded" and event.command:
        return Event("passed", event.command, event.text, event.cwd, now)
    if event.kind == "tool_failed" and event.command:
        return Event("failed", event.command, event.text, event.cwd, now)
    return None
