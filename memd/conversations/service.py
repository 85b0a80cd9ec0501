"""Keeping conversations, and handing one to the next agent or to the team."""

import heapq
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import cast

import structlog

from memd.api.conversations import (
    OWN_TOOL,
    AgentEventParams,
    ConversationEntry,
    ConversationListing,
    ConversationParams,
    ConversationSaveParams,
    ConversationsParams,
    Digest,
    GivenRecord,
    LoggedConversation,
    LoggedEvent,
    TurnKind,
)
from memd.api.records import Written
from memd.conversations.digests import digest_of
from memd.conversations.log import Conversation, ConversationLog, LoggedBrief, Turn
from memd.conversations.touched_files import files_touched
from memd.errors import AlreadyExists, NotFound
from memd.paths import Paths
from memd.records import editing, record
from memd.records.names import digest, hyphenated, words_in
from memd.records.redaction import redacted_ends
from memd.records.times import DAY, format_time
from memd.search.requests import request_in
from memd.stores import layout
from memd.stores.config_file import ConfigFile
from memd.stores.open_stores import OpenStores
from memd.stores.projects import project_of

_FOLDER = "conversations"


class Conversations:
    def __init__(self, paths: Paths, config: ConfigFile, stores: OpenStores) -> None:
        self._paths, self._config, self._stores = paths, config, stores
        self._log = ConversationLog(paths.state / "conversations.sqlite")
        # A busy disk can hold up a write for longer than an agent waits for its records.
        self._scribe = ThreadPoolExecutor(1, "scribe")

    def settle(self) -> None:
        """Waits until the events so far are in the log."""
        self._scribe.submit(lambda: None).result()

    def close(self) -> None:
        self._scribe.submit(self._log.close).result()

    def captures(self, cwd: str | None) -> bool:
        """Whether the user lets memd keep what happens in a folder."""
        return self._config.value.conversations.enabled and not self.is_off_in(cwd)

    def is_off_in(self, cwd: str | None) -> bool:
        config = self._config.value.conversations
        if not config.off_in or cwd is None:
            return False
        off = [layout.from_config(folder, self._paths) for folder in config.off_in]
        if any(layout.real(cwd).is_relative_to(folder) for folder in off):
            return True
        # The switch also holds for a project's other clones and work trees.
        projects = [p for folder in off if (p := project_of(folder)) and p.root == folder]
        slugs = map(self._stores.lineage.slugs_of, projects)
        return self._slug(cwd) in {slug for each in slugs for slug in each.sure + each.doubtful}

    def log(self, event: AgentEventParams, error_lines: str) -> Future[int] | None:
        """Promises the turn's number, if it is one. Of a failure, only `error_lines` are kept."""
        if event.kind == "start" or event.kind == "tool_started" or event.kind == "end":
            return None
        if not event.conversation or not self.captures(event.cwd):
            return None
        text = event.text
        if event.kind == "prompt":
            text = request_in(text)
            if text != event.text and not text:
                return None  # a notification
        elif event.kind == "tool_succeeded" and event.files and not (event.command or event.file):
            return None  # a file was only read
        elif event.kind == "tool_failed":
            text = error_lines
        elif event.kind == "tool_succeeded" and not event.command:
            text = ""  # a file's content, or a page
        file = event.file.removeprefix(f"{event.cwd}/") if event.file else event.file
        about = Conversation(event.conversation, event.agent, event.cwd, self._slug(event.cwd))
        turn = Turn(time.time(), event.kind, text, event.tool, event.command, file)
        number = self._scribe.submit(self._log.add, about, turn)
        number.add_done_callback(_report_failure)
        return number

    def log_given(
        self, event: AgentEventParams, turn: Future[int] | None, given: Sequence[GivenRecord]
    ) -> None:
        written = self._scribe.submit(self._add_brief, event, turn, given, time.time())
        written.add_done_callback(_report_failure)

    def _add_brief(
        self,
        event: AgentEventParams,
        turn: Future[int] | None,
        given: Sequence[GivenRecord],
        moment: float,
    ) -> None:
        if event.kind == "end" or not event.conversation or not self.captures(event.cwd):
            return
        files = [str(file).removeprefix(f"{event.cwd}/") for file in files_touched(event)]
        tool, file = event.tool or event.subagent_type, ", ".join(files) or None
        number = turn.result() if turn else None
        brief = LoggedBrief(number, moment, event.kind, tool, event.command, file, given)
        self._log.add_brief(event.conversation, brief)

    def adopt(
        self, id: str, agent: str, cwd: str | None, said: Iterable[tuple[float, TurnKind, str]]
    ) -> bool:
        """Takes over a past conversation, unless its id is there or the log is off for `cwd`."""
        about = Conversation(id, agent, cwd, self._slug(cwd))
        turns = (Turn(*each) for each in said)
        self.settle()
        return self.captures(cwd) and self._log.add_whole(about, turns, time.time())

    def list_conversations(self, params: ConversationsParams) -> ConversationListing:
        found = self._newest(None if params.all else params.cwd)
        return {"conversations": [*map(_entry, found[: params.limit])], "total": len(found)}

    def show(self, params: ConversationParams) -> LoggedConversation:
        conversation = self._chosen(params)
        turns = self._log.numbered_turns(conversation.id)
        return {
            **_entry(conversation),
            "digest": digest_of(conversation, [*turns.values()]),
            "events": _events(turns, self._log.briefs(conversation.id)),
        }

    def resume(self, params: ConversationParams) -> Digest:
        conversation = self._chosen(params)
        text = digest_of(conversation, self._log.turns(conversation.id))
        return {**_entry(conversation), "digest": text}

    def save(self, params: ConversationSaveParams) -> Written:
        conversation = self._chosen(params)
        name = editing.valid_name(params.name or _name(conversation))
        store = self._stores.to_write(params.store, params)
        file = f"{_FOLDER}/{name}.md"
        body = digest_of(conversation, self._log.turns(conversation.id))
        fields = editing.valid_fields(conversation.title or name, [record.CONVERSATION_TAG], 2)
        fields |= editing.signature(by_person=False)  # a digest is mostly an agent's words

        def change(old: bytes | None) -> bytes:
            if old is not None and not params.overwrite and record.parse(file, old).body != body:
                raise AlreadyExists(
                    f"{store.index.id_of(file)} exists. Choose another name, or overwrite it."
                )
            return editing.written(old, name, fields if old is None else {}, body)

        return store.edit(file, change, params.by_person)

    def prune(self) -> None:
        self.settle()
        self._log.forget_before(time.time() - self._config.value.conversations.retention_days * DAY)

    def _newest(self, cwd: str | None) -> list[Conversation]:
        """Those of a folder's project. Outside a project: those in the folder, or else all."""
        self.prune()
        found = self._log.newest()
        if cwd is None:
            return found
        if project := project_of(layout.real(cwd)):
            slugs = self._stores.lineage.slugs_of(project)
            return [each for each in found if each.project in slugs.sure + slugs.doubtful]
        folder = redacted_ends(cwd, len(cwd))
        return [each for each in found if each.cwd == folder] or found

    def _chosen(self, params: ConversationParams) -> Conversation:
        latest = self._newest(params.cwd)[:1]
        if params.id:
            return self._log.find(params.id)
        if not latest:
            raise NotFound("No conversation is logged here. `memd connect` wires an agent up.")
        return latest[0]

    def _slug(self, cwd: str | None) -> str | None:
        project = project_of(layout.real(cwd)) if cwd else None
        return self._stores.lineage.slugs_of(project).sure[0] if project else None


def _report_failure(write: Future[int] | Future[None]) -> None:
    if error := write.exception():
        structlog.get_logger().error("cannot log an agent's event", exc_info=error)


def _entry(conversation: Conversation) -> ConversationEntry:
    times = {name: format_time(getattr(conversation, name)) for name in ("started", "updated")}
    return cast(ConversationEntry, conversation._asdict() | times)


def _events(turns: dict[int, Turn], briefs: list[LoggedBrief]) -> list[LoggedEvent]:
    given = {brief.turn: brief.given for brief in briefs}
    logged = [(turn, given.get(number, [])) for number, turn in turns.items()]
    others = [(_as_turn(brief), brief.given) for brief in briefs if brief.turn not in turns]
    return [
        cast(LoggedEvent, turn._asdict() | {"time": format_time(turn.time), "given": records})
        for turn, records in heapq.merge(logged, others, key=lambda event: event[0].time)
    ]


def _as_turn(brief: LoggedBrief) -> Turn:
    """As a step of memd's own, since programs know the kinds of turn and no others."""
    if brief.kind == "start":
        occasion = f"At the start of the subagent {brief.tool}" if brief.tool else "At the start"
    elif brief.kind == "prompt":
        occasion = "At a notification"
    else:
        occasion = f"At {brief.command or brief.tool or 'a tool'}"
    return Turn(brief.time, "tool_succeeded", occasion, OWN_TOOL, None, brief.file)


def _name(conversation: Conversation) -> str:
    words = hyphenated(words_in(conversation.title)[:6], 40)
    parts = format_time(conversation.started)[:10], words, digest(conversation.id, 6)
    return "-".join(filter(None, parts))
