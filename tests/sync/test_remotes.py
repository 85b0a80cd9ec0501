import os

import pytest
from msgspec.structs import replace

from memd.errors import InvalidInput, Refused
from memd.sync import addresses
from memd.sync.git.remote import Remote
from memd.sync.git.settings import Settings
from tests.harness import git, put, repository
from tests.sync.members import numbered
from tests.sync.reaching import error_of, plain_home
from tests.sync.servers import LOGIN, PASSWORD, USER, git_daemon, http_server, ssh_agent, sshd


@pytest.fixture
def home(root, monkeypatch):
    return plain_home(root, monkeypatch)


@pytest.fixture
def host(team, home):
    with http_server(team.root) as host:
        yield host


@pytest.fixture
def ssh(team, home):
    with sshd(home / "ssh"):
        yield home / "ssh"


def work_together(team, url):
    """Seeds the remote, joins it, and loses a race for it."""
    ana, bo = team.join(remote=url), team.join(remote=url)
    for file, text in numbered(20).items():
        ana.put(file, text * 20)
    for member in (ana, bo):
        member.sync()
        assert member.outcome.error is None
    (
        ana.put("n1.md", "first\n" + ana.files()["n1.md"]),
        bo.put("n1.md", bo.files()["n1.md"] + "last\n"),
    )
    push = Remote.push
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Remote, "push", lambda *given: (patch.undo(), ana.sync(), push(*given)))
        bo.sync()
    ana.sync()
    assert ana.files() == bo.files() and ana.files()["n1.md"].split()[::61] == ["first", "last"]
    assert team.git("rev-list", "--count", "main") == "3\n"
    team.git("fsck", "--strict")


def test_a_path_needs_no_git_program(team, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "/nowhere")
        assert error_of(team, f"file://{team.remote}") is None
    assert team.shared() == {"a.md"}


def test_a_path_may_leave_out_its_suffix(team):
    ana = team.join(team.remote.with_suffix(""))
    ana.put("a.md", "a\n"), ana.sync()
    assert team.shared() == {"a.md"}


def test_a_branch_under_anothers_name_is_explained(team):
    team.start({"a.md": "a\n"}, size=1)
    bo = team.join(branch="main/notes")
    bo.put("b.md", "b\n"), bo.sync()
    assert "another branch" in bo.outcome.error


def test_the_git_protocol(team, home):
    with git_daemon(team.root) as url:
        work_together(team, f"{url}/remote.git")
        assert "Check the address" in error_of(team, f"{url}/none.git")


def test_http_with_a_credential_helper_that_is_only_ever_asked(team, home, host):
    script = f'#!/bin/sh\necho "$1" >>~/calls\necho username={USER}\necho "password={PASSWORD}"\n'
    put(home / "helper", script).chmod(0o755)
    put(home / ".gitconfig", f'[credential "http://{host}"]\nhelper = !false\nhelper = ~/helper\n')
    work_together(team, f"http://{host}/remote.git")
    assert (home / "calls").read_text() == "get\n"


@pytest.mark.parametrize("place", ["netrc", "store", "url"])
def test_http_with_a_stored_password(team, home, host, place):
    if place == "netrc":
        put(home / ".netrc", f'machine 127.0.0.1 login {USER} password "{PASSWORD}"\n')
    elif place == "store":
        put(home / ".gitconfig", "[credential]\nhelper = store\n")
        put(home / ".git-credentials", f"http://other:pw@example.com\nhttp://{LOGIN}@{host}\n")
    url = f"http://{LOGIN}@{host}" if place == "url" else f"http://{host}"
    assert error_of(team, f"{url}/remote.git") is None and team.shared() == {"a.md"}
    assert "no git repository" in error_of(team, f"{url}/none.git")


def test_a_wrong_password_is_explained_and_never_shown(team, host):
    error = error_of(team, f"http://{USER}:hunter2@{host}/remote.git")
    assert "credential helper" in error and "hunter2" not in error
    assert b"hunter2" not in (team.members[0].state / "ledger").read_bytes()


@pytest.mark.parametrize("over", ["http", "path"])
def test_a_hooks_refusal_is_an_error_and_pulling_goes_on(team, host, over):
    team.start({"b.md": "b\n"}, size=1)
    put(team.remote / "hooks/pre-receive", "#!/bin/sh\necho 'Frozen today'\nexit 1\n").chmod(0o755)
    error = error_of(team, f"http://{LOGIN}@{host}/remote.git" if over == "http" else team.remote)
    assert "refused" in error and "Frozen today" in error
    assert team.shared() == {"b.md"} and "b.md" in team.members[-1].files()


def test_ssh_with_an_agent_and_a_rewritten_address(team, home, ssh, monkeypatch):
    monkeypatch.setenv("GIT_SSH_COMMAND", "ssh -F ~/ssh/config")
    put(home / ".gitconfig", f'[url "forge:{team.root}/"]\ninsteadOf = work:\n')
    assert "ssh-add" in error_of(team, "work:remote.git")
    monkeypatch.setenv("SSH_AUTH_SOCK", str(home / "agent"))
    with ssh_agent(home / "agent", ssh / "key"):
        work_together(team, "work:remote.git")


def test_ssh_with_a_key_from_the_settings_and_a_host_that_is_not_known(team, home, ssh):
    put(home / ".gitconfig", "[core]\nsshCommand = ssh -F ~/ssh/config -i ~/ssh/key\n")
    (ssh / "known").rename(ssh / "later")
    assert "accept the host's key" in error_of(team, f"ssh://forge{team.remote}")
    (ssh / "later").rename(ssh / "known")
    assert error_of(team, f"ssh://forge{team.remote}") is None


def test_a_lock_in_the_remote_is_reported_and_left(team):
    lock = put(team.remote / "refs/heads/main.lock", "")
    assert str(lock) in error_of(team, team.remote) and lock.exists()


def test_a_branch_that_someone_has_checked_out_is_not_moved(team):
    assert "checked out" in error_of(team, repository(team.root / "work"))


def test_the_projects_settings_apply_with_its_conditional_includes(team, home):
    project = repository(home / "work/shop", origin="https://example.com/shop.git")
    git(project, "config", "remote.origin.pushurl", "git@example.com:shop.git")
    put(home / "work.inc", "[user]\nname = At <Work>\n")
    includes = '[includeIf "gitdir:~/work/"]\npath = work.inc\n'
    put(home / ".gitconfig", f"[user]\nname = Home\nemail = a@example.com\n{includes}")
    settings = Settings(str(project))
    assert settings.identity() == "At Work <a@example.com>"
    assert Settings(None).identity() == "Home <a@example.com>"
    assert settings.url("https://example.com/shop.git", push=True) == "git@example.com:shop.git"


def test_without_an_identity_the_login_name_serves(team, home, monkeypatch):
    monkeypatch.setenv("LOGNAME", "ana")
    team.start({"a.md": "a\n"}, size=1)
    assert team.git("log", "--format=%an") == "ana\n"


def test_files_that_the_users_repository_tracks_are_not_synced(team, home):
    ana = team.join()
    project = repository(ana.folder.parent)
    ana.put("a.md", "a\n")
    assert ana.sync().unpushed == []
    git(project, "add", "notes")
    with pytest.raises(Refused, match="rm -r --cached"):
        ana.sync()


def test_a_folder_that_infer_syncs_is_left_to_it(team, home):
    ana = team.join()
    ana.target = replace(ana.target, root=str(put(home / ".infer/memory/shop/a.md", "a\n").parent))
    put(home / ".infer/memory.yaml", 'dir: ""\nbackend:\n  type: git # on\n  git:\n    repo: x\n')
    with pytest.raises(Refused, match="infer syncs"):
        ana.sync()
    assert not os.listdir(team.remote / "refs/heads")
    put(home / ".infer/memory.yaml", "backend:\n  type: local\n")
    ana.sync()
    assert team.shared() == {"a.md"}


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://ana:p@ss/word@example.com/x.git", "https://ana:***@example.com/x.git"),
        (f"https://{'t' * 40}@example.com/x.git", "https://***@example.com/x.git"),
        ("ssh://git@example.com:22/x.git", "ssh://git@example.com:22/x.git"),
        ("https://example.com:8443/@ana/x.git", "https://example.com:8443/@ana/x.git"),
        ("http://a:b/x or http://c:d@e", "http://a:b/x or http://c:***@e"),
    ],
)
def test_masking(url, shown):
    assert addresses.masked(url) == shown


@pytest.mark.parametrize(
    ("remote", "branch"),
    [("-oProxyCommand=x", "main"), ("ext::sh", "main"), ("ftp://x/y", "main"), ("/x", "a/../b")],
)
def test_odd_addresses_are_refused(remote, branch):
    with pytest.raises(InvalidInput):
        addresses.check(remote, branch)
