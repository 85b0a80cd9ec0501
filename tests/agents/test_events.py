import json
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from memd.agents.events import reply, takes_context, translate
from memd.agents.guests import sender
from memd.agents.payloads import MAX_TEXT
from memd.api.conversations import AgentEventParams
from memd.daemon.schemas import schema_of
from tests.harness import put
from tests.odd_json import variants_of


def tool(name="PostToolUse", agent="claude-code", **fields):
    shell = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    return translate({"hook_event_name": name, "session_id": "s"} | shell | fields, agent)


def test_a_command_that_worked_keeps_both_streams():
    done = tool(tool_response={"stdout": "Exit code: 3", "stderr": "careful"})
    assert (done["kind"], done["command"]) == ("tool_succeeded", "make")
    assert done["text"] == "Exit code: 3\ncareful"


@pytest.mark.parametrize(
    ("name", "agent", "fields"),
    [
        ("PostToolUseFailure", "claude-code", {"error": "Exit code 2\nno rule"}),
        ("PostToolUse", "codex", {"tool_response": "Process exited with code 2\nOutput:\nno rule"}),
        ("AfterTool", "gemini", {"tool_response": {"llmContent": "Output: no rule\nExit Code: 2"}}),
        ("AfterTool", "gemini", {"tool_response": {"error": {"message": "no rule"}}}),
        ("PostToolUse", "copilot", {"tool_result": "no rule\n<shellId: 0 done with exit code 2>"}),
        ("PostToolUse", "opencode", {"tool_response": {"output": "no rule", "exit_code": 2}}),
        ("postToolUse", "cursor", {"tool_output": '{"exitCode": 2, "stderr": "no rule"}'}),
        ("postToolUseFailure", "cursor", {"error_message": "no rule"}),
    ],
)
def test_each_agents_way_of_reporting_a_failure(name, agent, fields):
    failed = tool(name, agent, **fields)
    assert (failed["kind"], failed["agent"]) == ("tool_failed", agent)
    assert "no rule" in failed["text"]


def test_an_interruption_is_marked():
    assert tool("PostToolUseFailure", error="stopped", is_interrupt=True)["interrupted"]


def lines(*entries):
    return "".join(f"{json.dumps(entry)}\n" for entry in entries)


@pytest.mark.parametrize(
    ("call", "kind"), [("a", "tool_failed"), ("b", "tool_succeeded"), ("c", "tool_started")]
)
def test_codexs_exit_status_is_read_from_its_transcript(root, call, kind):
    items = {"id": "a", "exit_code": 2}, {"id": "b", "exit_code": 0, "output": "a"}
    entries = ({"type": "event_msg", "payload": {"item": item}} for item in items)
    transcript = put(root / "rollout.jsonl", lines(*entries) + '{"half a line of a')
    fields = {"transcript_path": str(transcript), "tool_use_id": call, "tool_response": "no rule"}
    assert tool(agent="codex", **fields)["kind"] == kind


@pytest.mark.parametrize(("hook", "text"), [("agentStop", "Done."), ("postToolUse", "")])
def test_copilots_reply_is_read_from_a_transcript_that_has_caught_up(root, hook, text):
    message = {"type": "assistant.message", "data": {"content": "Done."}}
    entries = lines(message, {"type": "hook.start", "data": {"hookType": hook}})
    transcript = str(put(root / "events.jsonl", entries))
    assert tool("Stop", "copilot", transcript_path=transcript)["text"] == text


def test_copilots_start_may_follow_its_first_prompt_and_so_empties_no_list():
    assert tool("SessionStart", "copilot", source="new")["source"] == "resume"


def test_a_command_in_the_background_has_only_started():
    assert tool(tool_response={"stdout": "", "backgroundTaskId": "b1"})["kind"] == "tool_started"


def test_a_command_may_run_in_a_folder_of_its_own():
    arguments = {"command": "make", "dir_path": "api"}
    assert tool("AfterTool", "gemini", cwd="/shop", tool_input=arguments)["cwd"] == "/shop/api"


def test_a_read_names_its_file_and_carries_none_of_its_content():
    read = tool(tool_name="Read", tool_input={"file_path": "/a.py"}, tool_response="secret")
    assert (read["file"], read["files"]) == (None, ["/a.py"]) and "secret" not in json.dumps(read)


def test_a_patch_names_all_its_files_and_its_change():
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-old\n+new\n*** Delete File: b.py"
    edit = tool(agent="codex", tool_name="apply_patch", tool_input={"command": patch})
    assert (edit["file"], edit["files"], edit["command"]) == ("a.py", ["a.py", "b.py"], None)
    assert edit["change"] == "@@\n-old\n+new"


def test_a_replaced_word_comes_with_the_rest_of_its_line(root):
    file = put(root / "a.py", "import os\nPORT = 8443  # public\n")
    arguments = {"file_path": str(file), "old_string": "80", "new_string": "8443"}
    change = tool(tool_name="Edit", tool_input=arguments)["change"]
    assert change.splitlines()[1:] == ["-PORT = 80  # public", "+PORT = 8443  # public"]


def test_a_long_change_ends_with_a_whole_line():
    arguments = {"file_path": "/a.py", "content": "a whole line\n" * 10**4}
    change = tool(tool_name="Write", tool_input=arguments)["change"]
    assert len(change) <= MAX_TEXT and set(change.splitlines()) == {"+a whole line"}


def test_any_call_is_translated_before_it_runs_and_a_spawning_one_has_the_task():
    assert tool("PreToolUse").items() >= {"kind": "tool_started", "command": "make"}.items()
    spawn = tool("PreToolUse", tool_name="Agent", tool_input={"prompt": "find the leak"})
    assert (spawn["task"], spawn["subagent_type"]) == ("find the leak", "general-purpose")


def test_a_codex_subagent_is_known_by_the_name_of_its_task(root):
    arguments = {"task_name": "find_leak", "message": "gAAAAABencrypted"}
    spawn = tool("PreToolUse", "codex", tool_name="collaborationspawn_agent", tool_input=arguments)
    opening = {"payload": {"agent_path": "/root/find_leak", "forked_from_id": "s"}}
    transcript = str(put(root / "rollout.jsonl", lines(opening)))
    start = tool("SubagentStart", "codex", agent_id="a", transcript_path=transcript)
    assert spawn["task"] == "find leak" and spawn["subagent_type"] == start["subagent_type"]
    assert (start["subagent"], start["parent"]) == ("a", "s")


@pytest.mark.parametrize(("seconds", "parent"), [(600, "earlier"), (60, "later"), (300, "")])
def test_claude_codes_fork_goes_on_from_the_conversation_that_answered_then(root, seconds, parent):
    for name, age in ("earlier", 600), ("later", 60):
        moment = (datetime.now(UTC) - timedelta(seconds=age)).isoformat()
        put(root / f"{name}.jsonl", lines({"type": "assistant", "timestamp": moment}))
    fields = {"transcript_path": str(root / "fork.jsonl"), "seconds_since_last_response": seconds}
    assert tool("SessionStart", source="fork", **fields)["parent"] == parent


def test_vscode_is_told_from_the_agents_whose_hooks_it_shares(monkeypatch):
    monkeypatch.setenv("COPILOT_CLI", "1")  # also in an editor that was started from there
    payload = {
        "transcript_path": "/User/workspaceStorage/1/GitHub.copilot-chat/transcripts/s.jsonl"
    }
    assert sender(payload, "claude-code") == sender(payload, "vscode") == "vscode"
    assert sender({}, "vscode") == "copilot"


def test_a_huge_output_keeps_both_ends():
    text = tool("PostToolUseFailure", error="first" + "x" * 10**7 + "last")["text"]
    assert len(text) <= MAX_TEXT and text.startswith("first") and text.endswith("last")


def test_cursor_is_understood_and_answered_in_its_own_shape():
    payload = {
        "hook_event_name": "beforeSubmitPrompt",
        "conversation_id": "c",
        "workspace_roots": ["/shop"],
        "prompt": "hi",
    }
    assert translate(payload, sender(payload, "claude-code")) == {
        "kind": "prompt",
        "conversation": "c",
        "agent": "cursor",
        "cwd": "/shop",
        "text": "hi",
    }
    assert reply(payload, "cursor", "notes") == {"continue": True, "additional_context": "notes"}


def test_a_reply_is_passed_on_and_never_answered():
    stop = {"hook_event_name": "Stop", "last_assistant_message": "Done."}
    assert translate(stop, "claude-code").items() >= {"kind": "reply", "text": "Done."}.items()
    assert not takes_context(stop)


def test_other_events_are_ignored():
    assert translate({"hook_event_name": "Notification"}, "claude-code") is None


@pytest.mark.parametrize("agent", ["claude-code", "codex", "cursor", "gemini", "vscode"])
@pytest.mark.parametrize(
    "fields",
    [
        {"tool_input": {"command": "make", "workdir": "a"}, "tool_output": '{"exitCode": 2}'},
        {"tool_input": {"command": "make"}, "tool_response": {"stdout": "a", "error": {}}},
        {"tool_name": "Edit", "tool_input": {"path": "a", "edits": [{"new_string": "b"}]}},
        {"hook_event_name": "SubagentStart", "agent_id": "a", "transcript_path": "a"},
        {"hook_event_name": "SessionStart", "source": "fork", "seconds_since_last_response": 1},
    ],
)
def test_an_odd_field_does_not_cost_the_event(agent, fields):
    usual = {"hook_event_name": "PostToolUse", "session_id": "s", "cwd": "/a"} | fields
    for payload in filter(lambda odd: isinstance(odd, dict), variants_of(usual)):
        event = translate(payload | {"hook_event_name": usual["hook_event_name"]}, agent)
        assert msgspec.convert(event, schema_of(AgentEventParams)).agent == agent
