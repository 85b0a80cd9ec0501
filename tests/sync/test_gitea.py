"""A team on a real host, over http and ssh."""

import subprocess

import pytest

from memd.sync.git.failures import READING_GOES_ON, Refusal
from memd.sync.git.remote import Remote
from tests.harness import put
from tests.sync.gitea import OWNER, gitea_server
from tests.sync.reaching import failure_at, outcome_of, plain_home

both_ways = pytest.mark.parametrize("over", ["http", "ssh"])


@pytest.fixture(scope="module")
def gitea():
    with gitea_server() as server:
        yield server


@pytest.fixture(autouse=True)
def home(root, monkeypatch):
    return plain_home(root, monkeypatch)


@pytest.fixture
def repository(gitea):
    return gitea.new_repository()


@pytest.fixture
def refusals(monkeypatch):
    """Each that a push draws."""
    drawn, push = [], Remote.push

    def noting(*given):
        try:
            push(*given)
        except Refusal as refusal:
            drawn.append(refusal)
            raise

    monkeypatch.setattr(Remote, "push", noting)
    return drawn


def seed(gitea, repository, team):
    """A teammate's record on the branch `memd`."""
    member = team.join(
        f"http://{OWNER}:{gitea.token()}@{gitea.host}/{repository}.git", branch="memd"
    )
    member.put("b.md", "b\n"), member.sync()
    assert member.outcome.error is None


@both_ways
def test_two_daemons_share_a_projects_memory(gitea, repository, make_home, over):
    ana, bo = make_home("ana"), make_home("bo")
    for user in (ana, bo):
        put(user.root / ".gitconfig", f"[user]\nname = {user.root.name}\nemail = x@example.com\n")
        gitea.admit(user.root, repository, over)
        clone = ["git", "clone", "-q", gitea.url(repository, over), "app"]
        subprocess.run(clone, cwd=user.root, env=user.env, check=True)
        user.start().ok("share", "--yes", cwd=user.root / "app")
    for writer, reader, word in ((ana, bo, "walrus"), (bo, ana, "heron")):
        writer.ok("remember", f"Feed the {word}", cwd=writer.root / "app")
        writer.ok("sync", cwd=writer.root / "app"), reader.ok("sync", cwd=reader.root / "app")
        assert word in reader.settle().ok("search", word, cwd=reader.root / "app")
    assert gitea.api(f"repos/{repository}/branches/memd")["commit"]["author"]["name"] == "bo"


def test_a_wrong_token_is_named(gitea, repository):
    failure = failure_at(f"http://{OWNER}:{'0' * 40}@{gitea.host}/{repository}.git")
    assert "accepted no login" in str(failure) and failure.pause_seconds


def test_a_repository_that_is_not_there_is_named_over_ssh(gitea, repository, home):
    gitea.admit(home, repository, "ssh")
    message = str(failure_at(gitea.url(f"{OWNER}/none", "ssh")))
    assert f"{OWNER}/none" in message.partition(".git: ")[2] and "may read it" in message


@both_ways
def test_a_login_that_may_only_read(gitea, repository, team, home, refusals, over):
    seed(gitea, repository, team)
    gitea.admit(home, repository, over, may_write=False)
    error = outcome_of(team, gitea.url(repository, over), branch="memd").error
    assert READING_GOES_ON in error and "Ask for access" in error
    assert team.members[-1].files().keys() == {"a.md", "b.md"}
    assert [refusal.may_be_about_content for refusal in refusals] == [False]


@pytest.mark.parametrize(
    ("over", "rule", "advice"),
    [
        ("http", {"enable_push": False}, "direct pushes"),
        ("ssh", {"enable_push": True, "require_signed_commits": True}, "demands signed commits"),
    ],
)
def test_a_protected_branch(gitea, repository, team, home, refusals, over, rule, advice):
    seed(gitea, repository, team)
    gitea.api(f"repos/{repository}/branch_protections", rule_name="memd", **rule)
    gitea.admit(home, repository, over)
    error = outcome_of(team, gitea.url(repository, over), branch="memd").error
    assert READING_GOES_ON in error and advice in error and "b.md" in team.members[-1].files()
    assert [refusal.may_be_about_content for refusal in refusals] == [False]


def test_a_clash_of_branch_names(gitea, repository, team, home, refusals):
    gitea.api(f"repos/{repository}/branches", new_branch_name="memd/setup")
    gitea.admit(home, repository, "http")
    error = outcome_of(team, gitea.url(repository, "http"), branch="memd").error
    assert "memd/setup" in error and "branches X and X/Y" in error and len(refusals) == 1
