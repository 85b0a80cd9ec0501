import json
import shutil

from memd.stores.adoption import folder_of, slug_of
from tests.harness import git, note, put, repository


def claude_memory(home, checkout):
    return home.root / ".claude/projects" / slug_of(checkout) / "memory"


def found(home, cwd, **scope):
    return sorted(entry["name"] for entry in home.client.list(cwd=cwd, **scope)["entries"])


def test_each_tools_folders_are_registered_in_place_and_bound_to_their_projects(memd):
    shop = repository(memd.root / "src/my_shop.v2", "git@example.com:Acme/Shop.git")
    blog = repository(memd.root / "src/blog")
    folders = {
        "claude": claude_memory(memd, shop),
        "claude-lost": claude_memory(memd, "/no/such/checkout"),
        "bee": memd.root / ".bee/store" / slug_of(blog),
        "bee-old": memd.root / ".bee/projects" / slug_of(shop) / "memory",
        "bee-global": memd.root / ".bee/store",
        "bee-old-global": memd.root / ".bee/memory",
        "infer": memd.root / ".infer/memory/acme-shop",
        "infer-later": memd.root / ".infer/memory/acme-api",
        "infer-global": memd.root / ".infer/memory",
    }
    files = {put(path / f"{name}.md", note(name)): note(name) for name, path in folders.items()}
    assert memd.ok("adopt", "--dry-run").count("Would adopt") == 8
    assert found(memd, shop) == []

    assert "Skipped" in memd.ok("adopt")
    everywhere = ["bee-global", "bee-old-global", "infer-global"]
    assert found(memd, shop) == sorted([*everywhere, "claude", "bee-old", "infer"])
    assert found(memd, blog) == sorted([*everywhere, "bee"])
    assert found(memd, memd.root) == everywhere
    assert {file: file.read_text() for file in files} == files
    assert {f["action"] for f in memd.json("adopt")["folders"]} == {"present", "skipped"}

    api = repository(memd.root / "api", "https://example.com/acme/api")
    assert memd.ok("adopt", cwd=api).count("Adopted") == 1
    assert "infer-later" in found(memd, api)


def test_moved_folders_are_found_and_infers_own_sync_is_respected(memd):
    assert "No memory" in memd.ok("adopt")
    put(memd.root / "moved/one.md", note())
    put(memd.root / "claude/settings.json", json.dumps({"autoMemoryDirectory": "~/moved"}))
    put(memd.root / "hive/two.md", note())
    put(memd.root / ".infer/memory/three.md", note())
    put(memd.root / ".infer/memory.yaml", "backend:\n  type: git\n  git:\n    repo: /x.git\n")
    output = memd.ok("adopt", env={"CLAUDE_CONFIG_DIR": "~/claude", "BEE_STORE_DIR": "hive"})
    assert found(memd, memd.root) == ["one", "three", "two"]
    assert "infer syncs" in output and "hand it over" in output


def test_a_slug_that_fits_two_folders_is_not_guessed(root):
    dashed, nested = repository(root / "a-b"), repository(root / "a/b")
    assert folder_of(slug_of(dashed), []) is None
    assert folder_of(slug_of(dashed), [nested]) == nested
    shutil.rmtree(nested / ".git")
    assert folder_of(slug_of(dashed), []) == dashed
    deep = root / ("x" * 250)
    assert folder_of(slug_of(deep)[:200] + "-1a2b3c", [dashed, deep]) == deep


def test_two_teammates_with_different_checkouts_share_their_claude_code_memory(root, make_home):
    origin = root / "shop.git"
    git(root, "init", "-q", "--bare", "-b", "main", origin)
    one, two = make_home("one").start(), make_home("two").start()
    checkouts = {one: one.root / "src/shop", two: two.root / "work/the shop"}
    memory = {home: claude_memory(home, checkout) for home, checkout in checkouts.items()}
    for home, name in ((one, "deploys"), (two, "tests")):
        repository(checkouts[home], origin)
        put(memory[home] / f"{name}.md", note(f"About {name}.", metadata={"type": "project"}))
        put(memory[home] / f"me-{name}.md", note("I like tea.", metadata={"type": "user"}))
        put(memory[home] / "MEMORY.md", f"- [{name}]({name}.md) - how\n")
        home.ok("adopt")
        home.ok("share", "--store", "claude-shop", "--yes", cwd=checkouts[home])
    one.ok("sync")

    assert found(one, checkouts[one]) == ["deploys", "me-deploys", "tests"]
    assert found(two, checkouts[two]) == ["deploys", "me-tests", "tests"]
    assert (memory[one] / "tests.md").read_bytes() == (memory[two] / "tests.md").read_bytes()
    for home, stranger in ((one, "me-tests"), (two, "me-deploys")):
        catalog = (memory[home] / "MEMORY.md").read_text()
        assert "(deploys.md)" in catalog and "(tests.md)" in catalog and stranger not in catalog
