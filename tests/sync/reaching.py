"""Trying a remote as a user whose git has no settings but those of the test."""

import os
import subprocess
from contextlib import nullcontext

import pytest

from memd.sync.git.failures import RemoteError
from memd.sync.git.remote import Remote
from memd.sync.git.settings import Settings
from memd.sync.git.transport import Transport
from tests.harness import put


def plain_home(root, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("GIT_", "EMAIL", "NETRC")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")
    (root / "tester").mkdir(exist_ok=True)
    return root / "tester"


def script(path, text):
    put(path, f"#!/bin/sh\n{text}\n").chmod(0o755)
    return path


def tip_at(url, project=None, timeout=60):
    return Remote(url, "main", Transport(Settings(project), timeout), nullcontext).tip()


def failure_at(url, **options):
    with pytest.raises(RemoteError) as caught:
        tip_at(url, **options)
    return caught.value


def outcome_of(team, url, **settings):
    """Of a newcomer's first round, with one record to send."""
    member = team.join(remote=url, **settings)
    member.put("a.md", "a\n")
    assert (member.sync().unpushed == ["a.md"]) == bool(member.outcome.error)
    return member.outcome


def error_of(team, url):
    return outcome_of(team, url).error


def is_running(pid):
    """One that has ended, and that no parent has collected, is not."""
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid).strip()], capture_output=True
    ).stdout
    return state.strip()[:1] not in (b"", b"Z")
