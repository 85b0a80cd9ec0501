import pytest

from memd import MemdError
from memd.stores.projects import project_of
from tests.harness import git, put, repository


def slug(folder, origin):
    return project_of(repository(folder, origin)).slug


def test_a_slug_is_alike_for_all_spellings_of_one_origin(root):
    urls = [
        "git@example.com:Acme/shop.git",
        "https://user:secret@example.com/acme/shop/",
        "ssh://git@example.com:2222/acme/shop.git",
    ]
    assert len({slug(root / str(i), url) for i, url in enumerate(urls)}) == 1
    assert slug(root / "a", "h.example:acme/a-b") != slug(root / "b", "h.example:acme-a/b")


def test_work_trees_share_a_project_without_an_origin(root):
    main = repository(root / "main")
    git(main, "commit", "-q", "--allow-empty", "-m", "Start")
    git(main, "worktree", "add", "-q", root / "tree")
    assert project_of(root / "tree").slug == project_of(main / "deep/er").slug
    assert project_of(root) is None


def test_projects_stay_apart_and_global_stores_show_everywhere(memd, root):
    shop = repository(root / "shop", "git@example.com:acme/shop.git")
    clone = repository(root / "clone", "https://example.com/acme/shop")
    blog = repository(root / "blog")

    def stores(**scope):
        return sorted(hit["store"] for hit in memd.client.search("walrus", **scope)["hits"])

    assert stores(cwd=shop) == []
    assert not (memd.dir / "projects").exists()
    assert not (memd.dir / "brain").exists()
    own = memd.client.write("a", "d", "walrus", cwd=shop)["store"]
    assert memd.client.write("b", "d", "walrus", cwd=root)["store"] == "brain"
    for _ in ("now", "after a restart"):
        assert stores(cwd=clone) == stores(cwd=blog, all=True) == ["brain", own]
        assert stores(cwd=blog) == stores() == ["brain"]
        memd.stop()
        memd.start()


def test_a_repositorys_own_memory_counts_once_it_is_trusted(memd, root):
    shop = repository(root / "shop")
    put(shop / ".memd/memory/a.md", "walrus")
    assert memd.files("walrus", cwd=shop) == []
    memd.ok("store", "add", shop / ".memd/memory")
    assert (memd.files("walrus", cwd=shop), memd.files("walrus")) == (["a.md"], [])
    assert memd.client.write("b", "d", "x", cwd=shop)["path"] == str(shop / ".memd/memory/b.md")


def test_the_clients_store_dir_comes_first(memd, root):
    variable = {"MEMD_STORE_DIR": str(root / "mine")}
    entry = memd.json("remember", "walrus", env=variable)
    assert entry["path"] == str(root / "mine/walrus.md")
    assert "walrus" in memd.ok("search", "walrus", env=variable)
    assert memd.files("walrus") == []
    memd.stop()
    assert memd.start().client.get(entry["id"])["body"] == "walrus\n"
    for bad in ("/", "/usr", "relative/dir", str(memd.root)):
        with pytest.raises(MemdError, match="MEMD_STORE_DIR"):
            memd.call("search", query="x", cwd=root, store_dir=bad)


def test_a_store_inside_another_is_no_part_of_it(memd, root):
    put(memd.notes / "shop/a.md", "walrus")
    assert memd.settle().files("walrus") == ["shop/a.md"]
    memd.ok("store", "add", memd.notes / "shop", "--project", repository(root / "shop"))
    assert (memd.settle().files("walrus"), memd.files("walrus", cwd=root / "shop")) == (
        [],
        ["a.md"],
    )
    with pytest.raises(MemdError, match="another store"):
        memd.client.get("notes:shop/a")
    memd.ok("store", "remove", "shop")
    assert memd.settle().files("walrus") == ["shop/a.md"]


def test_a_store_is_seen_in_the_projects_that_use_it_and_is_none_of_theirs(memd, root):
    shop = repository(root / "shop", "git@example.com:acme/shop.git")
    clone = repository(root / "clone", "https://example.com/acme/shop")
    blog, plain = repository(root / "blog"), root / "plain"
    put(root / "org/rule.md", "walrus")
    sync = {"backend": "git", "remote": repository(root / "remote"), "branch": "memd"}
    memd.configure(stores={"org": {"path": root / "org", "used_in": [shop, plain], "sync": sync}})
    memd.settle()
    for folder in (shop, clone, plain / "deep"):
        assert memd.files("walrus", cwd=folder) == ["rule.md"]
        assert memd.client.write(folder.name, "d", "heron", cwd=folder)["store"] != "org"
    assert memd.files("walrus", cwd=blog) == memd.files("walrus") == []
    git(shop, "commit", "-q", "--allow-empty", "-m", "Start")
    git(shop, "switch", "-q", "-c", "feature")
    entry = memd.client.write("b", "d", "heron", cwd=shop, store="org")
    assert "feature" not in (root / "org" / entry["file"]).read_text()
