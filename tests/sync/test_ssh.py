"""One ssh connection serves many calls, and never the wrong ones."""

import math
import os
import re
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from memd.sync.git.failures import READING_GOES_ON
from tests.harness import git, put, repository, wait_until
from tests.sync.reaching import error_of, failure_at, is_running, plain_home, script, tip_at
from tests.sync.servers import new_key, ssh_agent, sshd


@pytest.fixture
def home(root, monkeypatch):
    return plain_home(root, monkeypatch)


@pytest.fixture
def connections(home):
    with sshd(home / "ssh") as connections:
        put(home / ".gitconfig", "[core]\nsshCommand = ssh -F ~/ssh/config -i ~/ssh/key\n")
        yield connections


@pytest.fixture
def url(team, connections):
    return f"forge:{team.remote}"


def configure(home, lines):
    put(home / "ssh/config", (home / "ssh/config").read_text() + lines)


def master_under(folder):
    [path] = (folder / "memd/state/ssh").iterdir()
    said = subprocess.run(
        ["ssh", "-F/dev/null", "-S", path, "-O", "check", "x"], capture_output=True
    )
    return int(re.search(rb"pid=(\d+)", said.stderr)[1])


def test_polls_and_pushes_share_one_connection_in_a_private_folder(team, home, url, connections):
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(tip_at, [url] * 3)) == [None] * 3
    assert error_of(team, url) is None and tip_at(url) == team.tip().encode()
    assert len(connections) == 1
    assert stat.S_IMODE((home / "memd/state/ssh").stat().st_mode) == 0o700


def test_the_shared_connection_speaks_the_protocol_that_lists_one_branch(home, url):
    noting = 'command="echo $GIT_PROTOCOL >~/protocol; eval $SSH_ORIGINAL_COMMAND"'
    put(home / "ssh/key.pub", f"{noting} {(home / 'ssh/key.pub').read_text()}")
    tip_at(url)
    assert (home / "ssh/protocol").read_text() == "version=2\n"


def test_each_key_has_a_connection_of_its_own(team, home, url, connections):
    team.start({"b.md": "b\n"}, size=1)
    only_reading = script(
        home / "only-reading",
        'case "$SSH_ORIGINAL_COMMAND" in git-upload*) eval "exec $SSH_ORIGINAL_COMMAND"; esac\n'
        "echo 'ERROR: This key is marked as read only.' >&2; exit 1",
    )
    keys = (
        home / "ssh/key.pub"
    ).read_text() + f'command="{only_reading}" {new_key(home / "reader")}'
    put(home / "ssh/key.pub", keys)
    tip_at(url)
    git(home, "config", "--global", "core.sshCommand", "ssh -F ~/ssh/config -i ~/reader")
    error = error_of(team, url)
    assert "marked as read only" in error and READING_GOES_ON in error
    assert "b.md" in team.members[-1].files() and len(connections) == 2
    project = repository(home / "project")
    git(project, "config", "core.sshCommand", "ssh -F ~/ssh/config")
    assert "ssh-add" in str(failure_at(url, project=str(project)))


@pytest.mark.parametrize("line", ["ControlMaster no", "ControlPath none", "ControlPath {}/own"])
def test_the_users_own_choice_stands(home, url, connections, line):
    configure(home, line.format(home))
    tip_at(url), tip_at(url)
    assert len(connections) == 2 and not (home / "memd/state/ssh").exists()


def test_the_users_own_shared_connection_serves(home, url, connections):
    configure(home, f"ControlMaster auto\nControlPath {home}/own\nControlPersist 60\n")
    tip_at(url), tip_at(url)
    assert len(connections) == 1 and (home / "own").is_socket()


@pytest.mark.parametrize(("name", "options"), [("tunnel", ""), ("plink", "-batch ")])
def test_another_program_gets_none_of_opensshs_options(team, home, monkeypatch, name, options):
    body = f'case "$*" in "{options}forge git-"*) ;; *) exit 1; esac\nshift $(($# - 1)); eval "$1"'
    monkeypatch.setenv("GIT_SSH", str(script(home / name, body)))
    assert error_of(team, f"forge:{team.remote}") is None and team.shared() == {"a.md"}


@pytest.mark.parametrize("name", ["x" * 90, "a b%h", "${HOME}"])
def test_an_awkward_state_folder_is_no_obstacle(root, url, connections, monkeypatch, name):
    monkeypatch.setenv("MEMD_HOME", str(root / name))
    monkeypatch.setattr("tempfile.tempdir", str(root))
    tip_at(url), tip_at(url)
    assert len(connections) == 1


def test_a_folder_that_others_may_enter_gets_no_socket(root, home, url, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(root))
    (folder := home / "memd/state/ssh").mkdir(parents=True)
    folder.chmod(0o777)
    tip_at(url)
    assert not list(folder.iterdir())


def test_a_killed_connection_is_replaced(home, url, connections):
    tip_at(url)
    os.kill(master := master_under(home), signal.SIGKILL)
    wait_until(lambda: not is_running(master))
    tip_at(url), tip_at(url)
    assert len(connections) == 2


def test_a_connection_that_went_silent_as_in_a_sleep_fails_no_call(home, url, connections):
    configure(home, "ServerAliveInterval 1\nServerAliveCountMax 1\n")
    tip_at(url)
    os.killpg(connections[0].pid, signal.SIGSTOP)
    try:
        assert tip_at(url) is None and len(connections) == 2
    finally:
        os.killpg(connections[0].pid, signal.SIGKILL)


def test_after_a_failure_the_next_call_logs_in_afresh(url, connections):
    assert "Check the address" in str(failure_at(f"{url}/none"))
    tip_at(url)
    assert len(connections) == 2


@pytest.mark.parametrize(("consent", "words"), [("exit 1", "refused"), ("sleep 600", "did not")])
def test_an_agent_that_does_not_sign_makes_memd_wait(home, url, monkeypatch, consent, words):
    monkeypatch.setenv("GIT_SSH_COMMAND", "ssh -F ~/ssh/config")
    monkeypatch.setenv("SSH_AUTH_SOCK", str(home / "agent"))
    with ssh_agent(home / "agent", home / "ssh/key", script(home / "consent", consent)):
        failure = failure_at(url, timeout=4)
    assert f"agent or key {words}" in str(failure) and failure.pause_seconds == math.inf


def test_the_connection_ends_soon_after_a_killed_daemon(
    home, url, connections, daemon, monkeypatch
):
    monkeypatch.setenv("GIT_SSH_COMMAND", f"ssh -F {home}/ssh/config -i {home}/ssh/key")
    ana = daemon("ana", remote=url)
    ana.sync(), ana.sync()
    master = master_under(ana.root)
    assert len(connections) == 1
    ana.kill()
    wait_until(lambda: not is_running(master))
