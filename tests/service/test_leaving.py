"""Follows "Take memd off a machine" as the docs have it."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from memd.agents.known_agents import AGENTS
from tests.harness import MEMD, git, note, put, repository
from tests.service.managers import StandIn

DOCS = Path(__file__).parents[2] / "docs/machine.md"
SETTINGS = '{"model": "mine"}\n'


def documented_commands():
    section = DOCS.read_text().partition("## Take memd off a machine")[2]
    lines = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1].splitlines()
    commands = (shlex.split(line, comments=True) for line in lines)
    return [words[1:] for words in commands if words[0] == "memd"]


def starts(home):
    return (home.dir / "state/daemon.log").read_text().count('"event": "started"')


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")
@pytest.mark.parametrize("as_service", [False, True])
def test_memd_goes_and_the_records_stay(root, home, as_service):
    systemctl = StandIn(home, "systemctl", "*is-active*) echo active; echo active;;")
    if as_service:
        home.ok("service", "install")
    home.start()
    systemctl.answer(f"*disable*) kill {home.process.pid};;")
    settings = put(home.root / ".claude/settings.json", SETTINGS)
    home.ok("connect", *AGENTS)
    git(root, "init", "-q", "--bare", "team.git")
    home.ok("share", "--store", "notes", "--remote", root / "team.git", "--branch", "memd", "--yes")
    home.ok("remember", "Tea at four.", "--store", "brain")
    home.ok("remember", "Deploy from main.", cwd=repository(home.root / "shop"))
    put(home.notes / "last.md", note("The last words."))
    records = {file: file.read_bytes() for file in home.root.rglob("*.md") if is_kept(home, file)}
    assert len(records) == 3

    shown = "".join(home.ok(*command) for command in documented_commands())

    assert home.process.wait(30) == 0
    assert starts(home) == 1 and not home.socket.exists()
    assert "The last words." in git(root / "team.git", "show", "memd:last.md")
    for file in records:
        assert str(file.parent.relative_to(home.root)) in shown
    for folder in ("state", "cache"):
        shutil.rmtree(home.dir / folder)
    (home.dir / "config.toml").unlink()
    assert {file: file.read_bytes() for file in records} == records
    assert settings.read_text() == SETTINGS
    left = [file for file in home.root.rglob("*") if file.is_file() and file.suffix != ".log"]
    assert [file for file in left if MEMD.encode() in file.read_bytes()] == []


def is_kept(home, file):
    return any(map(file.is_relative_to, (home.notes, home.dir / "brain", home.dir / "projects")))
