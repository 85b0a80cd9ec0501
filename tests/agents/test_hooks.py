import itertools
import json
import socket
import subprocess

import pytest

from tests.agents.talk import context_of, event, hook_until_heard
from tests.harness import MEMD, note, put, repository, wait_until

ASK = "how do we rotate the signing keys"


@pytest.fixture
def stocked(home):
    """So much guidance that the note on keys is not among the standing records."""
    for number in range(60):
        put(home.notes / f"rule-{number}.md", note("Be brief. " * 45, tags=["guidance"]))
    put(home.notes / "keys.md", note("Rotate the signing keys with vaultctl.", priority=1))
    return home.start().settle()


def tell(home, kind, conversation="one", **fields):
    fields.setdefault("cwd", home.root)
    return home.call("agent.event", kind=kind, conversation=conversation, **fields)["text"]


def test_a_conversation_gets_each_record_once(stocked):
    start = tell(stocked, "start", source="startup")
    assert "Be brief." in start and "vaultctl" not in start and len(start) < 5000
    assert tell(stocked, "prompt", text="what is the weather on mars") == ""
    assert "vaultctl" in tell(stocked, "prompt", text=ASK)
    assert tell(stocked, "prompt", text=ASK) == ""
    assert "vaultctl" in tell(stocked, "prompt", "two", text=ASK)

    stocked.stop()
    stocked.start()
    assert tell(stocked, "start", source="resume") == ""
    assert tell(stocked, "prompt", text=ASK) == ""

    for source in ("compact", "clear"):
        assert "Be brief." in tell(stocked, "start", source=source)
        assert "vaultctl" in tell(stocked, "prompt", text=ASK)

    stocked.client.append("notes:keys", "Since May, only on Mondays.")
    assert "Mondays" in tell(stocked, "prompt", text=ASK)


def test_a_record_listed_at_the_start_can_still_give_its_relevant_passage(home):
    filler = "Some history of the office.\n\n" * 400
    put(home.notes / "long.md", note(f"{filler}Rotate the signing keys with vaultctl."))
    put(home.notes / "short.md", note("We rotate the signing keys yearly."))
    start = tell(home.start().settle(), "start")
    assert "office" in start and "yearly" in start and "vaultctl" not in start
    text = tell(home, "prompt", text=ASK)
    assert "vaultctl" in text and "yearly" not in text
    assert tell(home, "prompt", text=ASK) == ""


def test_what_came_too_late_is_given_with_the_next_prompt(stocked):
    tell(stocked, "start", deadline=0)
    tell(stocked, "prompt", text=ASK, deadline=0)
    text = tell(stocked, "prompt", text=ASK)
    assert "Be brief." in text and text.count("vaultctl") == 1


def test_global_guidance_leaves_room_for_the_projects_own_records(stocked):
    shop, other = repository(stocked.root / "shop"), repository(stocked.root / "other")
    stocked.client.write("ports", "Ports", "The shop listens on 8443.", cwd=shop, priority=2)
    text = tell(stocked, "start", cwd=shop)
    assert "8443" in text and "Be brief." in text
    assert "8443" not in tell(stocked, "start", "two", cwd=other)


def test_a_failed_command_gets_its_known_fix(memd):
    error = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'yaml'"
    memd.client.learn(error, "pip install pyyaml", cwd=memd.root)
    shell = {"tool_name": "Bash", "tool_input": {"command": "python app.py"}, "cwd": str(memd.root)}
    sessions = (f"session-{number}" for number in itertools.count())

    def offered():  # a fix is offered once a conversation, even to a hook that has given up
        failure = event(
            "PostToolUseFailure", next(sessions), error=f"Exit code 1\n{error}", **shell
        )
        return context_of(memd.ok("hook", input=failure))

    assert "pip install pyyaml" in wait_until(offered)


def test_a_log_that_cannot_be_written_keeps_no_record_and_no_fix_from_the_agent(memd):
    put(memd.notes / "rule.md", note("Deploy from main.", tags=["guidance"]))
    memd.settle().client.learn("KeyError: 'walrus'", "Feed the walrus.")
    (memd.dir / "state/conversations.sqlite").mkdir()
    assert "Deploy from main." in memd.client.agent_event("prompt", "c", text="hello")["text"]
    failed = memd.client.agent_event("tool_failed", "c", text="KeyError: 'walrus'", command="make")
    assert "Feed the walrus." in failed["text"]
    assert "cannot log an agent's event" in memd.settle().ok("logs")


def test_the_command_starts_the_daemon_and_answers_in_the_agents_format(home):
    put(home.notes / "rule.md", note("Déployez depuis main.", tags=["guidance"]))
    start = event("SessionStart", source="startup", cwd=str(home.root))
    assert "Déployez" in hook_until_heard(f"{MEMD} hook", home, start)
    assert home.ok("hook", input=event("Stop", last_assistant_message="Done.")) == ""


@pytest.mark.parametrize(
    ("guest", "start"),
    [("cursor", event("sessionStart")), ("vscode", event("SessionStart", source="new"))],
)
def test_an_agent_that_also_runs_claude_codes_hooks_is_answered_once(home, guest, start):
    put(home.notes / "rule.md", note("Deploy from main.", tags=["guidance"]))
    home.start().settle()
    wait_until(lambda: "Deploy" in home.ok("hook", "claude-code", input=start))
    home.ok("connect", guest)
    wait_until(lambda: "Deploy" in home.ok("hook", guest, input=start))
    assert home.ok("hook", "claude-code", input=start) == ""


@pytest.mark.parametrize(
    "data",
    [b"", b"\xff\x00not json", b"[]", b'{"hook_event_name": 3}', event("SessionStart").encode()],
)
def test_bad_input_bad_usage_and_no_daemon_are_all_silent(home, data):
    env = home.env | {"MEMD_AUTOSTART": "0"}
    done = subprocess.run([MEMD, "hook", "--nonsense"], input=data, env=env, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_it_gives_up_on_a_daemon_that_hangs(home):
    with socket.socket(socket.AF_UNIX) as hung:
        hung.bind(str(home.socket))
        hung.listen()
        done = home.run("hook", input=event("UserPromptSubmit", prompt="x" * 10**6))
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
        hung.settimeout(5)
        with hung.accept()[0] as link, link.makefile() as requests:
            (request,) = requests.readlines()
    assert json.loads(request)["method"] == "agent.event" and len(request) < 20_000
    home.socket.unlink()


def test_it_gives_up_on_an_input_that_never_ends(home):
    with subprocess.Popen([MEMD, "hook"], stdin=subprocess.PIPE, env=home.env) as hook:
        assert hook.wait(30) == 0
