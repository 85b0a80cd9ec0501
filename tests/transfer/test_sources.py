import re

import pytest

from memd.api.transfer import IngestParams
from memd.records.merge import merge
from memd.transfer import documents
from memd.transfer.ingest import ingest
from tests.harness import git, note, put, repository

ORIGIN = "https://example.com/acme/shop.git"


def guide(folder, origin=ORIGIN):
    return put(repository(folder, origin) / "docs/guide.md", "Walrus\n")


def ingested(local, file, body="Walrus"):
    return ingest(local.stores, IngestParams(source=str(file), body=body, store="notes"))


def test_teammates_get_the_same_record_without_their_folders(make_home, root):
    ana, bo = make_home("ana"), make_home("bo")
    file = guide(root / "ana/src/shop")
    guide(root / "bo/work", "git@example.com:Acme/shop")
    ana.start(), bo.start()
    one = ana.json("ingest", file, "--store", "notes")
    other = bo.json("ingest", "guide.md", "--store", "notes", cwd=root / "bo/work/docs")
    text = (ana.notes / one["file"]).read_text()
    assert (one["file"], text) == (other["file"], (bo.notes / other["file"]).read_text())
    assert re.search(r'^source: "?shop@[0-9a-f]{6}/docs/guide\.md"?$', text, re.MULTILINE)


@pytest.mark.parametrize("base", [None, "2031-01-01"])
def test_ingests_on_different_days_merge(base):
    def on(day):
        return day and documents.ingested(None, "a", "shop@3fa9c1/a.md", "A", "Text", day)

    assert merge("a.md", on(base), on("2031-05-02"), on("2031-05-01")) == on("2031-05-02")


def test_work_trees_and_clones_share_a_record_and_other_projects_do_not(local, root):
    first = ingested(local, guide(root / "shop", None))
    git(root / "shop", "add", ".")
    git(root / "shop", "commit", "-m", "Guide")
    git(root / "shop", "worktree", "add", str(root / "feature"))
    git(root, "clone", "shop", "clone")
    for folder in ("feature", "clone"):
        assert ingested(local, root / folder / "docs/guide.md")["file"] == first["file"]
    assert root.name not in (local.notes / first["file"]).read_text()
    git(root / "shop", "remote", "add", "origin", ORIGIN)
    assert ingested(local, root / "shop/docs/guide.md")["file"] == first["file"]
    assert not ingested(local, guide(root / "b/shop", "https://example.com/b/shop"))["updated"]


def test_an_ignored_file_does_not_replace_a_teammates(local, root):
    for clone in ("ana", "bo"):
        put(repository(root / clone, ORIGIN) / ".gitignore", "tmp/\n")
        assert not ingested(local, put(root / clone / "tmp/notes.md", clone), clone)["updated"]
    assert ingested(local, root / "bo/tmp/notes.md")["updated"]


def test_a_fork_goes_by_the_upstream_whose_store_it_is(local, root):
    theirs, mine = guide(root / "shop"), guide(root / "fork", "https://example.com/bo/shop")
    git(root / "fork", "remote", "add", "upstream", ORIGIN)
    local.configure(stores={"notes": {"path": str(local.notes), "project": str(root / "shop")}})
    assert ingested(local, mine)["file"] == ingested(local, theirs)["file"]


def test_a_file_outside_a_repository_names_no_folder(local, root):
    one, other = (ingested(local, put(root / each / "a.md", "A"))["file"] for each in "xy")
    assert one != other and ingested(local, root / "x/a.md")["file"] == one
    assert re.search(r'source: "?local@[0-9a-f]{12}/a\.md', (local.notes / one).read_text())


@pytest.mark.parametrize(
    ("folder", "is_the_same"),
    [("shop", True), ("clone", True), ("gone/shop", True), ("gone/till", False), ("b/shop", False)],
)
def test_a_record_that_names_a_whole_path_is_updated(local, root, folder, is_the_same):
    file = guide(root / "shop")
    guide(root / "clone")
    guide(root / "b/shop", "https://example.com/b/shop")
    sync = {"backend": "git", "remote": str(root / "team.git")}
    local.configure(stores={"notes": {"path": str(local.notes), "sync": sync}})
    local.add(old=note("Heron", source=f"{root}/{folder}/docs/guide.md"))
    entry = ingested(local, file)
    assert (entry["file"] == "old.md") == is_the_same
    text = (local.notes / entry["file"]).read_text()
    assert text.endswith("Walrus\n") and str(root) not in text
