"""memd's entries in an agent's settings file: pure edits from text to text.

They raise `ValueError` for text that they cannot understand.
"""

import json
import re
import shlex
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from memd.agents import jsonc
from memd.api import Json
from memd.records.encoding import newline_of, with_newlines
from memd.service.invocation import LOCATION_VARIABLES

SERVER = "memd"
_OUR_HOOK = re.compile(r"(\S+ -P -m )?memd hook( [a-z-]+)?")
_PLUGIN_HOOK = re.compile(r'^const HOOK = (".*")', re.MULTILINE)


@dataclass(frozen=True)
class Settings(ABC):
    path: Path

    def begun(self, text: str) -> str:
        """The text to edit, also for a file that is missing, empty or all comments."""
        return jsonc.begun(text)

    @abstractmethod
    def connected(self, text: str) -> str: ...

    @abstractmethod
    def disconnected(self, text: str) -> str: ...

    @abstractmethod
    def programs(self, text: str) -> set[str]:
        """The programs that memd's entries run."""


@dataclass(frozen=True)
class JsonServer(Settings):
    key: str
    entry: Json

    def connected(self, text: str) -> str:
        present, wanted = _present_and_wanted(_document(text), self.key, self.entry)
        return text if wanted == present else jsonc.put(text, [self.key, SERVER], wanted)

    def disconnected(self, text: str) -> str:
        present = _our_server(_document(text), self.key)
        return _pruned(text, [self.key, SERVER]) if present else text

    def programs(self, text: str) -> set[str]:
        return _server_programs(_document(text), self.key)


@dataclass(frozen=True)
class TomlServer(Settings):
    key: str
    entry: Json

    def begun(self, text: str) -> str:
        return text

    def connected(self, text: str) -> str:
        import tomlkit

        before = tomllib.loads(text)
        present, wanted = _present_and_wanted(before, self.key, self.entry)
        if wanted == present:
            return text
        # At the end, because tomlkit would part the next table from the comment above it.
        table = with_newlines(tomlkit.dumps({self.key: {SERVER: wanted}}), newline_of(text))
        if text:  # after an empty line
            table = newline_of(text) * (1 if text.endswith("\n") else 2) + table
        with suppress(ValueError):  # ours is there already, or `key` is an inline table
            return self._checked(text + table, before, {SERVER: wanted})
        document: Any = tomlkit.parse(text)
        if present:
            document[self.key][SERVER].update({key: wanted[key] for key in self.entry})
        else:
            document.setdefault(self.key, tomlkit.table(is_super_table=True))[SERVER] = wanted
        edited = with_newlines(tomlkit.dumps(document), newline_of(text))
        return self._checked(edited, before, {SERVER: wanted})

    def disconnected(self, text: str) -> str:
        import tomlkit

        before = tomllib.loads(text)
        if not _our_server(before, self.key):
            return text
        document: Any = tomlkit.parse(text)
        del document[self.key][SERVER]
        edited = self._checked(tomlkit.dumps(document), before, {})
        # To tomlkit, a comment above the next table is the end of ours.
        ours = rf"(?m)^\[{self.key}\.{SERVER}[.\]].*\n(?:(?!\[).*\n)*"
        by_lines = re.sub(ours, lambda table: _comments_in(table[0]), text)
        return by_lines if "#" in by_lines and _same_toml(by_lines, edited) else edited

    def programs(self, text: str) -> set[str]:
        return _server_programs(tomllib.loads(text), self.key)

    def _checked(self, edited: str, before: Json, ours: Json) -> str:
        """TOML has many ways to write a table, and an edit must survive each of them."""
        others = {k: v for k, v in before.get(self.key, {}).items() if k != SERVER}
        if {self.key: {}} | tomllib.loads(edited) != before | {self.key: others | ours}:
            raise ValueError(f"`{self.key}` is written in a way that memd cannot edit safely")
        return edited


@dataclass(frozen=True)
class JsonHooks(Settings):
    hooks: Mapping[str, Json]  # by event: a handler, or a matcher with its handlers
    required: Json = field(default_factory=dict)  # at the top of the file

    def connected(self, text: str) -> str:
        document = _document(text)
        for key in self.required.keys() - document.keys():
            text = jsonc.put(text, [key], self.required[key])
        # An older entry is replaced where it stands, so that the user's hooks keep their places.
        text = _without_hooks(text, keep=[*self._own_entries(document).values()])
        document = _document(text)
        own_entries = self._own_entries(document)
        for event, hook in self.hooks.items():
            entries = _entries(section(document, "hooks"), event)
            if hook not in entries:
                text = jsonc.put(text, own_entries.get(event, ["hooks", event, len(entries)]), hook)
        return text

    def disconnected(self, text: str) -> str:
        return _without_hooks(text, keep=[])

    def programs(self, text: str) -> set[str]:
        return {program for hook in hooks_in(text) if (program := _our_program(hook.handler))}

    def _own_entries(self, document: Json) -> dict[jsonc.Key, list[jsonc.Key]]:
        """For each event that is wanted, the path of the first entry that is memd's alone."""
        first: dict[jsonc.Key, list[jsonc.Key]] = {}
        for path in _our_hooks(document):
            _, event, _, *inside_group = path
            if event in self.hooks and not inside_group:
                first.setdefault(event, path)
        return first


@dataclass(frozen=True)
class Plugin(Settings):
    """A script that is memd's alone, and that names the hook's command in one line."""

    template: Path
    command: str

    def begun(self, text: str) -> str:
        return text

    def connected(self, text: str) -> str:
        if text and not self.programs(text):
            raise ValueError("it is another plugin, and needs another name")
        line = f"const HOOK = {json.dumps(self.command)}"
        return _PLUGIN_HOOK.sub(lambda _: line, self.template.read_text("utf-8"))

    def disconnected(self, text: str) -> str:
        return "" if self.programs(text) else text

    def programs(self, text: str) -> set[str]:
        line = _PLUGIN_HOOK.search(text)
        program = line and _our_program({"command": json.loads(line[1])})
        return {program} if program else set()


class Hook(NamedTuple):
    """A handler, with its place among an event's groups and in its group."""

    event: str
    group: int
    position: int
    matcher: Any
    handler: Any

    @property
    def is_ours(self) -> bool:
        return _our_program(self.handler) is not None


def hooks_in(text: str) -> Iterator[Hook]:
    """Every hook in a file, also the user's own."""
    for event, group, entry in _all_entries(_document(jsonc.begun(text))):
        matcher = entry.get("matcher") if isinstance(entry, dict) else None
        for position, handler in enumerate(_handlers(entry)):
            yield Hook(event, group, position, matcher, handler)


def _all_entries(document: Json) -> Iterator[tuple[str, int, object]]:
    for event, entries in section(document, "hooks").items():
        for place, entry in enumerate(entries if isinstance(entries, list) else ()):
            yield event, place, entry


def _without_hooks(text: str, keep: list[list[jsonc.Key]]) -> str:
    for path in reversed([*_our_hooks(_document(text))]):
        if path not in keep:
            text = _pruned(text, path)
    return text


def _our_hooks(document: Json) -> Iterator[list[jsonc.Key]]:
    """The path of each handler that runs `memd hook`, or of its group if it is alone there."""
    for event, place, entry in _all_entries(document):
        handlers = _handlers(entry)
        ours = [index for index, handler in enumerate(handlers) if _our_program(handler)]
        if ours and len(ours) == len(handlers):
            yield ["hooks", event, place]
        else:
            for index in ours:
                yield ["hooks", event, place, "hooks", index]


def _handlers(entry: object) -> list[object]:
    grouped = entry.get("hooks") if isinstance(entry, dict) else None
    return grouped if isinstance(grouped, list) else [entry]


def _our_program(handler: object) -> str | None:
    """A user's own script that calls `memd hook` among other things is not ours to remove."""
    command = handler.get("command") if isinstance(handler, dict) else None
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return None
    while words and (words[0] == "env" or re.match(r"\w+=", words[0])):
        del words[0]
    if words and _OUR_HOOK.fullmatch(" ".join([Path(words[0]).name, *words[1:]])):
        return words[0]
    return None


def _our_server(document: Json, key: str) -> Json:
    """The entry named memd, unless it is another program's or a wrapper of the user's."""
    entry = section(section(document, key), SERVER)
    program, *arguments = _command_line(entry) or [None]
    if not isinstance(program, str):
        return {}
    runs_memd = Path(program).name == "memd" or arguments[:3] == ["-P", "-m", "memd"]
    return entry if runs_memd else {}


def _command_line(server: Json) -> list[Any]:
    """opencode has the arguments in `command`, too."""
    command, arguments = server.get("command"), server.get("args", [])
    if isinstance(command, list):
        return command
    return [command, *arguments] if isinstance(arguments, list) else []


def _present_and_wanted(document: Json, key: str, entry: Json) -> tuple[Json, Json]:
    """What the user added to memd's entry stays: a time-out, say, or a variable."""
    present = _our_server(document, key)
    if not present and section(section(document, key), SERVER):
        raise ValueError(f"`{key}.{SERVER}` runs something else, and needs another name")
    env = "env" if "env" in entry else "environment"
    added = {k: v for k, v in section(present, env).items() if k not in LOCATION_VARIABLES}
    return present, present | entry | {env: added | entry[env]}


def _server_programs(document: Json, key: str) -> set[str]:
    return {_command_line(ours)[0]} if (ours := _our_server(document, key)) else set()


def _pruned(text: str, path: list[jsonc.Key]) -> str:
    """Removes a member, and then each container that this leaves without even a comment."""
    edited = jsonc.remove(text, path)
    parent = jsonc.loads(edited)
    for key in path[:-1]:
        parent = parent[key]
    if len(path) > 1 and not parent:
        emptier = _pruned(edited, path[:-1])
        if emptier.count("/") == edited.count("/"):
            return emptier
    return edited


def _document(text: str) -> Json:
    document = jsonc.loads(text)
    if not isinstance(document, dict):
        raise ValueError("it holds no JSON object")
    return document


def section(document: Json, key: str) -> Json:
    section = document.get(key, {})
    if not isinstance(section, dict):
        raise ValueError(f"`{key}` should hold names with their settings")
    return section


def _entries(hooks: Json, event: str) -> list[Any]:
    entries = hooks.get(event, [])
    if not isinstance(entries, list):
        raise ValueError(f"`hooks.{event}` should be a list")
    return entries


def _comments_in(table: str) -> str:
    return "".join(line for line in table.splitlines(True) if line.lstrip().startswith("#"))


def _same_toml(one: str, other: str) -> bool:
    try:
        return tomllib.loads(one) == tomllib.loads(other)
    except tomllib.TOMLDecodeError:
        return False
