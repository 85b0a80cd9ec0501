import json
import os
import sys

import pytest

from memd.agents.known_agents import AGENTS
from tests.harness import git, note, put
from tests.service.managers import StandIn


@pytest.fixture
def user(home):
    home.env["PATH"] = os.defpath  # without the agents that this machine's user has installed
    return home


def checkup(home):
    done = home.run("doctor", "--json")
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    assert all(check["remedy"] for check in report["checks"] if check["status"] != "ok")
    return {check["name"]: check for check in report["checks"]}


def failures(checks):
    return {name for name, check in checks.items() if check["status"] == "failure"}


def test_a_sound_set_up_passes(user):
    git(user.root, "init", "-q", "--bare", "memory.git")
    sync = {"backend": "git", "remote": user.root / "memory.git"}
    user.configure(stores={"notes": {"path": user.notes, "sync": sync}}).ok("connect", "cursor")
    put(user.dir / "state/heard/1/cursor", "")
    checks = checkup(user)
    passed = {name for name, check in checks.items() if check["status"] == "ok"}
    assert not failures(checks)
    assert passed >= {"config", "socket", "watches", "model", "agent cursor", "remote of notes"}
    assert "memd service install" in user.ok("doctor")


def test_each_fault_is_named_with_a_remedy(user):
    sync = {"backend": "git", "remote": user.root / "missing.git"}
    stores = {"notes": {"path": user.notes, "sync": sync}, "gone": {"path": user.root / "gone"}}
    (user.root / "no-model").mkdir()
    user.configure(stores=stores, search={"model": user.root / "no-model"})
    put(user.notes / "odd.md", note(priority="very"))
    user.ok("connect", "cursor")
    (user.root / ".cursor/hooks.json").unlink()
    put(user.root / ".gemini/settings.json", "{")
    put(user.root / ".claude.json", '{"mcpServers": {"memd": {"command": "/moved/memd"}}}')
    user.start().settle()
    checks = checkup(user)
    assert failures(checks) == {
        "model",
        "store gone",
        "remote of notes",
        "agent cursor",
        "agent gemini",
        "agent claude-code",
    }
    assert "/moved/memd" in checks["agent claude-code"]["detail"]
    assert "odd.md" in checks["store notes"]["detail"]


@pytest.mark.parametrize("name", AGENTS)
def test_hooks_that_were_never_heard_from_are_a_warning_with_the_agents_advice(user, name):
    for profile in (".config/Code/User", "Library/Application Support/Code/User"):
        (user.root / profile).mkdir(parents=True)
    [connected] = user.json("connect", name)["agents"]
    checks = checkup(user)
    check = checks[f"agent {name}"]
    assert not failures(checks) and check["status"] == "warning"
    if name == "codex":
        assert "not trusted yet" in check["detail"] and check["remedy"] in connected["advice"]
    else:
        assert "never been heard from" in check["detail"]
        assert check["remedy"].startswith(connected["advice"] or "Restart")
        put(user.dir / "state/heard/1" / name, "")
        assert checkup(user)[f"agent {name}"]["status"] == "ok"


def test_older_wiring_is_a_warning_until_the_next_connect(user):
    older = put(user.root / "older/memd", "")
    older.chmod(0o755)
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"{older} hook"}]}]}
    put(user.root / ".claude/settings.json", json.dumps({"hooks": hooks}))
    put(user.root / ".claude.json", json.dumps({"mcpServers": {"memd": {"command": str(older)}}}))
    put(user.dir / "state/heard/1/claude-code", "")
    check = checkup(user)["agent claude-code"]
    assert check["status"] == "warning" and f"It runs {older}" in check["detail"]
    assert check["remedy"] == "Run `memd connect claude-code`."
    user.ok("connect")
    assert checkup(user)["agent claude-code"]["status"] == "ok"


def test_it_helps_when_the_daemon_cannot_start(user):
    put(user.dir / "config.toml", "[search]\nembedings = false\n")
    checks = checkup(user)
    assert failures(checks) == {"config", "socket"}
    assert "did you mean `embeddings`" in checks["config"]["detail"]
    assert "service" in checks


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")
def test_a_service_that_has_failed_is_reported(user):
    StandIn(user, "systemctl", "*is-active*) echo failed; echo active;;")
    user.ok("service", "install")
    assert "journalctl" in checkup(user.start())["service"]["remedy"]
