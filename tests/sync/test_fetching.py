"""What a fetch tells the server, and what it gets."""

import re

import pytest

from tests.harness import git, put
from tests.sync.histories import address_of, edits_of, import_history
from tests.sync.members import numbered
from tests.sync.servers import sshd

COMMITS = 300


@pytest.fixture(params=["ssh", "ssh-v0", "git", "http"])
def url(request, team, root, monkeypatch):
    """A remote with a long history, whose server writes all that it hears to `root/trace`."""
    import_history(team.remote, edits_of(numbered(5), COMMITS, ["edited"]))
    if request.param.startswith("ssh"):
        version = 0 if request.param == "ssh-v0" else 2
        serve = f"GIT_PROTOCOL=version={version} GIT_TRACE_PACKET={root}/trace"
        ssh = f"ssh -F {root}/ssh/config -i {root}/ssh/key forge"
        script = put(root / "traced", f'#!/bin/sh\nfor last; do :; done\n{ssh} "{serve} $last"\n')
        script.chmod(0o755)
        monkeypatch.setenv("GIT_SSH_COMMAND", str(script))
        with sshd(root / "ssh"):
            yield f"forge:{team.remote}"
        return
    monkeypatch.setenv("GIT_TRACE_PACKET", str(root / "trace"))
    with address_of(team, request.param) as url:
        yield url


def fetch(member, root):
    """How many commits a round names, and how many objects it gets."""

    def objects():
        counts = git(member.state / "repo.git", "count-objects", "-v")
        return int(re.search(r"in-pack: (\d+)", counts)[1])

    before = objects()
    put(root / "trace", "")
    member.sync()
    assert member.outcome.error is None
    return (root / "trace").read_text().count("upload-pack< have "), objects() - before


def test_few_commits_are_named_and_little_comes_also_after_a_rewind(team, root, url):
    ana = team.join(url)
    ana.sync(), ana.sync()  # a first copy, and the history
    import_history(team.remote, [{"new.md": "new\n"}])
    haves, objects = fetch(ana, root)
    assert 0 < haves <= 16 and objects <= 4 and "new.md" in ana.files()

    team.git("update-ref", "refs/heads/main", "main~5")
    import_history(team.remote, [{"later.md": "later\n"}])
    team.git("reflog", "expire", "--expire=now", "--all"), team.git("gc", "-q", "--prune=now")
    haves, objects = fetch(ana, root)
    assert 0 < haves <= 16 and objects < 20 and "later.md" in ana.files()

    team.git("update-ref", "-d", "refs/heads/main")
    import_history(team.remote, [{"other.md": "another history\n"}])
    team.git("gc", "-q", "--prune=now")
    haves, objects = fetch(ana, root)
    assert 0 < haves <= 16 and objects == 3 and "other.md" in ana.files()


def test_a_joins_pack_is_kept_as_it_came_and_upkeep_adds_to_it(team):
    import_history(team.remote, edits_of(numbered(50), 2000, ["edited"]))
    with address_of(team, "git") as url:
        ana = team.join(url)
        ana.sync(), ana.sync()
        assert not ana.outcome.untidy
        import_history(team.remote, [{"n1.md": "theirs\n"}])
        ana.put("n2.md", "ours\n"), ana.sync(), ana.upkeep()
    private = ana.state / "repo.git"
    assert len([*private.glob("objects/*/*")]) == 2
    assert git(private, "rev-parse", "main").strip() == team.tip()
    git(private, "fsck", "--strict")
