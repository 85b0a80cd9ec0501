"""`.memd.toml`, the word that a team has memory, and leaving again."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memd.errors import Refused
from tests.harness import git, put, repository
from tests.sync.servers import http_server


@pytest.fixture
def shop(team):
    """Commits files to the team's repository of code, and gives a function that clones it."""
    first = repository(team.root / "first", origin=team.remote)

    def commit(files):
        for file, content in {"app.py": "print()\n", **files}.items():
            put(first / file, content)
        git(first, "add", "-A"), git(first, "commit", "-qm", "Work")
        git(first, "push", "-q", "origin", "main")

        def clone(home, name="shop"):
            git(home.root, "clone", "-q", team.remote, name)
            return home.root / name

        return clone

    return commit


def start(home, cwd, conversation="c"):
    return home.call("agent.event", kind="start", conversation=conversation, cwd=cwd)["text"]


def files_on(remote, branch):
    return git(remote, "ls-tree", "--name-only", branch).split()


def test_one_share_joins_all_that_the_repository_names(team, shop, make_home):
    org = team.new_remote("org.git")
    manifest = f'include = ["docs/adr", "packages/*/notes"]\n[stores.org]\nremote = "{org}"\n'
    adrs = {"docs/adr/1.md": "ibex\n", "packages/pay/notes/a.md": "okapi\n", "docs/x.md": "yak\n"}
    clone = shop({".memd.toml": manifest, **adrs})
    ana, bo = make_home("ana").start(), make_home("bo").start()
    here = clone(ana)
    ana.ok("share", "--yes", cwd=here)
    ana.ok("remember", "walrus", cwd=here), ana.ok("remember", "heron", "--store", "org", cwd=here)
    ana.ok("sync")
    assert files_on(org, "main") == ["heron.md"] and files_on(team.remote, "memd") == ["walrus.md"]

    there, words = clone(bo), "walrus heron ibex okapi yak"
    config = (bo.dir / "config.toml").read_text()
    asked = bo.run("share", cwd=there)
    assert all(part in asked.stdout for part in (str(org), "docs/adr", "packages/pay/notes"))
    assert not bo.files(words, cwd=there) and (bo.dir / "config.toml").read_text() == config
    shared = bo.json("share", "--yes", cwd=there)
    assert [(o["store"], o["records"]) for o in shared["others"]] == [
        ("org", 1),
        ("shop-docs-adr", 1),
        ("shop-packages-pay-notes", 1),
    ]
    assert sorted(bo.files(words, cwd=there)) == ["1.md", "a.md", "heron.md", "walrus.md"]
    assert not bo.files(words, cwd=repository(bo.root / "other"))
    assert git(there, "status", "--porcelain", "--ignored") == ""

    config = (bo.dir / "config.toml").read_text()
    second = clone(bo, "second")
    assert all(other["joined"] for other in bo.json("share", "-y", cwd=there)["others"])
    assert (bo.dir / "config.toml").read_text() == config
    bo.ok("share", "--yes", cwd=second)
    assert bo.files("ibex", cwd=second) == ["1.md"]


def test_two_projects_use_one_store_of_their_organisation(team, memd):
    org = team.new_remote("org.git")
    for name, spelled in (("shop", org), ("till", f"{org}/")):
        project = repository(memd.root / name)
        put(project / ".memd.toml", f'[stores.{name}-rules]\nremote = "{spelled}"\n')
        said = memd.ok("share", "--yes", cwd=project)
        assert "no origin" in said and "shop-rules: synced" in said
    memd.ok("remember", "heron", "--store", "shop-rules")
    memd.ok("remember", "walrus", cwd=project), memd.ok("sync")
    assert files_on(org, "main") == ["heron.md"]
    assert memd.files("heron", cwd=memd.root / "shop") == memd.files("heron", cwd=project) != []


@pytest.mark.parametrize("name", ["notes", "brain"])
def test_a_name_in_the_file_never_sends_a_store_of_the_users(team, memd, name):
    project = repository(memd.root / "shop")
    memd.ok("remember", "walrus", "--store", name)
    for remote in (team.new_remote("one.git"), team.new_remote("two.git")):
        put(project / ".memd.toml", f'[stores.{name}]\nremote = "{remote}"\n')
        [other] = memd.json("share", "--yes", cwd=project)["others"]
        assert other["store"] != name and git(remote, "branch") == ""
        memd.ok("remember", "heron", "--store", other["store"]), memd.ok("sync")
        assert files_on(remote, "main") == ["heron.md"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('include = ["../notes"]', "inside the repository"),
        ('include = ["/etc"]', "inside the repository"),
        ('include = ["."]', "inside the repository"),
        ('include = [".git"]', "inside the repository"),
        ('include = ["link"]', "inside the repository"),
        ("include = 3", "`include`"),
        ("[stores.org]", "`remote` is missing"),
        ('[stores.org]\nremote = "x.git"\npath = "~"', "no key `path`"),
        ('[stores.org]\nremote = "ext::sh -c id"', "no address"),
        ('[stores."../x"]\nremote = "x.git"', "the name may hold"),
        ('[stores.org]\nbranch = "memd"', "one branch"),
        ('[stores.org]\nbranch = "main"', "branch of code"),
        ("include = [", "not valid TOML"),
    ],
)
def test_a_faulty_file_is_named_and_joins_nothing(shop, memd, text, cause):
    project = shop({".memd.toml": text})(memd)
    (project / "link").symlink_to(memd.notes)
    config = (memd.dir / "config.toml").read_text()
    refused = memd.run("share", "--yes", cwd=project)
    assert cause in refused.stderr and ".memd.toml" in refused.stderr
    assert (memd.dir / "config.toml").read_text() == config and memd.ok("status", cwd=project)


def test_the_file_as_windows_saves_it_is_the_same(shop, memd):
    text = "include = ['docs\\adr\\', \"gone\"]\r\n".encode("utf-16")
    project = shop({".memd.toml": text, "docs/adr/1.md": "ibex\n"})(memd)
    assert "gone, which is no folder" in memd.ok("share", "--yes", cwd=project)
    assert memd.files("ibex", cwd=project) == ["1.md"]


def test_a_newcomer_hears_of_the_teams_memory_until_they_decide(team, shop, make_home):
    clone, ana, bo = shop({}), make_home("ana").start(), make_home("bo").start()
    here = clone(ana)
    assert "memd share" not in ana.ok("status", cwd=here) + start(ana, here)
    ana.ok("remember", "walrus", cwd=here), ana.ok("share", "--yes", cwd=here)

    there = clone(bo)
    assert bo.ok("status", cwd=there).count("memd share") == 1
    assert bo.run("doctor", cwd=there).stdout.count("memd share") == 1
    assert "memd share" in start(bo, there)
    bo.stop(), bo.start()
    assert start(bo, there, "next") == "" and "memd share" in bo.ok("status", cwd=there)
    for command in (["share", "--yes"], ["unshare"]):
        bo.ok(*command, cwd=there)
        assert "memd share" not in bo.ok("status", cwd=there)

    put(here / ".memd.toml", 'branch = "memory"\n')
    assert "memd share" in ana.ok("status", cwd=here), "the team has moved"


def test_records_that_the_repository_tracks_are_pointed_out_or_included(shop, memd):
    project = shop({".memd/memory/a.md": "walrus\n"})(memd)
    assert "memd store add .memd/memory" in memd.ok("status", cwd=project)
    put(project / ".memd.toml", 'include = [".memd/memory"]\n')
    assert memd.json("share", "--yes", cwd=project)["remote"] == ""
    memd.ok("remember", "heron", cwd=project)
    assert (project / ".memd/memory/heron.md").exists()
    assert "not joined" not in memd.ok("status", cwd=project)


def test_a_fork_and_an_empty_origin_are_pointed_out_before_sharing(team, shop, memd):
    project = shop({".memd.toml": 'branch = "memory"\n', "upstream/x.py": ""})(memd)
    assert "Note:" not in memd.run("share", cwd=project).stdout
    assert "no remote upstream" in memd.run("share", "--remote", "upstream", cwd=project).stderr
    git(project, "remote", "rename", "origin", "upstream")
    git(project, "remote", "add", "origin", team.new_remote("fork.git"))
    said = memd.run("share", cwd=project).stdout
    assert "--remote upstream" in said and "default branch" in said
    memd.ok("remember", "walrus", cwd=project)
    assert "Note:" not in memd.ok("share", "--yes", "--remote", "upstream", cwd=project)
    assert files_on(team.remote, "memory") == ["walrus.md"]


def test_unshare_stops_sync_and_keeps_the_files_on_both_sides(team, shop, memd):
    project = shop({})(memd)
    assert "not shared" in memd.run("unshare", cwd=project).stderr
    memd.ok("remember", "walrus", cwd=project), memd.ok("share", "--yes", cwd=project)
    again = memd.ok("unshare", cwd=project).partition("To join again: memd ")[2].split()
    memd.ok("remember", "heron", cwd=project), memd.ok("sync"), memd.ok("stop")
    assert files_on(team.remote, "memd") == ["walrus.md"]
    memd.process.wait(), memd.start()
    assert len(memd.files("walrus heron", cwd=project)) == 2
    assert all("warnings" not in store["sync"] for store in memd.client.status()["stores"])
    memd.ok(*again, "--yes", cwd=project)
    assert files_on(team.remote, "memd") == ["heron.md", "walrus.md"]


def test_a_remote_that_the_user_chose_stays_until_the_file_changes(team, shop, memd):
    project, own = shop({".memd.toml": 'branch = "memd"\n'})(memd), team.new_remote("own.git")
    memd.ok("remember", "walrus", cwd=project)
    memd.ok("share", "--yes", "--remote", own, cwd=project)
    assert "not joined" not in memd.ok("status", cwd=project)
    assert memd.json("share", "--yes", cwd=project)["remote"] == str(own)
    assert "memd" not in team.git("branch")
    put(project / ".memd.toml", 'branch = "memory"\n')
    assert memd.json("share", "--yes", cwd=project)["remote"] == str(own)
    for remote in (other := team.new_remote("other.git"), own, other):
        put(project / ".memd.toml", f'remote = "{remote}"\n')
        assert "This moves the store" in memd.ok("share", "--yes", cwd=project)
        assert files_on(remote, "main") == ["walrus.md"]


def test_a_plain_share_moves_no_store_that_has_its_own_remote(team, shop, memd):
    project, rules = shop({})(memd), team.new_remote("rules.git")
    put(memd.root / "rules/a.md", "heron\n")
    memd.ok("store", "add", memd.root / "rules", "--project", project, "--remote", rules)
    assert memd.json("share", "--yes", cwd=project)["store"] != "rules"
    memd.ok("remember", "walrus", cwd=project), memd.ok("sync")
    assert files_on(team.remote, "memd") == ["walrus.md"] and files_on(rules, "main") == ["a.md"]


def test_a_further_store_is_shared_again_with_its_own_remote(team, shop, memd):
    org = team.new_remote("org.git")
    project = shop({".memd.toml": f'[stores.org]\nremote = "{org}"\n'})(memd)
    memd.ok("share", "--yes", cwd=project)
    memd.ok("unshare", cwd=project), memd.ok("unshare", "--store", "org")
    assert memd.json("share", "--yes", "--store", "org", cwd=project)["remote"] == str(org)
    memd.ok("unshare", "--store", "org"), (project / ".memd.toml").unlink()
    assert "--remote" in memd.run("share", "--yes", "--store", "org", cwd=project).stderr


def test_a_further_store_stays_with_the_project_and_not_with_its_folder(team, shop, memd):
    manifest = f'[stores.org]\nremote = "{team.new_remote("org.git")}"\n'
    project = shop({".memd.toml": manifest})(memd)
    memd.ok("share", "--yes", cwd=project), memd.ok("remember", "heron", "--store", "org")
    moved = project.rename(memd.root / "moved")
    repository(project, origin="git@example.com:acme/other.git")
    memd.stop(), memd.start()
    assert memd.files("heron", cwd=moved) and not memd.files("heron", cwd=project)
    put(project / ".memd.toml", manifest)
    memd.ok("share", "--yes", "--remote", team.new_remote("other.git"), cwd=project)
    assert memd.files("heron", cwd=moved) and memd.files("heron", cwd=project)


def test_a_removed_store_is_not_shared(team, shop, memd):
    project = shop({})(memd)
    store = memd.json("remember", "walrus", cwd=project)["store"]
    assert not memd.store(store)["problems"]
    memd.ok("store", "remove", store)
    assert "memd store add" in memd.run("share", "--yes", cwd=project).stderr
    assert "sync" not in (memd.dir / "config.toml").read_text()


def test_a_project_that_became_a_fork_is_told_the_way_back(team, shop, memd):
    project = shop({})(memd)
    memd.ok("share", "--yes", cwd=project)
    git(project, "remote", "rename", "origin", "upstream")
    git(project, "remote", "add", "origin", team.new_remote("fork.git"))
    assert "memd store add" in memd.run("share", "-y", "--remote", "upstream", cwd=project).stderr
    assert "stays on this machine" in memd.run("remember", "walrus", cwd=project).stderr


def test_an_origin_that_was_set_by_mistake_joins_no_projects(team, shop, memd):
    public, secret = shop({})(memd), repository(memd.root / "secret")
    store = memd.json("remember", "quokka", cwd=secret)["store"]
    git(secret, "remote", "add", "origin", team.remote)
    assert memd.files("quokka", cwd=secret)
    assert memd.json("remember", "walrus", cwd=public)["store"] != store
    git(secret, "remote", "set-url", "origin", team.new_remote("secret.git"))
    assert not memd.files("quokka", cwd=public) and memd.files("quokka", cwd=secret)
    memd.ok("share", "--yes", cwd=public)
    assert files_on(team.remote, "memd") == ["walrus.md"]


def test_only_the_plan_that_was_shown_is_carried_out(team, shop, memd):
    project = shop({})(memd)
    shown = memd.client.share_plan(cwd=project)
    put(project / ".memd.toml", f'remote = "{team.new_remote("other.git")}"\n')
    with pytest.raises(Refused, match="has changed"):
        memd.client.share(cwd=project, fingerprint=shown["fingerprint"])


def test_a_share_that_waits_for_its_host_does_not_undo_a_later_one(team, shop, memd):
    project, asked, corrected = shop({})(memd), threading.Event(), threading.Event()

    def slow(request):
        asked.set(), corrected.wait(30)

    team.new_remote("wrong.git")
    with http_server(team.root, slow) as host, ThreadPoolExecutor() as threads:
        first = threads.submit(memd.client.share, cwd=project, remote=f"http://{host}/wrong.git")
        asked.wait(30), memd.client.share(cwd=project), corrected.set()
        assert "later command" in str(first.exception())
    assert "wrong" not in (memd.dir / "config.toml").read_text()


def test_the_plan_counts_records_of_a_removed_store_and_those_left_behind(team, shop, memd):
    project = repository(memd.root / "first")
    early = memd.json("remember", "walrus", cwd=project)["store"]
    git(project, "remote", "add", "origin", team.remote), memd.files("walrus", cwd=project)
    clone = shop({".memd.toml": f'[stores.org]\nremote = "{team.new_remote("org.git")}"\n'})(memd)
    assert f"1 record in {memd.store(early)['path']}" in memd.ok("share", "--yes", cwd=clone)
    memd.ok("remember", "heron", "--store", "org"), memd.ok("store", "remove", "org")
    assert "its 1 record and" in memd.run("share", cwd=clone).stdout
