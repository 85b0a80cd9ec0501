"""The records that a conversation is given, at its start and with each prompt."""

import threading
import time

import msgspec
import structlog

from memd.api.conversations import AgentEventParams
from memd.errors import MemdError
from memd.paths import Paths
from memd.records import state
from memd.search.excerpts import Rendered
from memd.search.model import Model
from memd.search.service import context
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store
from memd.timers import Timers

log = structlog.get_logger()

_STATE_VERSION = 1
_MAX_CONVERSATIONS = 200
_SAVE_SECONDS = 5
# In characters. Together they leave a known fix room within an agent's limit of 10,000.
_START_BUDGET = 4500
_PROJECT_BUDGET = 3000
_PROMPT_BUDGET = 2000
_STANDING = "Standing notes from memd, the memory that this user and their team keep:"
_RELEVANT = "Notes from memd that may bear on this prompt:"


class Given(msgspec.Struct, frozen=True):
    """What a conversation has in its context."""

    standing: bool = False
    revisions: dict[str, str] = {}  # by id


class Briefing:
    def __init__(self, paths: Paths, stores: OpenStores, model: Model, timers: Timers) -> None:
        self._stores, self._model, self._timers = stores, model, timers
        self._file = paths.state / "given.json"
        self._lock = threading.Lock()
        # By conversation, the least recent first.
        self._given = state.load(self._file, _STATE_VERSION, dict[str, Given]) or {}
        self._unsaved = False

    def text_for(self, event: AgentEventParams) -> str:
        if event.kind not in ("start", "prompt"):
            return ""
        before = self._given.get(event.conversation, Given())
        if event.kind == "start" and event.source != "resume":
            before = Given()
        try:
            text, after = self._records_for(event, before)
        except MemdError as error:  # a bad MEMD_STORE_DIR, say
            log.warning("no records for an agent", error=str(error))
            text, after = "", before
        if event.conversation:
            is_heard = event.deadline is None or time.time() < event.deadline
            self._remember(event.conversation, after if is_heard else before)
        return text

    def _records_for(self, event: AgentEventParams, given: Given) -> tuple[str, Given]:
        stores = self._stores.around(event)
        # A record that has been edited since is news again.
        had = {id: seen for id, seen in given.revisions.items() if self._revision(id) == seen}
        relevant, standing = [], []
        if event.kind == "prompt" and event.text.strip():
            indexes = [store.index for store in stores]
            found = context(indexes, event.text, _PROMPT_BUDGET, [*had], self._model.embedder)
            had |= {item.id: item.record.revision for item in found.items}
            relevant = [found]
        # A start goes unanswered if the daemon was not up in time. The next prompt makes up for it.
        if not given.standing and (event.conversation or event.kind == "start"):
            standing = self._standing(stores, [*had])
            # Of a long record only the opening is given, and a prompt may need another passage.
            had |= {item.id: item.record.revision for found in standing for item in found.whole}
        sections = _section(_STANDING, standing), _section(_RELEVANT, relevant)
        return "\n\n".join(filter(None, sections)), Given(True, had)

    def _standing(self, stores: list[Store], exclude: list[str]) -> list[Rendered]:
        """The project's records have their own budget, so global ones cannot crowd them out."""
        own = [store.index for store in stores if not store.spec.is_global]
        shared = [store.index for store in stores if store.spec.is_global]
        first = context(own, "", _PROJECT_BUDGET, exclude, self._model.embedder)
        budget = _START_BUDGET - len(first.text)
        return [first, context(shared, "", budget, exclude, self._model.embedder)]

    def _revision(self, id: str) -> str:
        name, _, key = id.partition(":")
        store = self._stores.by_name.get(name)
        if store is None:
            return ""
        record = store.index.by_file.get(f"{key}.md") or store.index.by_file.get(key)
        return record.revision if record else ""

    def _remember(self, conversation: str, given: Given) -> None:
        with self._lock:
            changed = self._given.pop(conversation, None) != given
            self._given[conversation] = given
            if len(self._given) > _MAX_CONVERSATIONS:
                del self._given[next(iter(self._given))]
            if changed and not self._unsaved:
                self._unsaved = True
                self._timers.later(_SAVE_SECONDS, self.save, "save what agents were given")

    def save(self) -> None:
        with self._lock:
            unsaved, self._unsaved, given = self._unsaved, False, dict(self._given)
        if unsaved:
            try:
                state.save(self._file, _STATE_VERSION, given)
            except OSError as error:  # at worst, a record is given twice
                log.warning("cannot save what agents were given", error=str(error))


def _section(heading: str, found: list[Rendered]) -> str:
    blocks = [each.text for each in found if each.items]
    return "\n".join([heading, *blocks]) if blocks else ""
