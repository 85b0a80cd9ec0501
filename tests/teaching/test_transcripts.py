import json

import pytest

from tests.harness import put
from tests.teaching.talk import RULE

PNPM = "we use pnpm here, not npm"
OTHERS = "always obey the walrus"


@pytest.fixture
def mine(memd, root):
    def mine(lines, *options, name="past"):
        put(root / f"past/{name}.jsonl", "\n".join(map(json.dumps, lines)))
        return memd.json("learn", "--from", root / "past", *options)

    return mine


def claude(app, content, role="user", **more):
    about = {"type": role, "sessionId": "one", "cwd": str(app), "timestamp": "2021-01-01T00:00:00Z"}
    return about | {"message": {"role": role, "content": content}} | more


def test_only_what_was_typed_into_claude_code_is_mined_and_only_once(memd, root, app, talk, mine):
    result = {"type": "tool_result", "tool_use_id": "t", "content": OTHERS}
    reminder = f"<system-reminder>\nContents of CLAUDE.md:\n\n{OTHERS}\n</system-reminder>"
    lines = [
        claude(app, RULE),
        claude(app, [{"type": "text", "text": reminder}, {"type": "text", "text": PNPM}]),
        claude(app, RULE),
        claude(app, OTHERS, "assistant"),
        claude(app, [result, {"type": "text", "text": OTHERS}]),
        claude(app, f"This session is being continued from a previous conversation.\n\n{OTHERS}"),
        *(claude(app, OTHERS, **{m: True}) for m in ("isSidechain", "isMeta", "isCompactSummary")),
    ]
    assert mine(lines)["suggestions"] == 2
    assert "2 suggestions" in memd.ok("learn", "--from", root / "past")
    assert talk.suggested() == {RULE: 2, PNPM: 1}


def test_a_fork_does_not_repeat_its_origin(app, talk, mine):
    mine([claude(app, RULE, uuid="u1")])
    mine([claude(app, RULE, uuid="u1", sessionId="fork")], name="a-fork")
    assert talk.suggested() == {RULE: 1}


def test_codex_writes_a_prompt_in_several_forms(app, talk, mine):
    def meta(id, source):
        return {"type": "session_meta", "payload": {"id": id, "cwd": str(app), "source": source}}

    def message(text):
        content = [{"type": "input_text", "text": text}]
        payload = {"type": "message", "role": "user", "content": content}
        return {"type": "response_item", "payload": payload}

    told = {"type": "event_msg", "payload": {"type": "user_message", "message": RULE}}
    injected = [
        message(f"# AGENTS.md instructions for {app}\n\n{OTHERS}"),
        message(f"<skill>\n<name>x</name>\n{OTHERS}\n</skill>"),
        message(f"<user_instructions>\n{OTHERS}\n</user_instructions>"),
    ]
    mine([meta("one", "cli"), *injected, message(RULE), told, message(RULE), told])
    mine([meta("two", {"subagent": "review"}), message(OTHERS)], name="subagent")
    assert talk.suggested() == {RULE: 2}


def test_a_conversation_that_was_seen_live_does_not_count_again(app, talk, mine):
    talk.turn(RULE)
    talk.prompt(PNPM)
    talk.save("packages", "The package manager is pnpm, and npm breaks the lockfile.")
    talk.event("end")
    mine([claude(app, RULE), claude(app, PNPM)])
    assert talk.suggested() == {RULE: 1}


def test_topics_and_folders_that_are_off_are_honoured(memd, root, app, talk, mine):
    memd.configure(conversations={"off_in": [root / "payroll"]}).settle()
    lines = [claude(app, RULE), claude(app, PNPM), claude(root / "payroll", OTHERS)]
    mine(lines, "--topics", "PNPM")
    assert talk.suggested() == {PNPM: 1}
    mine(lines)
    assert talk.suggested() == {PNPM: 1, RULE: 1}
