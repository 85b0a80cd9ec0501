"""The shell recipes of docs/team.md, run as they are written."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness import MEMD, git, put, repository
from tests.sync.servers import PASSWORD, USER, http_server

PAGE = (Path(__file__).parents[2] / "docs/team.md").read_text()


def follow(heading, home, cwd, replacing, **variables):
    section = PAGE.partition(f"## {heading}\n")[2]
    script = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
    for old, new in replacing.items():
        assert old in script
        script = script.replace(old, new)
    path = f"{Path(MEMD).parent}:{home.env['PATH']}"
    environment = home.env | {"PATH": path} | variables
    return subprocess.run(
        ["sh", "-c", script], cwd=cwd, env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("may_push", [True, False])
def test_a_job_joins_from_a_shallow_clone_reads_writes_and_ends(team, home, may_push):
    code = repository(team.root / "code", origin=team.remote)
    put(code / "app.py", "print()\n")
    git(code, "add", "-A"), git(code, "commit", "-qm", "Start"), git(code, "push", "origin", "main")
    pat = team.join(branch="memd")
    pat.put("steps.md", "The release checklist: feed the walrus.\n"), pat.sync()
    if not may_push:
        put(team.remote / "hooks/pre-receive", "#!/bin/sh\necho read only\nexit 1\n").chmod(0o755)
    git(home.root, "clone", "-q", "--depth=1", f"file://{team.remote}", "job")
    job = home.root / "job"
    with http_server(team.root) as host:
        git(job, "remote", "set-url", "origin", f"http://{host}/{team.remote.name}")
        login = {"username=ci": f"username={USER}"}
        done = follow("CI and containers", home, job, login, TOKEN=PASSWORD, BUILD="7")
    assert "walrus" in done.stdout and done.stdout.endswith("Stopped.\n")
    assert PASSWORD not in done.stdout + done.stderr + (home.dir / "config.toml").read_text()
    if may_push:
        assert (
            team.git("log", "-1", "--format=%an %s", "memd")
            == "CI memd: add build-7.md [skip ci]\n"
        )
    else:
        assert "did not go out (build-7.md)" in done.stderr and "read only" in done.stderr


def test_a_leaked_secret_is_purged_and_nobody_sends_it_back(team, daemon):
    ana, bo = daemon("ana", branch="memd"), daemon("bo", branch="memd")
    put(ana.notes / "a.md", "The door opens to quokka.\n"), put(ana.notes / "b.md", "heron\n")
    ana.sync(), bo.sync()
    put(ana.notes / "a.md", "Ask for the word.\n"), ana.sync()
    address = {"git@example.com:acme/shop.git": str(team.remote)}
    assert follow("A leaked secret", ana, ana.root, address).returncode == 0

    assert ana.sync()["state"] == "synced"
    assert bo.sync()["state"] == "held" and not bo.files("quokka")
    bo.ok("sync", "--accept-deletions")
    bo.stop()
    for copy in (bo.dir / "cache", *bo.dir.glob("state/sync/*/repo.git")):
        shutil.rmtree(copy)
    assert bo.start().sync()["state"] == "synced"
    assert "quokka" not in team.git("log", "-p", "memd")
    assert [file.read_text() for file in sorted(bo.notes.glob("*.md"))] == [
        "Ask for the word.\n",
        "heron\n",
    ]
