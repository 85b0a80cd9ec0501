"""Keeping conversations, and handing one to the next agent or to the team."""

import os
import re
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from memd.conversations.digests import digest_of
from memd.conversations.log import Conversation, ConversationLog, Turn
from memd.daemon.feature import AgentEvent, Feature, Params, method
from memd.errors import AlreadyExists, NotFound
from memd.fixes.diagnosis import diagnose
from memd.protocol import Json, Written
from memd.records import editing, record
from memd.records.names import digest
from memd.records.redaction import redacted_ends
from memd.records.times import DAY, format_time
from memd.stores import layout
from memd.stores.projects import project_of

if TYPE_CHECKING:
    from memd.daemon.core import Core

_FOLDER = "conversations"
_PRUNE_SECONDS = 3600


class Listed(Params, kw_only=True):
    cwd: str | None = None
    store_dir: str | None = None
    all: bool = False
    limit: Annotated[int, Meta(ge=0)] = 20


class Chosen(Params, kw_only=True):
    id: str | None = None  # without one, the folder's latest
    cwd: str | None = None
    store_dir: str | None = None


class Save(Chosen, kw_only=True):
    name: str | None = None
    store: str | None = None
    overwrite: bool = False
    by_person: bool = False


class Conversations(Feature):
    def __init__(self, core: "Core") -> None:
        super().__init__(core)
        self._log = ConversationLog(core.paths.state / "conversations.sqlite")

    def start(self) -> None:
        self.core.every(_PRUNE_SECONDS, self._prune)

    def configured(self) -> None:
        self.core.later(5, self._prune, "prune conversations")

    def stop(self) -> None:
        self._log.close()

    def captures(self, cwd: str | None) -> bool:
        """Whether the user lets memd keep what happens in a folder."""
        return self.core.config.conversations.enabled and not self.is_off_in(cwd)

    def is_off_in(self, cwd: str | None) -> bool:
        config = self.core.config.conversations
        if not config.off_in or cwd is None:
            return False
        base = self.core.paths.config.parent
        off = [layout.real(os.path.expandvars(folder.strip()), base) for folder in config.off_in]
        if any(layout.real(cwd).is_relative_to(folder) for folder in off):
            return True
        # The switch also holds for a project's other clones and work trees.
        slugs = {p.slug for folder in off if (p := project_of(folder)) and p.root == folder}
        return _project(cwd) in slugs

    def agent_event(self, event: AgentEvent) -> None:
        if event.kind in ("start", "end") or not event.conversation or not self.captures(event.cwd):
            return
        text = event.text
        if event.kind == "tool_failed":
            text = "\n".join(error.excerpt for error in diagnose(text))
        elif event.kind == "tool_succeeded" and not event.command:
            text = ""  # a file's content, or a page
        file = event.file and event.file.removeprefix(f"{event.cwd}/")
        about = Conversation(event.conversation, event.agent, event.cwd, _project(event.cwd))
        self._log.add(about, Turn(time.time(), event.kind, text, event.tool, event.command, file))

    def adopt(self, id: str, agent: str, cwd: str | None, turns: Iterable[Turn]) -> bool:
        """Takes over a past conversation, unless its id is there or the log is off for `cwd`."""
        about = Conversation(id, agent, cwd, _project(cwd))
        return self.captures(cwd) and self._log.add_whole(about, turns, time.time())

    @method("conversations.list")
    def list_conversations(self, params: Listed) -> Json:
        found = self._newest(None if params.all else params.cwd)
        return {"conversations": [*map(_entry, found[: params.limit])], "total": len(found)}

    @method("conversations.show")
    def show(self, params: Chosen) -> Json:
        conversation = self._chosen(params)
        turns = self._log.turns(conversation.id)
        events = [turn._asdict() | {"time": format_time(turn.time)} for turn in turns]
        return _entry(conversation) | {"digest": digest_of(conversation, turns), "events": events}

    @method("conversations.resume")
    def resume(self, params: Chosen) -> Json:
        conversation = self._chosen(params)
        text = digest_of(conversation, self._log.turns(conversation.id))
        return _entry(conversation) | {"digest": text}

    @method("conversations.save")
    def save(self, params: Save) -> Written:
        conversation = self._chosen(params)
        name = editing.valid_name(params.name or _name(conversation))
        store = self.core.store_to_write(params.store, params.cwd, params.store_dir)
        file = f"{_FOLDER}/{name}.md"
        body = digest_of(conversation, self._log.turns(conversation.id))
        fields = editing.valid_fields(conversation.title or name, ["conversation"], 2)

        def change(old: bytes | None) -> bytes:
            if old is not None and not params.overwrite and record.parse(file, old).body != body:
                raise AlreadyExists(
                    f"{store.index.id_of(file)} exists. Choose another name, or overwrite it."
                )
            return editing.written(old, name, fields if old is None else {}, body)

        return self.core.edit(store, file, change, params.by_person)

    def _prune(self) -> None:
        self._log.forget_before(time.time() - self.core.config.conversations.retention_days * DAY)

    def _newest(self, cwd: str | None) -> list[Conversation]:
        """Those of a folder's project. Outside a project: those in the folder, or else all."""
        self._prune()
        found = self._log.newest()
        if cwd is None:
            return found
        if project := _project(cwd):
            return [each for each in found if each.project == project]
        folder = redacted_ends(cwd, len(cwd))
        return [each for each in found if each.cwd == folder] or found

    def _chosen(self, params: Chosen) -> Conversation:
        latest = self._newest(params.cwd)[:1]
        if params.id:
            return self._log.find(params.id)
        if not latest:
            raise NotFound("No conversation is logged here. `memd connect` wires an agent up.")
        return latest[0]


def _project(cwd: str | None) -> str | None:
    project = project_of(layout.real(cwd)) if cwd else None
    return project.slug if project else None


def _entry(conversation: Conversation) -> Json:
    times = {name: format_time(getattr(conversation, name)) for name in ("started", "updated")}
    return conversation._asdict() | times


def _name(conversation: Conversation) -> str:
    words = "-".join(re.findall(r"[^\W_]+", conversation.title.lower())[:6])[:40].strip("-")
    parts = format_time(conversation.started)[:10], words, digest(conversation.id, 6)
    return "-".join(filter(None, parts))
