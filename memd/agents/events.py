"""Each agent's hook events, translated into the daemon's one `AgentEvent`, and replies back."""

import json
import re
from typing import Any

from memd.api import Json

# Under the home, for the agents that `guest_of` tells apart.
HOOK_FILES = {"cursor": ".cursor/hooks.json", "vscode": ".copilot/hooks/memd.json"}
MAX_TEXT = 16_000
MAX_CONTEXT = 10_000  # Claude Code and Cursor put anything longer in a file
_MAX_COMMAND = 4_000

_KINDS = {
    # Claude Code, Codex and VS Code
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PostToolUse": "tool_succeeded",
    "PostToolUseFailure": "tool_failed",
    "Stop": "reply",
    "SessionEnd": "end",
    # Gemini CLI
    "BeforeAgent": "prompt",
    "AfterTool": "tool_succeeded",
    "AfterAgent": "reply",
    "PreCompress": "start",
    # Cursor
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "postToolUse": "tool_succeeded",
    "postToolUseFailure": "tool_failed",
    "afterAgentResponse": "reply",
    "preCompact": "start",
    "sessionEnd": "end",
}
_BEFORE_COMPACTION = ("PreCompress", "preCompact")
# These agents report a command that failed as a tool that worked, with the status in its text.
_STATUS_IN_TEXT = {
    "codex": r"\A(?:.*\n){0,4}?(?:Process exited with code|Exit code:) (-?\d+)$",
    "gemini": r"^Exit Code: (-?\d+)$(?=(?:\n.*){0,4}\Z)",
}


def translate(payload: Json, agent: str) -> Json | None:
    """The parameters of `agent.event`, or `None` for an event that is of no use."""
    name = _name(payload)
    if name not in _KINDS:
        return None
    agent = guest_of(payload, agent) or agent
    event: Json = {
        "kind": _KINDS[name],
        "conversation": _first(payload, "session_id", "conversation_id", "sessionId")[:200],
        "agent": agent,
        "cwd": _folder(payload),
    }
    match event["kind"]:
        case "start":
            event["source"] = "compact" if name in _BEFORE_COMPACTION else _first(payload, "source")
        case "prompt":
            event["text"] = _first(payload, "prompt")
        case "reply":
            event["text"] = _first(payload, "last_assistant_message", "prompt_response", "text")
        case "tool_succeeded" | "tool_failed":
            event |= _tool_use(payload, agent)
    return event | {"text": clipped(event.get("text", ""), MAX_TEXT)}


def guest_of(payload: Json, agent: str) -> str | None:
    """The other agent that this event is from: Cursor and VS Code also run Claude Code's hooks."""
    if agent != "claude-code":
        return None
    if _is_cursors(_name(payload)):
        return "cursor"
    return "vscode" if payload.get("source") == "new" else None


def takes_context(payload: Json) -> bool:
    """Whether the agent shows a reply to its model. At `Stop`, one would make it carry on."""
    name = _name(payload)
    return _KINDS[name] not in ("reply", "end") and name not in _BEFORE_COMPACTION


def reply(payload: Json, context: str) -> Json:
    name, context = _name(payload), context[:MAX_CONTEXT]
    if _is_cursors(name):
        proceed = {"continue": True} if _KINDS[name] == "prompt" else {}
        return proceed | {"additional_context": context}
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}


def clipped(text: str, most: int) -> str:
    """Keeps both ends: a compiler's first error is at one, a traceback's cause at the other."""
    if len(text) <= most:
        return text
    half = most // 2 - 2
    return f"{text[:half]}\n…\n{text[-half:]}"


def _tool_use(payload: Json, agent: str) -> Json:
    arguments = _mapping(payload.get("tool_input"))
    result = _mapping(payload.get("tool_output")) or payload.get("tool_response")
    details = result if isinstance(result, dict) else {}
    tool, command = _first(payload, "tool_name"), _first(arguments, "command")
    file = _first(arguments, "file_path", "notebook_path", "filePath", "path")
    if tool == "apply_patch":  # Codex's editor, whose `command` is the patch
        patched = re.search(r"^\*\*\* \w+ File: (.+)", command, re.MULTILINE)
        command, file = "", patched[1] if patched else ""
    if not command and not re.search("edit|write|replace|patch|create", tool, re.IGNORECASE):
        file = ""  # it was only read; some agents ignore a hook's matcher
    error = _first(payload, "error", "error_message") or _first(
        _mapping(details.get("error")), "message"
    )
    streams = (_first(details, key) for key in ("stdout", "stderr", "output", "llmContent"))
    output = result if isinstance(result, str) else "\n".join(filter(None, streams))
    use: Json = {
        "tool": tool[:200],
        "command": clipped(command, _MAX_COMMAND) or None,
        "file": file[:_MAX_COMMAND] or None,
        "text": error or (output if command else ""),
        "interrupted": payload.get("is_interrupt") is True
        or details.get("interrupted") is True
        or payload.get("failure_type") == "permission_denied",
    }
    if error or (command and _exit_status(details, output, agent)):
        use["kind"] = "tool_failed"
    return use


def _exit_status(details: Json, output: str, agent: str) -> int:
    status = details.get("exitCode", details.get("exit_code"))
    if isinstance(status, int):
        return status
    if agent not in _STATUS_IN_TEXT:
        return 0
    stated = re.search(_STATUS_IN_TEXT[agent], clipped(output, MAX_TEXT), re.MULTILINE)
    return int(stated[1]) if stated else 0


def _name(payload: Json) -> str:
    return _first(payload, "hook_event_name", "hookEventName")


def _is_cursors(name: str) -> bool:
    return name[0].islower()


def _folder(payload: Json) -> str | None:
    roots = payload.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else None
    return _first(payload, "cwd") or root


def _first(mapping: Json, *keys: str) -> str:
    return next((value for key in keys if isinstance(value := mapping.get(key), str) and value), "")


def _mapping(value: Any) -> Json:
    """An object, which Cursor sends as JSON inside a string."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except ValueError:
            return {}
    return value if isinstance(value, dict) else {}
