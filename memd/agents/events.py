"""Each agent's hook events, translated into the daemon's one `AgentEvent`, and replies back."""

import os

from memd.agents.payloads import as_list, as_object, clipped, first
from memd.agents.tool_calls import finished_call, started_call
from memd.api import Json

MAX_CONTEXT = 10_000  # Claude Code and Cursor put anything longer in a file
_MAX_ID = 200

_KINDS = {
    # Claude Code, Codex, Copilot CLI, VS Code, and memd's plugin for opencode
    "SessionStart": "start",
    "SubagentStart": "start",
    "PreCompact": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool_started",
    "PostToolUse": "tool_succeeded",
    "PostToolUseFailure": "tool_failed",
    "Stop": "reply",
    "SessionEnd": "end",
    # Gemini CLI
    "BeforeAgent": "prompt",
    "BeforeTool": "tool_started",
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
_BEFORE_COMPACTION = ("PreCompact", "PreCompress", "preCompact")


def translate(payload: Json, agent: str) -> Json | None:
    """The parameters of `agent.event`, or `None` for an event that is of no use."""
    name = name_of(payload)
    if name not in _KINDS:
        return None
    # In Copilot CLI and opencode, a subagent has a session of its own.
    conversation = first(payload, "parent_agent_id", "session_id", "conversation_id", "sessionId")
    event: Json = {
        "kind": _KINDS[name],
        "conversation": conversation[:_MAX_ID],
        "agent": agent,
        "cwd": _folder(payload),
    }
    if subagent := first(payload, "agent_id"):
        if event["kind"] in ("reply", "end"):  # the conversation goes on
            return None
        event["subagent"] = subagent[:_MAX_ID]
    match event["kind"]:
        case "start":
            event |= _start(payload, agent)
        case "prompt" if subagent and agent in ("copilot", "opencode"):  # they tell of no start
            event |= {"kind": "start", "task": clipped(_prompt(payload, agent))}
        case "prompt":
            event["text"] = _prompt(payload, agent)
        case "reply":
            event["text"] = _reply_text(payload, agent)
        case "tool_started" if task := _gemini_task(payload):
            event |= {"kind": "start", "subagent": os.urandom(8).hex(), "task": clipped(task)}
        case "tool_started":
            event |= started_call(payload, agent)
        case "tool_succeeded" | "tool_failed":
            event |= finished_call(payload, agent)
    return event | {"text": clipped(event.get("text", ""))}


def takes_context(payload: Json) -> bool:
    """Whether the agent shows a reply to its model. At `Stop`, one would make it carry on."""
    name = name_of(payload)
    if name == "BeforeTool":
        return bool(_gemini_task(payload))
    return _KINDS[name] not in ("reply", "end") and name not in _BEFORE_COMPACTION


def reply(payload: Json, agent: str, context: str) -> Json:
    name, context = name_of(payload), context[:MAX_CONTEXT]
    if is_cursors(payload):
        proceed = {"continue": True} if _KINDS[name] == "prompt" else {}
        return proceed | {"additional_context": context}
    if agent == "copilot":
        return {"additionalContext": context}
    output: Json = {"additionalContext": context}
    if task := _gemini_task(payload):
        arguments = as_object(payload["tool_input"])
        output = {"tool_input": arguments | {"prompt": f"{task}\n\n{context}"}}
    return {"hookSpecificOutput": {"hookEventName": name, **output}}


def name_of(payload: Json) -> str:
    return first(payload, "hook_event_name", "hookEventName")


def is_cursors(payload: Json) -> bool:
    return name_of(payload)[:1].islower()


def _start(payload: Json, agent: str) -> Json:
    name, source = name_of(payload), first(payload, "source")
    if name in _BEFORE_COMPACTION:
        return {"source": "compact"}
    if name == "SubagentStart":
        return _subagent_start(payload, agent)
    # Copilot CLI runs this hook beside the first prompt's. If it comes second, it must not empty
    # the list of what was given. A new or cleared conversation has a new id there anyway.
    if agent == "copilot":
        return {"source": "resume"}
    if source == "fork":
        from memd.agents.transcripts import forked_from

        return {"source": source, "parent": forked_from(payload, agent)[:_MAX_ID]}
    return {"source": source}


def _subagent_start(payload: Json, agent: str) -> Json:
    parent = task_name = ""
    if agent == "codex":
        from memd.agents.transcripts import codex_origin

        parent, task_name = codex_origin(first(payload, "transcript_path"))
    kind = task_name or first(payload, "agent_type")
    return {"subagent_type": kind[:_MAX_ID], "parent": parent[:_MAX_ID]}


def _gemini_task(payload: Json) -> str:
    """Gemini CLI has no event for a subagent's start, but lets a hook add to its task."""
    if name_of(payload) == "BeforeTool" and payload.get("tool_name") == "invoke_agent":
        return first(as_object(payload.get("tool_input")), "prompt")
    return ""


def _prompt(payload: Json, agent: str) -> str:
    prompt = first(payload, "prompt")
    # Gemini CLI puts before the first prompt what any hook gave at the start.
    if agent == "gemini" and prompt.startswith("<hook_context>"):
        return prompt.split("</hook_context>", 1)[-1].lstrip()
    return prompt


def _reply_text(payload: Json, agent: str) -> str:
    if agent == "copilot":
        from memd.agents.transcripts import last_copilot_reply

        return last_copilot_reply(first(payload, "transcript_path"))
    return first(payload, "last_assistant_message", "prompt_response", "text")


def _folder(payload: Json) -> str | None:
    roots = (root for root in as_list(payload.get("workspace_roots")) if isinstance(root, str))
    folder = first(payload, "cwd") or next(roots, None)
    arguments = as_object(payload.get("tool_input"))
    if folder and "command" in arguments and (own := first(arguments, "workdir", "dir_path")):
        return os.path.normpath(os.path.join(folder, own))
    return folder
