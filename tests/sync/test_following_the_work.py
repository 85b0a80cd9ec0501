"""Real daemons on the default pace: fetching for those at work, and the last edits at a stop."""

import socket
import threading

import pytest

from tests.harness import git, put, wait_until
from tests.sync.conftest import ON_REQUEST
from tests.sync.members import TOKEN
from tests.sync.servers import http_server, open_gate

DEFAULTS = dict.fromkeys(ON_REQUEST)


def synced(home):
    wait_until(lambda: home.store()["sync"]["state"] == "synced")
    return home


@pytest.mark.parametrize(
    ("method", "params"),
    [("agent.event", {"kind": "start", "conversation": "c"}), ("search", {"query": "anything"})],
)
def test_work_fetches_what_an_idle_machine_would_get_minutes_later(team, daemon, method, params):
    [pat] = team.start({"a.md": "a\n"}, size=1)
    ana = synced(daemon("ana", **DEFAULTS))
    pat.put("b.md", "walrus\n"), pat.sync()
    ana.call(method, cwd=ana.root, **params)
    wait_until((ana.notes / "b.md").exists)


def test_an_edit_goes_out_by_itself_and_skips_ci_unless_the_message_is_the_users(team, daemon):
    ana = synced(daemon("ana", **DEFAULTS))
    ana.ok("remember", "walrus", "--store", "notes")
    synced(ana)
    bo = daemon("bo", commit_message="notes: {summary}")
    put(bo.notes / "b.md", "b\n"), bo.sync()
    subjects = team.git("log", "--format=%s").splitlines()
    assert subjects == ["notes: add b.md", "memd: add walrus.md [skip ci]"]


@pytest.mark.parametrize("how", ["command", "signal"])
def test_a_stop_sends_the_last_edits(team, daemon, how):
    ana = daemon("ana")
    put(ana.notes / "MEMORY.md", "# Index\n"), ana.sync(), ana.settle()
    put(ana.notes / "a.md", "walrus\n")
    if how == "command":
        assert ana.json("stop") == {"stopped": True}
    ana.stop()
    assert "a.md" in team.shared() and "(a.md)" in team.git("show", "main:MEMORY.md")


def test_a_stop_says_what_could_not_go_and_the_next_start_sends_it(team, daemon):
    ana = daemon("ana")
    ana.sync()
    put(ana.notes / "a.md", "walrus\n"), put(ana.notes / "leak.md", TOKEN)
    away = team.remote.rename(team.root / "away")
    said = ana.run("stop").stderr
    assert "did not go out (a.md)" in said and "no git repository" in said
    assert "leak.md is held back" in said and TOKEN not in said
    ana.process.wait(), away.rename(team.remote)
    assert "a.md" in (ana.root / "serve.log").read_text()
    ana.start().sync()
    assert team.shared() == {"a.md"}


def test_a_stop_does_not_wait_long_for_a_silent_host(daemon):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"git://127.0.0.1:{silent.getsockname()[1]}/x.git"
        ana = daemon("ana", remote=address, timeout_seconds=3600)
        put(ana.notes / "a.md", "walrus\n")
        [unsent] = ana.json("stop")["unsent"]
    assert unsent["files"] == ["a.md"] and "took over" in unsent["sync"]["error"]


def test_silent_remotes_do_not_keep_a_healthy_store_waiting(team, home):
    def store(name, remote):
        (home.root / name).mkdir(exist_ok=True)
        sync = {"backend": "git", "remote": remote, "timeout_seconds": 3600}
        return {"path": home.root / name, "sync": sync}

    team.start({"a.md": "walrus\n"}, size=1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = f"git://127.0.0.1:{silent.getsockname()[1]}"
        stores = {f"s{i}": store(f"s{i}", f"{host}/{i}.git") for i in range(9)}
        home.configure(stores=stores | {"notes": store("notes", team.remote)}).start()
        assert synced(home).files("walrus") == ["a.md"]


def test_status_and_doctor_count_what_waits_each_with_its_command(team, daemon):
    [pat], ana = team.start({"a.md": "owner: nobody\n"}, size=1), daemon("ana")
    ana.sync()
    pat.put("a.md", "owner: pat\n"), pat.sync()
    put(ana.notes / "a.md", "owner: ana\n"), put(ana.notes / "leak.md", TOKEN), ana.sync()
    ana.call("policy.set", level="strict")
    ana.call("write", store="notes", name="b", description="d", body="heron")
    status = ana.json("status")
    assert (status["conflicts"], status["review"], status["held"]) == (1, 1, 1)
    for said in (ana.ok("status"), ana.run("doctor").stdout):
        assert all(f"1 {kind}" in said for kind in ("open conflict", "waiting review", "held file"))
        assert all(f"`memd {command}`" in said for command in ("conflicts", "review", "sync"))


def test_a_refused_deletion_is_held_and_can_be_allowed(team, daemon):
    team.start({"a.md": "a\n", "b.md": "b\n"}, size=1)
    hook = "#!/bin/sh\nread old new ref\ngit cat-file -e $new:a.md\n"
    put(team.remote / "hooks/pre-receive", hook).chmod(0o755)
    ana = daemon("ana")
    ana.sync(), ana.ok("forget", "notes:a")
    assert [held["file"] for held in ana.sync()["held"]] == ["a.md"]
    (team.remote / "hooks/pre-receive").unlink()
    ana.ok("sync", "--allow", "notes:a")
    assert team.shared() == {"b.md"}


def test_a_stop_before_the_first_round_has_ended_names_the_records(daemon):
    ana = daemon("ana", remote="")
    put(ana.notes / "a.md", "walrus\n"), ana.settle(), ana.stop()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        sync = {"backend": "git", "remote": f"git://127.0.0.1:{silent.getsockname()[1]}/x.git"}
        ana.configure(stores={"notes": {"path": ana.notes, "sync": sync}}).start()
        assert [store["files"] for store in ana.json("stop")["unsent"]] == [["a.md"]]


def test_a_new_remote_does_not_inherit_the_pause_of_the_old_one(team, daemon):
    asked, moved = threading.Event(), threading.Event()

    def busy(request):
        asked.set(), moved.wait(30)
        return 429, {"Retry-After": "3600"}, ""

    team.start({"a.md": "walrus\n"}, size=1)
    with http_server(team.root, busy) as host:
        ana = daemon("ana", remote=f"http://{host}/x.git")
        asked.wait(30)
        ana.ok("store", "add", ana.notes, "--remote", team.remote), moved.set()
        assert synced(ana).files("walrus") == ["a.md"]


def test_a_push_that_hangs_does_not_stop_reading(team, daemon):
    done = threading.Event()

    def hanging(request):
        if "receive-pack" in request.path:
            done.wait(60)
        return open_gate(request)

    [pat] = team.start({"a.md": "a\n"}, size=1)
    with http_server(team.root, hanging) as host:
        ana = daemon("ana", remote=f"http://{host}/{team.remote.name}", timeout_seconds=3)
        ana.sync()
        put(ana.notes / "b.md", "b\n"), pat.put("c.md", "walrus\n"), pat.sync()
        state = ana.sync()
        assert "did not answer" in state["error"] and state["unpushed"] == 1
        assert ana.files("walrus") == ["c.md"]
        done.set()
        assert ana.sync()["state"] == "synced" and "b.md" in team.shared()


@pytest.mark.parametrize(
    "line",
    ["The read-only login for the graphs is ACME-hunter!Two$x here", "read-only: ACME-hunter"],
)
def test_a_line_that_a_scanner_quotes_is_neither_its_reason_nor_repeated(team, daemon, line):
    hook = "#!/bin/sh\nread old new ref\n! git grep -n ACME $new\n"
    put(team.remote / "hooks/pre-receive", hook).chmod(0o755)
    ana = daemon("ana")
    put(ana.notes / "a.md", f"{line}\n")
    put(ana.notes / "b.md", "heron\n")
    said = ana.run("sync").stderr
    assert team.shared() == {"b.md"} and "a.md is held back" in said
    assert "hunter" not in said + ana.ok("logs")


def test_a_round_under_way_sends_nothing_to_a_remote_that_was_left(team, daemon):
    asked, moved = threading.Event(), threading.Event()

    def slow(request):
        asked.set(), moved.wait(30)

    old = team.new_remote("old.git")
    with http_server(team.root, slow) as host:
        ana = daemon("ana", remote=f"http://{host}/old.git")
        asked.wait(30)
        ana.ok("store", "add", ana.notes, "--remote", team.remote)
        put(ana.notes / "a.md", "walrus\n"), moved.set(), ana.sync()
    assert team.shared() == {"a.md"} and git(old, "branch") == ""
