"""What a course of events teaches, live or from a transcript."""

import json

import pytest
import zstandard

from memd.fixes.learning import Event, Learner, statement_in
from tests.harness import put

ERROR = "Exit code 1\nModuleNotFoundError: No module named 'yaml'"
FAILED, PASSED = Event("failed", "pytest", ERROR), Event("passed", "pytest")
INSTALL = Event("passed", "pip install pyyaml")


def solutions(*events):
    learner = Learner()
    return [lesson.solution for event in events for lesson in learner.see(event)]


def test_the_steps_between_a_failure_and_a_pass_are_the_solution():
    looks = [Event("passed", command) for command in ("ls", "git diff | head", "cat a.py")]
    [solution] = solutions(FAILED, *looks, INSTALL, Event("edited", "setup.py"), PASSED)
    assert solution.splitlines()[2:] == ["1. Ran `pip install pyyaml`", "2. Edited `setup.py`"]


def test_a_step_may_share_a_line_with_the_command():
    [solution] = solutions(FAILED, Event("passed", "pip install pyyaml && pytest 2>&1 | tail"))
    assert "1. Ran `pip install pyyaml`" in solution


@pytest.mark.parametrize(
    "events",
    [
        [FAILED, PASSED],
        [FAILED, FAILED, Event("passed", "sleep 5"), PASSED],
        [FAILED, INSTALL, Event("passed", "pytest other")],
        [FAILED, INSTALL, PASSED._replace(cwd="/elsewhere")],
        [FAILED, INSTALL, Event("passed", "pytest | tail", ERROR)],
        [FAILED._replace(text="Exit code 1"), INSTALL, PASSED],
        [FAILED, *(Event("edited", f"{n}.py") for n in range(30)), PASSED],
    ],
)
def test_these_teach_nothing(events):
    assert solutions(*events) == []


@pytest.mark.parametrize(
    ("sentence", "counts"),
    [
        ("Fixed by pinning urllib3 below 2.", True),
        ("I resolved the import error by installing PyYAML.", True),
        ("The fix was to set PORT.", True),
        ("This can be fixed by installing PyYAML.", False),
        ("It was not fixed by the reinstall.", False),
        ("Is it fixed by the reinstall?", False),
    ],
)
def test_a_statement_counts_but_a_guess_does_not(sentence, counts):
    assert statement_in(f"All done. {sentence}") == (sentence if counts else None)


def claude_lines():
    def line(role, block):
        return {"type": role, "sessionId": "s1", "message": {"role": role, "content": [block]}}

    calls = [
        ("pytest", ERROR, True),
        ("rm -rf /", "The user doesn't want to proceed with this tool use.", True),
        ("API_TOKEN=hunter2 pip install pyyaml", "", False),
        ("pytest", "1 passed", False),
    ]
    for id, (command, output, failed) in enumerate(calls):
        given = {"command": command}
        yield line("assistant", {"type": "tool_use", "id": id, "name": "Bash", "input": given})
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        yield line("user", result)


def codex_lines():
    calls = [("make", 2, "a.c:1:2: fatal error: zlib.h: No such file"), ("apt install zlib", 0, "")]
    for id, (command, status, output) in enumerate([*calls, ("make", 0, "")]):
        arguments = json.dumps({"command": ["bash", "-lc", command]})
        call = {"type": "function_call", "call_id": id, "name": "shell", "arguments": arguments}
        text = f"Process exited with code {status}\nOutput:\n{output}"
        for payload in (call, {"type": "function_call_output", "call_id": id, "output": text}):
            yield {"type": "response_item", "payload": payload}


@pytest.fixture
def transcripts(root):
    unknown = ['{"type": "summary"}', "[1]", '{"message": 7}', '{"cut off']
    lines = [*unknown, *map(json.dumps, claude_lines())]
    put(root / "past/one.jsonl", "\ufeff" + "\r\n".join(lines))
    codex = "\n".join(map(json.dumps, codex_lines())).encode()
    put(root / "past/2031/rollout-1.jsonl.zst", zstandard.compress(codex))
    return root / "past"


def test_transcripts_are_mined_once(memd, transcripts):
    first = memd.json("learn", "--from", transcripts, "--topics", "ZLIB,ssl")
    assert (first["transcripts"], len(first["learned"]), first["skipped_lines"]) == (2, 1, 3)
    second = memd.json("learn", "--from", transcripts)
    assert (len(second["learned"]), second["known"]) == (1, 1)
    [match] = memd.client.fix(ERROR)["matches"]
    assert match["solution"].endswith("1. Ran `API_TOKEN=[redacted] pip install pyyaml`")
    assert (match["occurrences"], match["reviewed"]) == (1, False)

    memd.ok("review", "reject", "--all")
    assert memd.json("learn", "--from", transcripts)["learned"] == []
    assert memd.client.fix(ERROR)["matches"] == []


def test_a_missing_or_damaged_transcript_is_named(memd, root):
    assert "no file or folder" in memd.run("learn", "--from", root / "none").stderr
    put(root / "past/a.jsonl.zst", b"not compressed")
    [problem] = memd.json("learn", "--from", root / "past")["problems"]
    assert "a.jsonl.zst: The file is damaged" in problem
