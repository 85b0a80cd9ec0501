"""What a course of events teaches, live or from a transcript."""

import json
import os
import re
import sys

import pytest

from memd.fixes.learning import Event, Learner, statement_in
from memd.fixes.transcripts import Transcript
from tests.harness import put
from tests.odd_json import variants_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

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
    "retry",
    [
        "pytest",
        "pytest 2>&1 | tail -20",
        "pytest |& tee out.log | head -50",
        "pytest || true",
        'pytest; echo "exit $?"',
        "pytest >/tmp/out 2>&1; tail /tmp/out",
    ],
)
def test_a_command_is_the_same_whatever_follows_it(retry):
    masked = Event("passed", "pytest 2>&1 | tail -5", ERROR)
    [solution] = solutions(masked, INSTALL, masked, Event("passed", retry, "3 passed"))
    assert solution == "`pytest` passed after these steps:\n\n1. Ran `pip install pyyaml`"


def edit(file, change, *others):
    return Event("edited", file, change, other_files=others)


def test_a_solution_says_what_changed_in_the_end():
    attempt = edit("app.py", "@@ -1,2 +1,2 @@\n try:\n-    import yaml\n+    import yml")
    [solution] = solutions(
        FAILED, attempt, edit("app.py", "-    import yml\n+    import json"), PASSED
    )
    assert solution.endswith(
        "Edited `app.py`\n   ```diff\n   -import yaml\n   +import json\n   ```"
    )


def test_a_long_change_is_cut_and_stays_in_its_fence():
    change = "\n".join(["+```", "+## Solution", *(f"+{n} {'word ' * 99}" for n in range(500))])
    [solution] = solutions(FAILED, edit("a.md", change), edit("b.md", change), PASSED)
    assert len(solution) < 900
    lines = [line.strip() for line in solution.splitlines()]
    assert [line for line in lines if line.startswith(("```", "#"))] == ["```diff", "```"] * 2


@pytest.mark.parametrize(
    "step",
    [
        edit("deploy/.env.local", "+SHOP=hunter2"),
        edit("app.py", "+SHOP=hunter2", ".env"),
        edit("config/secrets.yml", "+shop: hunter2"),
        edit("/root/.aws/config", "+shop = hunter2"),
        edit("app.py", '-password = "hunter2"\n+password = "hunter2Xq9"'),
        edit("app.py", "+URL = 'postgres://me:hunter2@db/shop'"),
        edit("pod.yml", " - name: DB_PASSWORD\n+  value: hunter2Xq9"),
        edit("app.py", "+MIIEvQIBADANBgkqhunter2G9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"),
        edit("A.java", '+source.setPassword("hunter2");'),
        edit("a.sql", "+CREATE USER a WITH PASSWORD 'hunter2';"),
        edit("a.py", '+requests.get(url, auth=("me", "hunter2"))'),
        edit("a.js", '+headers: {Authorization: "Bearer hunter2"}'),
        edit("Dockerfile", "+ENV API_TOKEN hunter2"),
        edit("a.sh", "+connect ${DB_PASSWORD:-hunter2}"),
        edit("a.yml", "+password: |\n+  hunter2"),
        Event("passed", "npm config set //example.com/:_authToken hunter2"),
        Event("passed", "kubectl create secret generic a --from-literal=b=hunter2"),
        Event("passed", "echo hunter2 | docker login --password-stdin"),
        Event("passed", "echo SHOP=hunter2 >> .env"),
        Event("passed", "cat >.env <<EOF\nSHOP=hunter2\nEOF"),
        Event("passed", "sed -i s/old/hunter2/ prod.env"),
    ],
)
def test_no_secret_gets_into_a_solution(step):
    [solution] = solutions(FAILED, step, PASSED)
    assert "\n1. " in solution
    assert "hunter2" not in solution


@pytest.mark.parametrize(
    "events",
    [
        [FAILED, PASSED],
        [FAILED, FAILED, Event("passed", "sleep 5"), PASSED],
        [FAILED, INSTALL, Event("passed", "pytest other")],
        [FAILED, INSTALL, PASSED._replace(cwd="/elsewhere")],
        [FAILED, INSTALL, Event("passed", "pytest | tail", ERROR)],
        [FAILED, INSTALL, Event("passed", "pytest | tail -1", "1 failed in 0.2s")],
        [FAILED, INSTALL, Event("passed", "pytest | head -2", "session starts\nplugins: none")],
        [FAILED, INSTALL, Event("passed", "pytest >/dev/null 2>&1; echo $?", "1")],
        [FAILED, INSTALL, Event("passed", "cat app.py; pytest | tail", ERROR)],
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
    put(root / "past/2031/rollout-1.jsonl.zst", zstd.compress(codex))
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


def mined_from(root, lines):
    path = put(root / "past.jsonl", "\n".join(map(json.dumps, lines)))
    return solutions(*Transcript(path).events())


def test_claude_codes_edits_are_read_and_a_command_in_the_background_is_no_pass(root):
    def use(tool, output="", details=None, **given):
        call = {"type": "tool_use", "id": "t", "name": tool, "input": given}
        result = {"type": "tool_result", "tool_use_id": "t", "content": output}
        return [
            {"message": {"content": [call]}},
            {"message": {"content": [result]}, "toolUseResult": details},
        ]

    patch = {"structuredPatch": [{"lines": [" flask", "+pyyaml"]}]}
    [solution] = mined_from(
        root,
        [
            *use("Bash", ERROR, command="pytest 2>&1 | tail"),
            *use("Edit", file_path="a.py", old_string="x\nimport yml", new_string="x\nimport yaml"),
            *use("Bash", "", {"backgroundTaskId": "b1"}, command="pytest"),
            *use("Write", "", patch, file_path="requirements.txt", content="flask\npyyaml"),
            *use("Bash", "3 passed", command="pytest | tail -3"),
        ],
    )
    assert re.findall("^ +([-+].*)", solution, re.M) == ["-import yml", "+import yaml", "+pyyaml"]


def test_codex_is_followed_through_calls_that_are_javascript(root):
    def done(**item):
        call = {"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": "text(…)"}
        output = {"type": "custom_tool_call_output", "call_id": "c", "output": "Script completed"}
        completed = {"type": "item_completed", "item": {"id": "exec-1", **item}}
        return [{"payload": payload} for payload in (call, completed, output)]

    def ran(status, output, cwd="file:///my%20shop"):
        facts = {"exit_code": status, "aggregated_output": output, "cwd": cwd}
        return done(type="CommandExecution", command=["/bin/bash", "-lc", "pytest"], **facts)

    changes = {"/my shop/a.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-yaml\n+json\n"}}
    [solution] = mined_from(
        root,
        [
            {"type": "session_meta", "payload": {"id": "s", "cwd": "/my shop"}},
            *ran(1, ERROR),
            *ran(None, ""),
            *done(type="FileChange", status="failed", changes={"/my shop/b.py": {}}),
            *done(type="FileChange", status="completed", changes=changes),
            *ran(0, ""),
        ],
    )
    assert solution.endswith("\n1. Edited `a.py`\n   ```diff\n   -yaml\n   +json\n   ```")


def test_a_compressed_transcript_is_read_across_frames_and_up_to_a_cut(root):
    lines = [json.dumps(line).encode() + b"\n" for line in codex_lines()]
    plain = put(root / "a.jsonl", b"".join(lines))
    frames = b"".join(map(zstd.compress, lines)) + zstd.compress(lines[0])[:20]
    packed = put(root / "a.jsonl.zst", frames)
    for file in (plain, packed):
        os.utime(file, (1, 1))
    assert list(Transcript(packed).events()) == list(Transcript(plain).events()) != []


def test_a_missing_or_damaged_transcript_is_named(memd, root):
    assert "no file or folder" in memd.run("learn", "--from", root / "none").stderr
    put(root / "past/a.jsonl.zst", b"not compressed")
    [problem] = memd.json("learn", "--from", root / "past")["problems"]
    assert "a.jsonl.zst: The file is damaged" in problem


@pytest.mark.parametrize(
    ("typed", "read"),
    [("Ship 🚀 𠮷", "Ship 🚀 𠮷"), (r'Write "\ud83d"', r'Write "\ud83d"'), ("Cut \ud83d", "Cut")],
)
def test_only_half_a_character_is_dropped_from_a_transcript(root, typed, read):
    line = {"type": "user", "message": {"content": typed}}
    transcript = Transcript(put(root / "a.jsonl", json.dumps(line)))
    assert list(transcript.events()) == []
    assert [prompt.text for prompt in transcript.prompts] == [read]


def test_an_odd_line_spoils_nothing_after_it(root):
    use, result, *_ = claude_lines()
    call, output, *_ = codex_lines()
    wrapped = json.dumps({"metadata": {"exit_code": 1}, "output": ERROR})
    output["payload"]["output"] = wrapped
    ran = {"type": "CommandExecution", "id": "e", "command": ["make"], "exit_code": 1, "cwd": "/a"}
    changes = {"a.py": {"type": "add", "content": "x"}}
    changed = {"type": "FileChange", "id": "f", "status": "completed", "changes": changes}
    done = [{"payload": {"type": "item_completed", "item": item}} for item in (ran, changed)]
    typed = {"type": "user", "timestamp": "2031-05-01", "cwd": "/a", "message": {"content": "Hi"}}
    lines = []
    for course in ([use, result], [call, output], done, [typed]):
        lines += [line for odd in variants_of(course) if isinstance(odd, list) for line in odd]
    path = put(root / "a.jsonl", "\n".join(map(json.dumps, [*lines, *claude_lines()])))
    events = list(Transcript(path).events())
    assert all(f"{event.subject}{event.text}{event.cwd}".encode() for event in events)
    assert solutions(*events)[-1].endswith("pip install pyyaml`")
