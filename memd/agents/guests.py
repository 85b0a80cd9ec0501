"""Some agents also run another agent's hooks. Each event must still get just one answer."""

import os

from memd.agents.events import is_cursors
from memd.agents.payloads import first
from memd.api import Json
from memd.environment import full_path


def sender(payload: Json, wired: str) -> str:
    """The agent that an event is from, given the one for which the hook was written."""
    from_vscode = "github.copilot-chat" in first(payload, "transcript_path").lower()
    if wired == "claude-code" and is_cursors(payload):
        return "cursor"
    if wired == "claude-code" and (from_vscode or payload.get("source") == "new"):
        return "vscode"
    if wired == "vscode" and os.environ.get("COPILOT_CLI") and not from_vscode:
        return "copilot"
    return wired


def hook_file(agent: str) -> str:
    """Of an agent that can be a guest. VS Code reads no hooks from Copilot CLI's settings."""
    files = {
        "copilot": f"{os.environ.get('COPILOT_HOME') or '~/.copilot'}/settings.json",
        "cursor": "~/.cursor/hooks.json",
        "vscode": "~/.copilot/hooks/memd.json",
    }
    return full_path(files[agent])


def has_hook(agent: str, event: str) -> bool:
    """By the words in the file: the parser for settings is too slow to import."""
    try:
        with open(hook_file(agent), "rb") as file:
            text = file.read()
    except OSError:
        return False
    return f" hook {agent}".encode() in text and f'"{event}"'.encode() in text
