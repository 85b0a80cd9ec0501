import json

import pytest

from memd.agents.events import MAX_TEXT, reply, takes_context, translate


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


def test_an_edit_names_its_file_and_carries_none_of_its_content():
    edit = tool(tool_name="Write", tool_input={"file_path": "/a.py", "content": "secret"})
    patch = "*** Begin Patch\n*** Update File: b.py\n+secret"
    patched = tool(agent="codex", tool_name="apply_patch", tool_input={"command": patch})
    assert (edit["file"], patched["file"]) == ("/a.py", "b.py")
    assert "secret" not in json.dumps([edit, patched])
    assert tool(tool_name="Read", tool_input={"file_path": "/a.py"})["file"] is None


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
    assert translate(payload, "claude-code") == {
        "kind": "prompt",
        "conversation": "c",
        "agent": "cursor",
        "cwd": "/shop",
        "text": "hi",
    }
    assert reply(payload, "notes") == {"continue": True, "additional_context": "notes"}


def test_a_reply_is_passed_on_and_never_answered():
    stop = {"hook_event_name": "Stop", "last_assistant_message": "Done."}
    assert translate(stop, "claude-code").items() >= {"kind": "reply", "text": "Done."}.items()
    assert not takes_context(stop)


def test_other_events_are_ignored():
    assert translate({"hook_event_name": "Notification"}, "claude-code") is None
