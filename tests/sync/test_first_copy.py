"""Joining a history that is too long to wait for."""

import itertools
import shutil

import pytest

from memd.records.names import fold
from memd.sync import first_copy, reasons
from memd.sync.folder import Folder
from memd.sync.git.remote import Remote
from memd.sync.ledger import LEDGER_FILE, Ledger, load
from tests.harness import git, put, repository
from tests.sync.histories import address_of, import_history
from tests.sync.members import Team, numbered
from tests.sync.test_model import at_step, crash

LATEST = {**numbered(4), "log.md": "version 9\n"}


@pytest.fixture(autouse=True)
def short_depth(monkeypatch):
    monkeypatch.setattr(first_copy, "DEPTH", 3)


def ten_commits(team, **others):
    versions = ({"log.md": f"version {number}\n"} for number in range(1, 10))
    import_history(team.remote, [{**LATEST, "log.md": "version 0\n", **others}, *versions])


@pytest.fixture(params=["path", "git", "http"])
def url(request, team):
    ten_commits(team)
    with address_of(team, request.param) as url:
        yield url


def copied(member):
    member.sync()
    assert member.outcome.history_follows and member.outcome.error is None
    return member


def joined(member):
    summary = member.sync()
    assert not member.outcome.history_follows and member.outcome.error is None
    return summary


def test_the_records_come_first_and_their_authors_follow(team, url):
    ana, tip = team.join(url), team.tip()
    ana.put("mine.md", "mine\n")
    outcome = copied(ana).outcome
    assert ana.files() == {**LATEST, "mine.md": "mine\n"} and team.tip() == tip
    assert set(outcome.noticed) == set(outcome.seen) == set(ana.files())
    assert outcome.summary.unpushed == ["mine.md"] and outcome.seen["n1.md"].edit is None
    joined(ana)
    assert ana.outcome.seen["n1.md"].edit == ("Ana", 1_600_000_000) and "mine.md" in team.shared()
    ana.upkeep()
    git(ana.state / "repo.git", "fsck", "--strict")


def test_a_short_history_is_joined_with_one_fetch(team, url, monkeypatch):
    monkeypatch.setattr(first_copy, "DEPTH", 10)
    fetch, calls = Remote.fetch, []
    monkeypatch.setattr(Remote, "fetch", lambda *given: calls.append(given) or fetch(*given))
    joined(ana := team.join(url))
    assert ana.files() == LATEST and len(calls) == 1


def test_files_that_differ_wait_for_the_history(team, url):
    ana = team.join(url)
    own = {"log.md": "version 2\n", "n1.md": "quite another note\n"}
    for file, text in own.items():
        ana.put(file, text)
    assert copied(ana).files() == LATEST | own
    joined(ana)
    [copy] = ana.files().keys() - LATEST.keys()
    assert ana.files() == LATEST | {copy: own["n1.md"]} and copy in team.shared()


def test_edits_before_the_history_mean_what_they_say_also_if_the_remote_moves(team, url):
    ana = team.join(url)
    ana.put("n3.md", LATEST["n3.md"])
    copied(ana)
    ana.put("n0.md", "corrected\n"), ana.remove("n1.md"), ana.put("n3.md", "mine too\n")
    import_history(team.remote, [{"n2.md": "theirs\n"}])
    assert joined(ana).held == {}
    expected = {"n0.md": "corrected\n", "n2.md": "theirs\n", "n3.md": "mine too\n"}
    assert ana.files() == expected | {"log.md": LATEST["log.md"]}
    assert team.shared() == ana.files().keys()


@pytest.mark.parametrize("back", [1, 7])
def test_a_rewind_before_the_history_is_held(team, url, back):
    ana = copied(team.join(url))
    team.git("update-ref", "refs/heads/main", f"main~{back}")
    tip = team.tip()
    assert joined(ana).held == {"log.md": reasons.REWOUND} and team.tip() == tip
    ana.sync(deletions="accept")
    assert ana.files()["log.md"] == f"version {9 - back}\n"


def test_a_branch_that_is_deleted_before_the_history_is_not_seeded_again(team, url):
    ana = copied(team.join(url))
    team.git("update-ref", "-d", "refs/heads/main")
    assert joined(ana).stopped == reasons.BRANCH_GONE
    assert ana.files() == LATEST and not team.git("branch")


def test_a_purged_version_is_not_sent_back(team):
    ten_commits(team)
    bo = copied(team.join())
    bo.put("leak.md", "leaked\n"), bo.sync()
    team.git("update-ref", "refs/heads/main", "main~")
    bo.sync(), bo.sync(deletions="accept")
    ana = team.join()
    ana.put("leak.md", "leaked\n")
    joined(copied(ana))
    assert "leaked" not in team.everything_ever_sent()


def test_being_offline_before_or_after_the_copy_changes_nothing(team):
    ten_commits(team)
    ana, away = team.join(), team.root / "away"
    ana.put("log.md", "version 2\n")
    for step in (copied, joined):
        team.remote.rename(away), ana.sync(), ana.upkeep(), away.rename(team.remote)
        assert ana.outcome.error
        step(ana)
    assert ana.files() == LATEST and team.git("rev-list", "--count", "main") == "10\n"


def test_the_usual_guards_apply(team):
    odd = {
        ".gitattributes": "crypt.md filter=git-crypt\n",
        "crypt.md": "garbled\n",
        "big.md": "x" * 5 * 2**20,
        "git~1/a.md": "a\n",
        ".hidden/a.md": "a\n",
    }
    ten_commits(team, **odd)
    ana = team.join()
    ana.policy = {"n0.md": "ask", "n1.md": "block"}.get
    assert copied(ana).files().keys() == {"log.md", "n2.md", "n3.md"}
    joined(ana)
    assert [(each.change.file, each.author) for each in ana.waiting().values()] == [
        ("n0.md", "Ana")
    ]
    assert ana.files().keys() == {"log.md", "n2.md", "n3.md"}


def test_a_name_that_the_disk_takes_for_another_waits_for_the_history(team, monkeypatch):
    monkeypatch.setattr(Folder, "answers_to", lambda self, file: fold(file) in map(fold, self.seen))
    ten_commits(team)
    ana = team.join()
    ana.put("N1.md", "mine\n")
    assert LATEST["n1.md"] not in copied(ana).files().values()
    joined(ana)
    assert ana.files()["N1.md"] == "mine\n" and LATEST["n1.md"] in ana.files().values()


def test_there_is_no_copy_of_code(team):
    project = repository(team.root / "project")
    for number in range(5):
        put(project / f"m{number}.py", "pass\n"), put(project / "guide.md", "A guide.\n")
        git(project, "add", "."), git(project, "commit", "-qm", "Code")
    git(project, "push", "-q", team.remote, "main")
    ana = team.join()
    assert "holds code" in joined(ana).stopped and ana.files() == {}


def test_there_is_no_copy_without_pulling(team):
    ten_commits(team)
    ana = team.join(pull=False)
    ana.put("mine.md", "mine\n")
    joined(ana)
    assert ana.files() == {"mine.md": "mine\n"} and "mine.md" in team.shared()


def test_a_lost_ledger_is_no_first_join(team):
    ten_commits(team)
    joined(ana := copied(team.join()))
    shutil.rmtree(ana.state)
    ana.put("n0.md", "corrected\n")
    joined(ana)
    assert team.git("show", "main:n0.md") == "corrected\n"


def test_a_server_that_cannot_cut_history_off(team, root, monkeypatch):
    ten_commits(team)
    # The server's own advertisement, without `shallow` but of the same length.
    serve = "git upload-pack --advertise-refs $R | sed s/shallow/shollow/"
    rest = "exec git upload-pack --stateless-rpc $R"
    script = put(root / "ssh", f"#!/bin/sh\nunset GIT_PROTOCOL; R={team.remote}\n{serve}\n{rest}\n")
    script.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(script))
    joined(ana := team.join("forge:remote.git"))
    assert ana.files() == LATEST


def test_a_crash_at_any_step_of_a_join(root):
    for step in itertools.count():
        (root / str(step)).mkdir()
        ten_commits(team := Team(root / str(step)))
        ana = team.join()
        ana.put("log.md", "version 2\n")
        with at_step(step, crash) as crashed:
            ana.sync(), ana.sync()
        assert team.converge() == LATEST, f"after a crash at step {step}"
        assert team.git("rev-list", "--count", "main") == "10\n"
        assert not load(ana.state / LEDGER_FILE, Ledger).is_joining
        if not crashed:
            break
    assert step > 10
