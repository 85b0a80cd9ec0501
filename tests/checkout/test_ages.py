import pytest

from tests.checkout.apps import App, text_of
from tests.harness import git, wait_until

STORE = ".memd/memory"


def by(name, year):
    return f"--author={name} <{name}@example.com>", f"--date={year}-06-01T12:00:00Z"


def edits(home):
    entries = home.call("list", stores="own")["entries"]
    return {entry["file"]: (entry["author"], entry["modified"][:4]) for entry in entries}


def opened(home, app, folder=STORE, **settings):
    table = {"path": app.folder / folder, "project": app.folder} | settings
    return home.configure(stores={"own": table}).start().settle()


@pytest.fixture
def origin(home, root):
    app = App.new(home, root / "origin")
    app.commit({"docs/moved.md": text_of("moved")}, *by("Ana", 2018))
    app.commit({f"{STORE}/{name}.md": text_of(name) for name in "abc"}, *by("Ana", 2019))
    app.commit({f"{STORE}/b.md": "Edited."}, *by("Bo", 2020))
    app.move(f"{STORE}/c.md", f"{STORE}/renamed.md")
    app.move("docs/moved.md", f"{STORE}/moved.md")
    return app


def test_a_fresh_clone_has_the_ages_of_its_commits(home, origin, root):
    opened(home, origin.clone(root / "clone"))
    assert edits(home) == {
        "a.md": ("Ana", "2019"),
        "b.md": ("Bo", "2020"),
        "renamed.md": ("Ana", "2019"),
        "moved.md": ("Ana", "2018"),
    }


def test_edits_commits_and_pulls_are_followed(home, origin, root):
    clone = origin.clone(root / "clone")
    opened(home, clone)
    clone.edit({f"{STORE}/a.md": "Uncommitted.", f"{STORE}/new.md": "Untracked."})
    now = edits(home.settle())
    assert now["a.md"] == now["new.md"] and now["a.md"][0] is None
    clone.commit({}, *by("Cy", 2021))
    wait_until(lambda: edits(home)["a.md"] == ("Cy", "2021"))
    origin.commit({f"{STORE}/b.md": "Again."}, *by("Di", 2022))
    clone.git("pull", "-q", "--no-rebase")
    wait_until(lambda: edits(home)["b.md"] == ("Di", "2022"))


def test_a_store_may_be_a_whole_repository(home, origin):
    opened(home, origin, "")
    assert edits(home)["README.md"][0] == "Tester"


def test_a_shallow_clone_names_no_wrong_author(home, origin, root):
    opened(home, origin.clone(root / "clone", "--depth=1"))
    assert {author for author, _ in edits(home).values()} == {None}


def test_a_synced_store_is_left_to_sync(home, origin, root):
    git(root, "init", "-q", "--bare", "remote.git")
    opened(home, origin, sync={"backend": "git", "remote": root / "remote.git"})
    assert not {"Ana", "Bo"} & {author for author, _ in edits(home).values()}
