"""Codex runs only the hooks that its user has trusted.

Its config has an entry `hooks.state."FILE:EVENT:GROUP:HANDLER"` for each, with a hash of the hook
as it was then. memd reads these entries, and moves one along with its hook. It never writes a hash.
Text that cannot be understood raises `ValueError`.
"""

import hashlib
import json
import os
import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from memd.agents.settings import Hook, hooks_in, section
from memd.api import Json

_COMMENT_OR_STRING = re.compile(r"""#.*|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'""")
_KEY = re.compile(r"(?P<file>.+):(?P<position>\w+:\d+:\d+)")
_DEFAULT_SECONDS = 600
_SESSION_END_SECONDS = 3  # the most that Codex allows there


class CodexTrust(NamedTuple):
    hooks: Path
    config: Path

    def obstacle(self, hooks: str, config: str) -> str | None:
        """Why Codex does not run memd's hooks, given the text of both files."""
        state = _state(tomllib.loads(config))
        entries = {self._position_in(key): section(state, key) for key in state}
        events: dict[str, list[str]] = {}  # by reason
        for hook in hooks_in(hooks):
            if hook.is_ours and (reason := _reason(hook, entries.get(_position(hook), {}))):
                events.setdefault(reason, []).append(hook.event)
        if not events:
            return None
        listed = "; ".join(f"{', '.join(names)} ({reason})" for reason, names in events.items())
        return f"Codex does not run these hooks of memd: {listed}."

    def moved(self, config: str, old_hooks: str, new_hooks: str) -> str:
        """The config in which each of the user's own hooks has the entry that it had before."""
        moves = _moves(old_hooks, new_hooks)

        def renamed(key: str) -> str:
            position = self._position_in(key)
            return key.removesuffix(position) + moves[position] if position in moves else key

        def respelled(token: re.Match[str]) -> str:
            quote, written = token[0][0], _KEY.fullmatch(token[0][1:-1])
            if quote == "#" or not written:
                return token[0]
            position = self._position_in(tomllib.loads(f"key = {token[0]}")["key"])
            if position not in moves:
                return token[0]
            return f"{quote}{written['file']}:{moves[position]}{quote}"

        wanted = tomllib.loads(config)
        state = _state(wanted)
        if not any(renamed(key) != key for key in state):
            return config
        wanted["hooks"]["state"] = {renamed(key): entry for key, entry in state.items()}
        edited = _COMMENT_OR_STRING.sub(respelled, config)
        if tomllib.loads(edited) != wanted:
            raise ValueError("`hooks.state` is written in a way that memd cannot edit safely")
        return edited

    def _position_in(self, key: str) -> str:
        """Empty for a hook of another file. Codex resolves the links in some paths only."""
        parts = _KEY.fullmatch(key)
        if parts and os.path.realpath(parts["file"]) == os.path.realpath(self.hooks):
            return parts["position"]
        return ""


def _state(config: Json) -> Json:
    return section(section(config, "hooks"), "state")


def _reason(hook: Hook, entry: Json) -> str | None:
    if "trusted_hash" not in entry:
        return "not trusted yet"
    if entry["trusted_hash"] != _hash(hook):
        return "changed since you trusted them"
    return "turned off" if entry.get("enabled") is False else None


def _moves(old_hooks: str, new_hooks: str) -> dict[str, str]:
    """New positions by old. The entries that are in the way go to the places that fall free."""
    before, after = _users_positions(old_hooks), _users_positions(new_hooks)
    moves: dict[str, str] = {}
    for event, old in before.items():
        new = after[event]  # memd neither removes nor reorders a user's hooks
        in_the_way = [position for position in new if position not in old]
        free = [position for position in old if position not in new]
        moves.update(zip(old + in_the_way, new + free, strict=True))
    return moves


def _users_positions(hooks: str) -> dict[str, list[str]]:
    by_event: dict[str, list[str]] = {}
    for hook in hooks_in(hooks):
        if not hook.is_ours:
            by_event.setdefault(hook.event, []).append(_position(hook))
    return by_event


def _position(hook: Hook) -> str:
    return f"{_snake_case(hook.event)}:{hook.group}:{hook.position}"


def _hash(hook: Hook) -> str:
    """Over the hook as Codex understands it, with the defaults filled in."""
    handler = {"async": False, "timeout": _DEFAULT_SECONDS} | hook.handler
    if hook.event == "SessionEnd" and handler["timeout"] not in range(_SESSION_END_SECONDS):
        handler["timeout"] = _SESSION_END_SECONDS
    identity = {"event_name": _snake_case(hook.event), "hooks": [handler]}
    if hook.matcher is not None and hook.event not in ("UserPromptSubmit", "Stop"):
        identity["matcher"] = hook.matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def _snake_case(event: str) -> str:
    return re.sub(r"\B(?=[A-Z])", "_", event).lower()
