"""Catching what a person teaches an agent: a line for the agent, and else a suggestion."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from memd.api.base import PlaceParams
from memd.api.conversations import AgentEventParams
from memd.api.policy import ApproveParams
from memd.api.records import Written
from memd.errors import InvalidInput, MemdError, NotFound
from memd.paths import Paths
from memd.records.files import is_record
from memd.records.names import digest
from memd.records.record import pattern_kind
from memd.records.redaction import redact_captured
from memd.search.excerpts import inert
from memd.search.model import Model
from memd.search.priority import foreground
from memd.stores.consent import Consent
from memd.stores.open_stores import OpenStores
from memd.stores.records import Records
from memd.stores.review import ReviewItem, decide_each, waiting_writes
from memd.stores.store import Store
from memd.teaching import known
from memd.teaching.guidance import Guidance
from memd.teaching.rules import rules_in
from memd.teaching.suggestions import SuggestionFile, Taught
from memd.timers import Timers

_SILENCE_SECONDS = 600  # after which a turn is taken to have ended
_LATE_SAVE_SECONDS = 4 * 3600
_MAX_CHANGES = 50  # the newest records that are read for one rule
_NUDGE = (
    "Note from memd: the user seems to have given a lasting rule. If so, save it with memd's "
    "`remember` tool (tag `guidance`, and `paths` if it concerns certain files), and carry on."
)


class Teachings:
    """An editable `ReviewSource`. Only the look at a prompt happens while an agent waits."""

    def __init__(
        self,
        paths: Paths,
        stores: OpenStores,
        records: Records,
        model: Model,
        consent: Consent,
        timers: Timers,
    ) -> None:
        self._paths, self._stores, self._model = paths, stores, model
        self._consent, self._timers = consent, timers
        self._file = SuggestionFile(paths.state / "suggestions.json")
        self._guidance = Guidance(paths, stores, records)
        self._last_heard: dict[str, float] = {}  # of the conversations whose turn has a rule
        self._changes: dict[tuple[Store, str], None] = {}  # since the last look
        self._may_wait = True  # whether there may be suggestions, which spares a look at the file
        self._concluding, self._deciding = threading.Lock(), threading.Lock()

    def start(self) -> None:
        self._timers.later(1, self.settle, "teachings")
        self._timers.later(1, lambda: rules_in("Never wait."), "cues")  # compiles them
        self._timers.every(60, self.settle)

    def settle(self) -> None:
        """Makes suggestions of the unsaved rules of turns that have ended."""
        with self._concluding, suppress(MemdError):  # `memd review` names the cause
            for taught in self._file.read().open:
                heard = self._last_heard.get(taught.conversation, -math.inf)
                if not taught.may_yet_be_saved or heard < time.monotonic() - _SILENCE_SECONDS:
                    self._conclude(taught)
            self._withdraw_saved()

    def note_change(self, store: Store, changed: list[str], removed: list[str]) -> None:
        if self._may_wait and store.indexer.caught_up.is_set():
            records = [file for file in changed if is_record(file)][:_MAX_CHANGES]
            self._changes.update(dict.fromkeys((store, file) for file in records))

    def see_event(self, event: AgentEventParams) -> str | None:
        """Gives the line that asks the agent to save a rule."""
        conversation = digest(event.conversation or f"{event.agent} in {event.cwd}", 16)
        if conversation in self._last_heard:
            self._last_heard[conversation] = time.monotonic()
            if event.kind in ("prompt", "reply", "end") and not event.subagent:
                self._end_turn(conversation)
        if event.kind != "prompt" or event.subagent:
            return None
        rules = _rules_in(event.text)
        if not rules or not self._consent.captures(event.cwd):
            return None
        try:
            new = self._begin_turn([self._taught(rule, event, conversation) for rule in rules])
            return self._nudge(new) if event.deadline != 0 else None
        except InvalidInput:  # a bad MEMD_STORE_DIR, of which the briefing tells
            return None

    def see_past(
        self,
        conversation: str,
        prompts: Iterable[tuple[str, str | None, str]],
        topics: Sequence[str],
    ) -> None:
        """Takes the prompts of a transcript, each with its folder and its message's id, if any."""
        found: dict[str, Taught] = {}
        messages: dict[str, list[str]] = defaultdict(list)
        for prompt, cwd, message in prompts:
            for rule in _rules_in(prompt):
                is_wanted = not topics or any(topic in rule.lower() for topic in topics)
                if is_wanted and self._consent.captures(cwd):
                    taught = self._taught(rule, PlaceParams(cwd=cwd), digest(conversation, 16))
                    found[taught.occasion] = taught
                    messages[taught.occasion].append(message)
        for occasion, taught in found.items():
            is_stated, taught.rivals = self._look_up(taught)
            with self._file.editing() as kept:
                taught.count = kept.count_past(taught, messages[occasion])
                if taught.count and not is_stated:
                    kept.add(taught)
                    self._may_wait = True

    def count_waiting(self) -> int:
        return len(self._file.read().waiting)

    def waiting(self) -> Sequence[ReviewItem]:
        """What was said most often comes first."""
        waiting = sorted(self._file.read().waiting, key=lambda taught: -taught.count)
        return [self._guidance.proposed(taught) for taught in waiting]

    def decide(self, keys: Sequence[str], approved: bool) -> dict[str, str]:
        return decide_each(keys, self._approve if approved else self._drop)

    def approve_edited(self, key: str, params: ApproveParams) -> Written:
        by_person = params.by_person or params.text is None
        return self._approve(key, params.text, by_person, params.supersedes or ())

    def _approve(
        self, key: str, text: str | None = None, by_person: bool = True, old: Sequence[str] = ()
    ) -> Written:
        with self._deciding:
            taught = _with_key(key, self._file.read().waiting)
            written = self._guidance.write(taught, text or taught.text, by_person, old)
            self._withdraw(taught)
            return written

    def _drop(self, key: str) -> None:
        with self._deciding, self._file.editing() as kept:
            kept.drop(_with_key(key, kept.waiting))

    def _withdraw(self, taught: Taught) -> None:
        with self._file.editing() as kept:
            kept.waiting = [each for each in kept.waiting if each.key != taught.key]

    def _taught(self, rule: str, place: PlaceParams, conversation: str) -> Taught:
        spec = self._stores.own_spec(place)
        where = spec.project or spec.name, spec.name, place.cwd, place.store_dir
        return Taught(rule, *where, conversation, time.time())

    def _begin_turn(self, rules: list[Taught]) -> list[Taught]:
        """Gives the rules that the conversation has not been asked to save before."""
        new = []
        with self._file.editing() as kept:
            for taught in rules:
                earlier = [
                    t for t in kept.open + kept.waiting if t.conversation == taught.conversation
                ]
                is_repeat = taught.occasion in kept.occasions or any(map(taught.repeats, earlier))
                kept.count(taught.occasion, 1)
                if kept.is_dropped(taught):
                    continue
                taught.may_yet_be_saved = True
                kept.open.append(taught)
                self._last_heard[taught.conversation] = time.monotonic()
                if not is_repeat:
                    new.append(taught)
        return new

    def _nudge(self, rules: list[Taught]) -> str | None:
        with foreground():
            unknown = [each for each in map(self._look_up, rules) if not each.is_stated]
        if not unknown:
            return None
        rivals = dict.fromkeys(
            " ".join(inert(id).split()) for each in unknown for id in each.rivals
        )
        if not rivals:
            return _NUDGE
        return f"{_NUDGE} If it replaces {' or '.join(rivals)}, give that id in `supersedes`."

    def _end_turn(self, conversation: str) -> None:
        with self._file.editing() as kept:
            for taught in kept.open:
                if taught.conversation == conversation:
                    taught.may_yet_be_saved = False
            self._last_heard.pop(conversation, None)
        self._timers.later(0, self.settle, "teachings")

    def _conclude(self, taught: Taught) -> None:
        is_settled, rivals = True, list[str]()
        if self._consent.captures(taught.cwd):
            for store in self._around(taught):
                store.settle()  # the agent may have written a file with its own tools
            is_settled, rivals = self._look_up(taught)
            is_settled = is_settled or self._was_saved(taught)
        with self._file.editing() as kept:
            kept.open = [t for t in kept.open if (t.key, t.time) != (taught.key, taught.time)]
            if all(each.conversation != taught.conversation for each in kept.open):
                self._last_heard.pop(taught.conversation, None)
            if not is_settled:
                taught.rivals = rivals
                kept.add(taught)
                self._may_wait = True
            elif self._consent.captures(taught.cwd) and (twin := kept.twin_of(taught)):
                kept.waiting.remove(twin)

    def _was_saved(self, taught: Taught) -> bool:
        embedder = self._model.embedder
        return any(known.is_saved_in(t, taught.text, embedder) for t in self._written_since(taught))

    def _written_since(self, taught: Taught) -> Iterator[str]:
        """The texts of records, and of writes that wait for review."""
        for store in self._around(taught):
            fresh = [each for each in store.index.documents() if each.modified >= taught.time]
            for record in sorted(fresh, key=lambda each: -each.modified)[:_MAX_CHANGES]:
                if not pattern_kind(record.file, record.meta):
                    yield known.text_of(store, record.file)
        for write in waiting_writes(self._paths):
            if write.new and write.time_ns / 1e9 >= taught.time:
                yield known.text_in(write.file, write.new)

    def _withdraw_saved(self) -> None:
        """A suggestion goes once a record says the same, be it a teammate's or a slow agent's."""
        changes, self._changes = self._changes, {}
        with self._file.editing() as kept:
            waiting, self._may_wait = kept.waiting, bool(kept.waiting)
        if not waiting or not changes:
            return
        texts = [(store, known.text_of(store, file)) for store, file in [*changes][-_MAX_CHANGES:]]
        for taught in waiting:
            around = self._around(taught)
            is_saved = any(
                known.is_stated_in(text, taught.text) for s, text in texts if s in around
            )
            is_late = taught.may_yet_be_saved and time.time() < taught.time + _LATE_SAVE_SECONDS
            if is_saved or (is_late and self._was_saved(taught)):
                self._withdraw(taught)

    def _look_up(self, taught: Taught) -> known.Known:
        return known.look_up(taught.text, self._around(taught), self._model.embedder)

    def _around(self, taught: Taught) -> list[Store]:
        return self._stores.around(PlaceParams(cwd=taught.cwd, store_dir=taught.store_dir))


def _rules_in(prompt: str) -> list[str]:
    return [redact_captured(rule) for rule in rules_in(prompt)]


def _with_key(key: str, waiting: list[Taught]) -> Taught:
    for taught in waiting:
        if taught.key == key:
            return taught
    raise NotFound("That suggestion is no longer waiting.")
