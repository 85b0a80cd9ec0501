import os
import socket
import subprocess
import sys
import time

from memd.records.times import DAY
from tests.harness import put, repository, wait_until
from tests.sync.conftest import HANDS_OFF
from tests.sync.members import PRIVATE


def processes():
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = (line.split() for line in listing.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def workers(home):
    return {pid for pid, parent in processes().items() if parent == home.process.pid}


def test_a_save_reaches_the_teammate_by_itself_also_after_an_outage(team, daemon):
    ana, bo = daemon("ana", **HANDS_OFF), daemon("bo", **HANDS_OFF)
    put(ana.notes / "a.md", "walrus\n")
    wait_until(lambda: bo.files("walrus") == ["a.md"])

    away = team.remote.rename(team.root / "away")
    put(ana.notes / "b.md", "heron\n"), put(ana.notes / "mine.md", PRIVATE)
    state = ana.sync()
    assert (state["state"], state["unpushed"]) == ("error", 1) and state["last_success"]
    assert "Check the address" in state["error"] and ana.files("heron") == ["b.md"]
    assert ana.sync()["last_success"] == state["last_success"]
    assert [remote["ok"] for remote in ana.call("sync.check")["remotes"]] == [False]

    away.rename(team.remote)
    wait_until(lambda: bo.files("heron") and ana.store()["sync"]["state"] == "synced")
    assert team.git("rev-list", "--count", "main") == "2\n"


def test_status_counts_edits_and_not_what_sync_wrote(team, daemon):
    [pat] = team.start({"a.md": "walrus\n", "MEMORY.md": "# Index\n"}, size=1)
    ana = daemon("ana")
    assert ana.sync()["state"] == "synced" and ana.files("walrus") == ["a.md"]
    assert ana.settle().store()["sync"]["state"] == "synced"
    assert (ana.notes / "MEMORY.md").read_text() == "# Index\n", "only its maker lists a record"
    put(ana.notes / "a.md", "heron\n")
    state = ana.settle().store()["sync"]
    assert (state["state"], state["unpushed"]) == ("pending", 1)
    assert ana.sync()["unpushed"] == 0 and not pat.sync().held and pat.files()["a.md"] == "heron\n"


def test_entries_carry_the_author_and_time_of_the_last_edit(daemon):
    ana, bo = daemon("ana"), daemon("bo")
    ana.sync()
    long_ago = time.time() - 90.5 * DAY
    os.utime(put(ana.notes / "old.md", "old\n"), (long_ago, long_ago))
    put(ana.notes / "new.md", "new\n")
    ana.sync(), bo.sync()
    (bo.notes / "old.md").rename(bo.notes / "moved.md")
    bo.sync(), bo.stop(), bo.start()
    facts = [bo.client.get(f"notes:{name}") for name in ("moved", "new")]
    assert [(f["author"], f["age"]) for f in facts] == [("ana", "90 days ago"), ("ana", "today")]

    bo.sync()  # or the round that a daemon starts with may take the edit along
    assert bo.client.append("notes:moved", "more")["author"] is None
    bo.sync(), ana.sync()
    record = ana.client.get("notes:moved")
    assert (record["author"], record["age"]) == ("bo", "today")


def test_a_silent_remote_ends_at_the_deadline_with_all_that_it_started(team, daemon):
    hanging = put(team.root / "ssh", f"#!/bin/sh\necho $$ >>{team.root}/pids\nexec sleep 600\n")
    hanging.chmod(0o755)
    put(team.root / "ana/.config/git/config", f"[core]\nsshCommand = {hanging}\n")
    ana = daemon("ana", remote="forge:x.git", timeout_seconds=0.5)
    put(ana.notes / "a.md", "walrus\n")
    state = ana.sync()
    assert "did not answer" in state["error"] and state["unpushed"] == 1
    started = set(map(int, (team.root / "pids").read_text().split()))
    wait_until(lambda: started.isdisjoint(processes()))
    assert started and len(workers(ana)) <= 1


def test_a_worker_does_not_outlive_a_daemon_that_was_killed(daemon):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ana = daemon("ana", remote=f"git://127.0.0.1:{silent.getsockname()[1]}/x.git")
        with silent.accept()[0]:
            [worker] = workers(ana)
            ana.kill()
            wait_until(lambda: worker not in processes())


def test_git_without_a_remote_warns_and_a_config_edit_starts_sync(team, daemon):
    ana = daemon("ana", remote="")
    put(ana.notes / "a.md", "a\n")
    state = ana.sync()
    assert state["state"] == "local" and "no `remote`" in state["warnings"][0] and not workers(ana)
    ana.ok("store", "add", ana.notes, "--remote", team.remote)
    wait_until(lambda: ana.store()["sync"]["state"] == "synced")
    assert team.shared() == {"a.md"}


def test_a_remote_without_git_warns_and_share_takes_that_remote(team, daemon):
    ana = daemon("ana", backend="local")
    put(ana.notes / "a.md", "a\n")
    assert ana.sync()["state"] == "local" and 'not `backend = "git"`' in ana.ok("status")
    project = repository(ana.root / "shop", origin=team.new_remote("code.git"))
    ana.ok("share", "--yes", "--store", "notes", cwd=project)
    assert team.shared() == {"a.md"} and "warnings" not in ana.sync()


def test_a_password_in_the_address_draws_a_warning_and_reaches_no_log(daemon):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    ana = daemon("ana", remote=f"http://ana:hunter2@127.0.0.1:{port}/x.git")
    state = ana.sync()
    assert state["state"] == "error" and "holds a password" in state["warnings"][0]
    shown = f"{state} {ana.call('sync.check')} {ana.ok('logs')}"
    assert "hunter2" not in shown and shown.count("a remote's address holds a password") == 1


def test_under_the_strict_policy_no_agent_sees_a_change_before_its_review(team, daemon):
    team.start({"yes.md": "walrus\n", "no.md": "heron\n", "ok/a.md": "ibex\n", "hr/b.md": "b\n"})
    policy = {"level": "strict", "auto_approve": ["ok/"], "always_block": ["hr/"]}
    ana = daemon("ana", policy=policy)
    put(ana.notes / "own.md", "own\n")
    assert "2 incoming" in ana.sync()["warnings"][0] and "own.md" in team.shared()
    assert ana.files("walrus heron ibex") == ["ok/a.md"]
    ids = {item["file"]: item["id"] for item in ana.json("review")["items"]}
    ana.ok("review", "approve", ids["yes.md"]), ana.ok("review", "reject", ids["no.md"])
    assert "warnings" not in ana.sync() and ana.files("walrus heron") == ["yes.md"]
    assert "no.md" in team.shared() and not (ana.notes / "hr").exists()


def test_the_daemon_does_not_import_dulwich():
    check = "import sys, memd.daemon.lifecycle; sys.exit('dulwich' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_worker_does_not_take_the_daemons_memory_for_its_own():
    ballast = b"x" * 200 * 2**20
    check = "from memd.processes import peak_bytes; print(peak_bytes())"
    assert 0 < int(subprocess.check_output([sys.executable, "-c", check])) < len(ballast) / 2
