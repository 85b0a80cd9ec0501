"""What a tool call was, whichever agent made it: its command, its files and how it ended."""

import re

from memd.agents.payloads import as_list, as_object, clipped, first
from memd.api import Json

_MAX_NAME = 200
_MAX_COMMAND = 4_000
_MAX_FILES = 50
_FILE_KEYS = ("file_path", "notebook_path", "filePath", "path")
_EDITING_WORDS = ("edit", "write", "replace", "patch", "create")
_SPAWNING_TOOLS = ("Agent", "Task", "spawn_agent")  # Codex puts a namespace before its name
_DEFAULT_SUBAGENT = {"claude-code": "general-purpose", "codex": "default"}
# These agents report a command that failed as a tool that worked, with the status in its text.
_STATUS_IN_TEXT = {
    "codex": r"\A(?:.*\n){0,4}?(?:Process exited with code|Exit code:) (-?\d+)$",
    "copilot": r"^<.* with exit code (-?\d+)>\s*\Z",
    "gemini": r"^Exit Code: (-?\d+)$(?=(?:\n.*){0,4}\Z)",
    "vscode": r"^Command exited with code (-?\d+)\s*\Z",
}


def started_call(payload: Json, agent: str) -> Json:
    call = _Call(payload)
    if not call.tool.endswith(_SPAWNING_TOOLS):
        return call.fields()
    # The type pairs a call with its subagent's start. In Codex, the task's name does so exactly.
    stated = first(call.arguments, "task_name", "subagent_type", "agent_type")
    kind = stated or _DEFAULT_SUBAGENT.get(agent, "")
    task = clipped(_task(call.arguments))
    return call.fields() | {"subagent_type": kind[:_MAX_NAME], "task": task}


def finished_call(payload: Json, agent: str) -> Json:
    call = _Call(payload)
    result = (
        as_object(payload.get("tool_output"))
        or payload.get("tool_result")
        or payload.get("tool_response")
    )
    details = result if isinstance(result, dict) else {}
    error = first(payload, "error", "error_message") or first(
        as_object(details.get("error")), "message"
    )
    interrupted = (
        payload.get("is_interrupt") is True
        or details.get("interrupted") is True
        or payload.get("failure_type") == "permission_denied"
    )
    fields = call.fields() | {"file": None, "text": error, "interrupted": interrupted}
    if call.edits and call.files:
        fields["file"] = call.files[0]
    if error:
        return fields | {"kind": "tool_failed"}
    if call.command:
        output = clipped(result if isinstance(result, str) else _streams(details))
        status = _exit_status(payload, details, output, agent)
        fields["text"] = output
        if status:
            fields["kind"] = "tool_failed"
        elif status is None and _is_unfinished(payload, call, details, agent):
            fields["kind"] = "tool_started"
    elif fields["file"]:
        from memd.agents.changes import change_of

        fields["change"] = change_of(call.arguments, details, call.patch, first(payload, "cwd"))
    return fields


class _Call:
    def __init__(self, payload: Json) -> None:
        self.tool = first(payload, "tool_name")[:_MAX_NAME]
        self.arguments = as_object(payload.get("tool_input"))
        self.command = first(self.arguments, "command")
        # Some agents ignore a hook's matcher, so any tool may come by.
        self.edits = any(word in self.tool.lower() for word in _EDITING_WORDS)
        self.patch = ""
        files = _named_files(self.arguments)
        text = first(payload, "tool_input") or first(
            self.arguments, "input", "patchText", "command"
        )
        if self.edits and "*** Begin Patch" in text:
            self.patch, self.command = text, ""
            files = re.findall(r"^\*\*\* (?:\w+ File|Move to): (.*\S)", text, re.MULTILINE)
        elif self.edits and self.command:  # one tool for several jobs, and `command` picks one
            self.edits, self.command = self.command != "view", ""
        self.files = [file[:_MAX_COMMAND] for file in dict.fromkeys(files)][:_MAX_FILES]

    def fields(self) -> Json:
        command = clipped(self.command, _MAX_COMMAND)
        return {"tool": self.tool, "command": command or None, "files": self.files or None}


def _named_files(arguments: Json) -> list[str]:
    """VS Code's editors and Gemini's `read_many_files` take lists."""
    named = [arguments]
    for key in ("replacements", "files", "include"):
        named += as_list(arguments.get(key))
    files = (
        each if isinstance(each, str) else first(as_object(each), *_FILE_KEYS) for each in named
    )
    return [file for file in files if file]


def _task(arguments: Json) -> str:
    task = first(arguments, "prompt", "message")
    if " " in task:
        return task
    # Codex asks its model to encrypt the message. The task's name stays legible.
    return first(arguments, "task_name").replace("_", " ") or task


def _streams(details: Json) -> str:
    keys = ("stdout", "stderr", "output", "llmContent", "text_result_for_llm")
    return "\n".join(filter(None, (first(details, key) for key in keys)))


def _exit_status(payload: Json, details: Json, output: str, agent: str) -> int | None:
    status = details.get("exitCode", details.get("exit_code"))
    if isinstance(status, int):
        return status
    if agent == "codex":
        from memd.agents.transcripts import codex_exit_status

        status = codex_exit_status(first(payload, "transcript_path"), first(payload, "tool_use_id"))
        if status is not None:
            return status
    if agent not in _STATUS_IN_TEXT:
        return None
    stated = re.search(_STATUS_IN_TEXT[agent], output, re.MULTILINE)
    return int(stated[1]) if stated else None


def _is_unfinished(payload: Json, call: _Call, details: Json, agent: str) -> bool:
    """For a command without a status. To most agents, that means that it passed."""
    if agent in ("copilot", "opencode"):
        return True
    if agent == "codex":
        return bool(first(payload, "transcript_path"))
    return (
        "backgroundTaskId" in details
        or first(details, "returnDisplay").startswith("Command moved to background")
        or any(call.arguments.get(key) is True for key in ("is_background", "isBackground"))
        or call.arguments.get("mode") == "async"
    )
