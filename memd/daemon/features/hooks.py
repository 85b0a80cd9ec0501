"""What an agent's conversation is told at each of its events."""

import threading
import time
from collections.abc import Iterable, Iterator

import msgspec
import structlog

from memd.daemon.feature import AgentEvent, Feature, Scoped, method
from memd.daemon.features.recall import Prompt, Recall
from memd.errors import MemdError
from memd.protocol import Context, Json
from memd.records import state

log = structlog.get_logger()

_STATE_VERSION = 1
_MAX_CONVERSATIONS = 200
_SAVE_SECONDS = 5
# In characters. Together they leave other features room within an agent's limit of 10,000.
_START_BUDGET = 4500
_PROJECT_BUDGET = 3000
_PROMPT_BUDGET = 2000
_STANDING = "Standing notes from memd, the memory that this user and their team keep:"
_RELEVANT = "Notes from memd that may bear on this prompt:"


class Awaited(AgentEvent, kw_only=True):
    deadline: float | None = None  # Unix time; nobody reads an answer that comes later


class Given(msgspec.Struct, frozen=True):
    """What a conversation has in its context."""

    standing: bool = False
    revisions: dict[str, str] = {}  # by id


class Hooks(Feature):
    def start(self) -> None:
        self._file = self.core.paths.state / "given.json"
        self._lock = threading.Lock()
        # By conversation, the least recent first.
        self._given = state.load(self._file, _STATE_VERSION, dict[str, Given]) or {}
        self._unsaved = False

    def stop(self) -> None:
        self._save()

    @method("agent.event")
    def answer(self, params: Awaited) -> Json:
        resumed = params.kind != "start" or params.source == "resume"
        before = self._given.get(params.conversation, Given()) if resumed else Given()
        try:
            texts, after = self._records_for(params, before)
        except MemdError as error:  # a bad MEMD_STORE_DIR, say; other features may still help
            log.warning("no records for an agent", error=str(error))
            texts, after = [], before
        for feature in self.core.features:
            try:
                texts.append(feature.agent_event(params) or "")
            except Exception as error:
                log.error("agent event failed", feature=type(feature).__name__, exc_info=error)
        heard = params.deadline is None or time.time() < params.deadline
        if params.kind in ("start", "prompt") and params.conversation:
            self._remember(params.conversation, after if heard else before)
        return {"text": "\n\n".join(filter(None, texts))}

    def _records_for(self, event: AgentEvent, given: Given) -> tuple[list[str], Given]:
        if event.kind not in ("start", "prompt"):
            return [], given
        # A record that has been edited since is news again.
        had = {id: seen for id, seen in given.revisions.items() if self._revision(id) == seen}
        texts = []

        def give(heading: str, found: list[Context], ids: Iterable[str]) -> None:
            if blocks := [context["text"] for context in found if context["ids"]]:
                texts.append("\n".join([heading, *blocks]))
            had.update({id: self._revision(id) for id in ids})

        if event.kind == "prompt" and event.text.strip():
            prompt = Prompt(
                query=event.text,
                cwd=event.cwd,
                store_dir=event.store_dir,
                budget=_PROMPT_BUDGET,
                exclude=[*had],
            )
            relevant = self.core.feature(Recall).context(prompt)
            give(_RELEVANT, [relevant], relevant["ids"])
        # A start goes unanswered if the daemon was not up in time. The next prompt makes up for it.
        if not given.standing and (event.conversation or event.kind == "start"):
            standing = self._standing(event, [*had])
            give(_STANDING, standing, _given_whole(standing))
        return texts[::-1], Given(True, had)

    def _standing(self, event: AgentEvent, exclude: list[str]) -> list[Context]:
        """The project's records have their own budget, so global ones cannot crowd them out."""
        stores = self.core.scope(Scoped(cwd=event.cwd, store_dir=event.store_dir))
        own = [store.name for store in stores if not store.spec.is_global]
        shared = [store.name for store in stores if store.spec.is_global]
        found: list[Context] = []
        for names, most in ((own, _PROJECT_BUDGET), (shared, _START_BUDGET)):
            if names:
                budget = most - sum(len(context["text"]) for context in found)
                prompt = Prompt(stores=names, budget=budget, exclude=exclude)
                found.append(self.core.feature(Recall).context(prompt))
        return found

    def _revision(self, id: str) -> str:
        name, _, key = id.partition(":")
        notes = store.index.by_file if (store := self.core.stores.get(name)) else {}
        note = notes.get(f"{key}.md") or notes.get(key)
        return note.revision if note else ""

    def _remember(self, conversation: str, given: Given) -> None:
        with self._lock:
            changed = self._given.pop(conversation, None) != given
            self._given[conversation] = given
            if len(self._given) > _MAX_CONVERSATIONS:
                del self._given[next(iter(self._given))]
            if changed and not self._unsaved:
                self._unsaved = True
                self.core.later(_SAVE_SECONDS, self._save, "save what agents were given")

    def _save(self) -> None:
        with self._lock:
            unsaved, self._unsaved, given = self._unsaved, False, dict(self._given)
        if unsaved:
            try:
                state.save(self._file, _STATE_VERSION, given)
            except OSError as error:  # at worst, a record is given twice
                log.warning("cannot save what agents were given", error=str(error))


def _given_whole(found: list[Context]) -> Iterator[str]:
    """Of a long record only the opening was given, and a prompt may need another passage."""
    for context in found:
        blocks = context["text"].split("\n</memory>")
        yield from (id for id, b in zip(context["ids"], blocks, strict=False) if b[-1:] != "…")
