"""A project keeps its memory through changes, and never gets another project's."""

import os
import re
import shlex
import shutil

import pytest

from memd import MemdError
from memd.api.base import PlaceParams
from memd.api.rubrics import QualityAddParams, QualityListParams
from memd.rubrics.scores import ScoreHistory
from memd.stores.projects import project_of, slug_of
from tests.harness import git, note, put, repository

OLD, NEW = "git@example.com:acme/old.git", "https://elsewhere.example/acme/new"


def save(memd, folder, name, **params):
    return memd.client.write(name, "d", f"walrus {name}", cwd=folder, **params)["store"]


def seen(memd, folder):
    return sorted(file.removesuffix(".md") for file in memd.files("walrus", cwd=folder))


def problems(memd):
    return memd.client.status()["problems"]


def offered_command(memd):
    [problem] = problems(memd)
    return shlex.split(re.search("`memd (store add .*?)`", problem)[1])


def bare(folder):
    git(folder.parent, "init", "-q", "--bare", folder)
    return folder


def share(memd, root, project, name="team"):
    """Binds a synced store to a project."""
    remote = bare(root / f"{name}.git")
    memd.ok("store", "add", root / name, "--project", project, "--remote", remote)
    return name


def committed(folder):
    git(folder, "commit", "-q", "--allow-empty", "-m", "Start")
    return folder


def released_store(memd, place, name):
    """As a daemon that kept no note of repositories left it."""
    return put(memd.dir / "projects" / slug_of(str(place)) / f"{name}.md", "walrus").parent.name


def test_a_project_that_gains_an_origin_goes_on_in_its_store(memd, root):
    app = repository(root / "app")
    store = save(memd, app, "before")
    git(app, "remote", "add", "origin", OLD)
    assert save(memd, app, "after") == store
    memd.stop()
    memd.start()
    assert seen(memd, repository(root / "clone", OLD)) == ["after", "before"]
    [question] = problems(memd)
    assert question.startswith(f"{root / 'clone'} reads")


def test_a_project_without_an_origin_may_move_and_leave_its_path_to_another(memd, root):
    store = save(memd, repository(root / "app"), "first")
    moved = (root / "app").rename(root / "moved")
    assert save(memd, moved, "second") == store
    assert seen(memd, repository(root / "app")) == problems(memd) == []


@pytest.mark.parametrize(
    "commands",
    [
        [("set-url", "origin", NEW)],
        [("remove", "origin")],
        [("remove", "origin"), ("add", "origin", NEW)],
        [("rename", "origin", "upstream"), ("add", "origin", NEW)],
    ],
)
@pytest.mark.parametrize("is_named", [False, True])
def test_after_a_change_of_origin_the_old_remote_gets_nothing_unasked(
    memd, root, commands, is_named
):
    app, other = repository(root / "app", OLD), repository(root / "other", OLD)
    if is_named:
        share(memd, root, app)
    else:
        memd.ok("share", "--yes", "--remote", bare(root / "team.git"), cwd=app)
    old = save(memd, app, "before")
    for command in commands:
        git(app, "remote", *command)
        assert seen(memd, app) == ["before"]
    assert save(memd, app, "after") != old
    assert memd.client.learn("error: no such walrus", "Feed it", cwd=app)["store"] == "brain"
    memd.stop()
    memd.start()
    assert {"after", "before"} <= {*seen(memd, app)}
    assert "after" not in seen(memd, other)
    memd.ok(*offered_command(memd))
    assert save(memd, app, "settled") == save(memd, other, "elsewhere") == old
    assert problems(memd) == []


def test_a_product_is_told_apart_from_its_template_by_naming_the_template(memd, root):
    template, product = repository(root / "template", OLD), repository(root / "product", OLD)
    save(memd, template, "rule")
    assert seen(memd, product) == ["rule"]
    git(product, "remote", "set-url", "origin", NEW)
    memd.ok(*offered_command(memd)[:-1], template)
    assert seen(memd, product) == problems(memd) == []
    assert seen(memd, template) == ["rule"]


def test_a_clone_that_is_repointed_at_once_gets_nothing_of_a_template_in_use(memd, root):
    origin = committed(repository(root / "origin"))
    for name in ("template", "product"):
        git(root, "clone", "-q", origin, name)
    save(memd, root / "template", "rule")
    git(root / "product", "remote", "set-url", "origin", NEW)
    assert seen(memd, root / "product") == problems(memd) == []


def test_an_origin_that_comes_back_leaves_nothing_to_ask(memd, root):
    app = repository(root / "app", OLD)
    save(memd, app, "before")
    git(app, "remote", "remove", "origin")
    save(memd, app, "between")
    git(app, "remote", "add", "origin", OLD)
    assert (seen(memd, app), problems(memd)) == (["before", "between"], [])


def test_a_store_that_syncs_with_the_new_origin_is_beyond_doubt(memd, root):
    app = repository(root / "app", OLD)
    share(memd, root, app)
    git(app, "remote", "set-url", "origin", root / "team.git")
    assert (save(memd, app, "after"), problems(memd)) == ("team", [])


def test_forks_read_their_upstream_and_not_each_other(memd, root):
    upstream = repository(root / "upstream", OLD)
    share(memd, root, upstream)
    save(memd, upstream, "common")
    for name in ("one", "two"):
        fork = repository(root / name, f"git@example.com:{name}/old.git")
        git(fork, "remote", "add", "upstream", OLD)
        assert save(memd, fork, name) != "team"
        assert seen(memd, fork) == ["common", name]
    assert seen(memd, upstream) == ["common"]


@pytest.mark.parametrize(("first", "second"), [(None, None), (None, NEW), (OLD, NEW), (OLD, None)])
def test_another_repository_at_the_same_path_is_another_project(memd, root, first, second):
    app = repository(root / "app", first)
    stores = {save(memd, app, "own"), share(memd, root, app)}
    save(memd, app, "shared")
    shutil.rmtree(app)
    repository(app, second)
    assert seen(memd.settle(), app) == []
    assert save(memd, app, "new") not in stores
    assert any("The store team seems" in problem for problem in problems(memd))
    memd.ok("store", "add", root / "team", "--project", app)
    assert seen(memd, app) == ["new", "shared"]


def test_stores_from_before_memd_watched_are_found_by_their_traces(home, root):
    added = repository(root / "added", OLD)
    released_store(home, added, "by-path")
    released_store(home, "example.com/acme/old", "by-origin")
    origin = committed(repository(root / "origin"))
    git(root, "clone", "-q", origin, "renamed")
    git(root / "renamed", "remote", "set-url", "origin", NEW)
    released_store(home, origin, "cloned")
    store = released_store(home, root / "reused", "stranger")
    os.utime(home.dir / "projects" / store / "stranger.md", (1e9, 1e9))
    reused = repository(root / "reused", "git@example.com:acme/reused.git")
    memd = home.start().settle()
    assert seen(memd, reused) == []
    memd.ok(*offered_command(memd))
    assert seen(memd, reused) == ["stranger"]
    assert seen(memd, added) == ["by-origin", "by-path"]
    assert seen(memd, root / "renamed") == ["cloned"]


def test_a_store_that_was_shared_from_a_checkout_is_read_there(home, root):
    app = repository(root / "app", NEW)
    store = released_store(home, "example.com/acme/old", "before")
    table = {"path": home.dir / "projects" / store, "project": app}
    memd = home.configure(stores={store: table}).start().settle()
    assert seen(memd, app) == ["before"]
    assert save(memd, app, "after") != store


def test_a_store_under_an_unexpanded_alias_goes_on_for_all_clones(home, root):
    put(home.root / ".gitconfig", '[url "git@example.com:"]\n\tinsteadOf = ex:\n')
    store = released_store(home, "ex/acme/old", "before")
    memd = home.start().settle()
    assert save(memd, repository(root / "app", "ex:acme/old"), "after") == store
    assert seen(memd, repository(root / "clone", OLD)) == ["after", "before"]


@pytest.mark.parametrize("was_cloned_first", [False, True])
def test_a_submodule_reads_its_superproject_and_writes_to_itself(memd, root, was_cloned_first):
    app, library = repository(root / "app", OLD), committed(repository(root / "library"))
    share(memd, root, app)
    put(app / "src/only_here.py", "")
    git(app, "add", "."), committed(app)
    put(root / "team/outer.md", note("walrus in `src/only_here.py`"))
    put(root / "team/scoped.md", note("heron", paths=["libs/x/**"]))
    inside = app / "libs/x"
    if was_cloned_first:
        git(app, "clone", "-q", library, inside)
        assert seen(memd.settle(), inside) == []
    git(app, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "libs/x")
    assert seen(memd.settle(), inside) == ["outer"]
    assert memd.client.check(cwd=inside)["findings"] == []
    read = {"kind": "tool_succeeded", "tool": "Read", "files": [str(put(inside / "a.py", ""))]}
    assert "heron" in str(
        memd.call("agent.event", agent="claude", conversation="c", cwd=inside, **read)
    )
    assert save(memd, inside, "inner") != "team"
    assert (seen(memd, inside), seen(memd, app)) == (["inner", "outer"], ["outer"])
    git(inside, "switch", "-q", "-c", "feature")
    save(memd, inside, "unmarked", store="team")
    assert "feature" not in (root / "team/unmarked.md").read_text()


def test_conversations_and_scores_follow_a_change_of_origin(memd, local, root):
    app = repository(root / "app", OLD)
    memd.call("agent.event", agent="claude", kind="prompt", conversation="c", text="Hi", cwd=app)
    scores = ScoreHistory(root / "quality.json", local.stores.lineage)
    scores.keep(
        QualityAddParams(
            rubric="r", items=[{"text": "a", "weight": 1, "result": "pass"}], cwd=str(app)
        )
    )
    git(app, "remote", "set-url", "origin", NEW)
    assert memd.call("conversations.list", cwd=app)["total"] == 1
    assert len(scores.trend(QualityListParams(cwd=str(app)))["scores"]) == 1


def test_writes_go_to_the_one_shared_store_and_old_names_stay_where_they_are(memd, root):
    app = repository(root / "app", OLD)
    own = save(memd, app, "old")
    share(memd, root, app)
    assert save(memd, app, "new") == "team"
    assert memd.client.learn("error: no such heron", "Feed it", cwd=app)["store"] == "team"
    with pytest.raises(MemdError, match=f"{own}:old.* exists"):
        save(memd, app, "old")
    assert save(memd, app, "old", overwrite=True) == own
    assert memd.json("remember", "more", "--append", "old", cwd=app)["store"] == own
    assert seen(memd, app) == ["new", "old"]
    assert save(memd, app, "old", store_dir=root / "mine") not in (own, "team")
    memd.ok("store", "add", app / ".memd/memory")
    assert save(memd, app, "trusted") == "app"


def test_no_audience_is_guessed(memd, root):
    app = repository(root / "app", OLD)
    share(memd, root, app), share(memd, root, app, "vendor")
    assert save(memd, app, "a") == project_of(app).slug
    assert memd.client.learn("error: no such heron", "Feed it", cwd=app)["store"] == "brain"
    [problem] = problems(memd)
    assert "several shared stores (team, vendor)" in problem


def test_a_store_that_only_receives_gets_no_writes(local, root):
    app = repository(root / "app", OLD)
    sync = {"backend": "git", "remote": NEW, "push": False}
    local.configure(stores={"team": {"path": root / "team", "project": app, "sync": sync}})
    place = PlaceParams(cwd=str(app))
    assert local.stores.own_spec(place).kind == "project"
    assert local.stores.shared_home(place) is None
