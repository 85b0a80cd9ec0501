import json
import os
import shutil
from pathlib import Path

import pytest

from memd.stores.adoption import folder_of, slug_of
from tests.harness import git, note, put, repository, wait_until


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
    assert "No memory" in memd.run("adopt").stderr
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


def test_infers_one_catalog_lists_the_records_of_its_project_folders(memd):
    shop = repository(memd.root / "shop", "git@example.com:acme/shop.git")
    put(memd.root / ".infer/memory/acme-shop/old.md", note())
    old, other = "- [acme-shop/old](acme-shop/old.md) - Old\n", "- [gone/x](gone/x.md)\n"
    catalog = put(memd.root / ".infer/memory/MEMORY.md", f"# Memory Index\n\n{old}{other}")
    memd.ok("adopt", cwd=shop)
    saved = put(catalog.parent / "acme-shop/new.md", note(description="New"))
    os.utime(saved, (1, 1))  # its agent has had the time to add a line
    new = "- [acme-shop/new](acme-shop/new.md) - New\n"
    wait_until(lambda: catalog.read_text() == f"# Memory Index\n\n{old}{other}{new}")
    memd.ok("forget", "infer-shop:old")
    memd.settle()
    assert catalog.read_text() == f"# Memory Index\n\n{other}{new}"
    assert os.listdir(saved.parent) == ["new.md"]


def test_no_other_catalog_lists_an_inner_stores_records(memd):
    catalog = put(memd.notes / "MEMORY.md", "# Memory Index\n")
    memd.ok("store", "add", put(memd.notes / "inner/mine.md", note()).parent)
    memd.settle()
    assert catalog.read_text() == "# Memory Index\n"


@pytest.mark.parametrize(
    "origin", [None, "ssh://git@example.com/acme/shop.git", "https://example.com/a/b/shop"]
)
def test_infers_folder_named_after_the_working_folder_is_bound(memd, origin):
    shop = repository(memd.root / "My Shop", origin)
    (shop / "backend").mkdir()
    put(memd.root / ".infer/memory/my-shop/top.md", note())
    put(memd.root / ".infer/memory/backend/below.md", note())
    put(memd.root / ".infer/memory/MEMORY.md", "# Memory Index\n")
    memd.ok("adopt")
    assert found(memd, shop) == []
    memd.ok("adopt", cwd=shop / "backend")
    assert found(memd, shop) == ["below", "top"]
    assert found(memd, memd.root) == []


def test_infers_folder_is_not_bound_by_a_name_that_proves_nothing(memd):
    twins = [repository(memd.root / owner / "api") for owner in ("mine", "theirs")]
    hosted = repository(memd.root / "web", "https://example.com/acme/web")
    known = {"projects": {str(path): {} for path in (*twins, hosted, memd.root)}}
    put(memd.root / ".claude.json", json.dumps(known))
    for name in ("api", "web", memd.root.name):
        put(memd.root / ".infer/memory" / name / "fact.md", note())
    folders = {Path(f["path"]).name: f for f in memd.json("adopt", cwd=twins[0])["folders"]}
    assert [folder["project"] for folder in folders.values()] == [None] * 3
    assert "several projects" in folders["api"]["notes"][0]


@pytest.mark.parametrize(
    ("settings", "shell"),
    [
        ("dir: ${FACTS}\nbackend:\n  type: $KIND\n  git:\n    repo: ${TOKEN}\n", {"KIND": "git"}),
        ('dir: "$FACTS"\r\nbackend: {type: git, git: {repo: ${TOKEN}}}\r\n', {}),
        ("dir: /elsewhere\n", {"INFER_MEMORY_DIR": "facts", "INFER_MEMORY_BACKEND_TYPE": "git"}),
    ],
)
def test_infers_settings_take_the_variables_of_the_users_shell(memd, settings, shell):
    facts = put(memd.root / "facts/one.md", note()).parent
    put(memd.root / ".infer/memory.yaml", settings)
    shell = shell | {"FACTS": str(facts), "TOKEN": "hunter2"}
    assert f"infer syncs {facts}" in memd.ok("adopt", "--dry-run", env=shell)
    assert not (memd.dir / "state/infer.json").exists()
    memd.ok("adopt", env=shell)
    assert found(memd, memd.root) == ["one"]
    assert "hunter2" not in (memd.dir / "state/infer.json").read_text()
    git(memd.root, "init", "-q", "--bare", "team.git")
    shared = memd.run("share", "--store", "infer", "--remote", memd.root / "team.git", "--yes")
    assert "infer syncs" in shared.stdout + shared.stderr


@pytest.fixture
def shop(home):
    """A project that tracks the folders of three tools."""
    shop = repository(home.root / "shop", "git@example.com:acme/shop.git")
    put(shop / ".claude/agent-memory/reviewer/style.md", note())
    put(shop / ".claude/agent-memory/reviewer/MEMORY.md", "# Mine\n")
    put(shop / ".serena/memories/layout.md", "# Layout\n")
    rule = "---\ndescription:\nglobs: {}\nalwaysApply: {}\n---\n{}\n"
    put(shop / ".cursor/rules/always.mdc", rule.format("*.css", "true", "Be brief."))
    put(shop / ".cursor/rules/sql.mdc", rule.format("*.sql,db/**", "false", "Whole cents."))
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "Start")
    return shop


def test_a_projects_own_folders_are_indexed_in_place_and_left_as_they_are(memd, shop):
    put(shop / ".git/info/exclude", "agent-memory-local\n")
    put(shop / ".claude/agent-memory-local/tester/ports.md", note())
    put(memd.root / ".claude/agent-memory/writer/tone.md", note())
    put(memd.root / ".cursor/rules/stray.mdc", note())
    assert [f["store"] for f in memd.json("adopt")["folders"]] == ["claude-agents"]
    memd.ok("adopt", cwd=shop / ".serena")
    memd.settle()
    assert found(memd, shop) == ["always", "layout", "ports", "sql", "style", "tone"]
    assert found(memd, repository(memd.root / "blog")) == ["tone"]
    assert git(shop, "status", "--porcelain") == ""

    config = (memd.dir / "config.toml").read_text()
    git(memd.root, "clone", "-q", shop, "clone")
    git(memd.root / "clone", "remote", "set-url", "origin", "https://example.com/acme/shop")
    git(shop, "worktree", "add", "-q", memd.root / "linked")
    for checkout in (shop, memd.root / "clone", memd.root / "linked"):
        assert {f["action"] for f in memd.json("adopt", cwd=checkout)["folders"]} == {"present"}
    assert (memd.dir / "config.toml").read_text() == config


@pytest.mark.parametrize("included", [".cursor/rules", ".cursor", "."])
def test_a_folder_that_a_store_of_the_project_has_is_not_taken_again(memd, shop, included):
    memd.ok("store", "add", shop / included, "--name", "included", "--project", shop)
    (cursor,) = (f for f in memd.json("adopt", cwd=shop)["folders"] if f["tool"] == "cursor")
    assert cursor["store"] == ("cursor-shop" if included == "." else "included")
    assert found(memd, shop).count("always") == 1


def test_a_link_out_of_the_project_is_not_followed(memd):
    shop = repository(memd.root / "shop")
    (shop / ".cursor").mkdir()
    (shop / ".cursor/rules").symlink_to(put(memd.root / "diary/today.md", note()).parent)
    assert "A link in the project" in memd.ok("adopt", cwd=shop)
    assert found(memd, shop) == []


def test_cursors_rules_reach_an_agent_where_they_apply(memd, shop):
    def told(event, **facts):
        payload = {"hook_event_name": event, "session_id": "one", "cwd": str(shop)} | facts
        return memd.ok("hook", input=json.dumps(payload))

    def on_reading(file):
        path = str(put(shop / file, "text\n"))
        return told("PostToolUse", tool_name="Read", tool_input={"file_path": path})

    memd.ok("adopt", cwd=shop)
    start = wait_until(lambda: told("SessionStart", source="startup"))
    assert "Be brief." in start and "Whole cents." not in start
    assert "Whole cents." not in on_reading("src/app.py")
    assert "Whole cents." in wait_until(lambda: on_reading("src/schema.sql"))


@pytest.mark.parametrize("adopt_first", [False, True])
def test_a_folder_that_the_team_includes_is_one_store(root, memd, shop, adopt_first):
    git(root, "init", "-q", "--bare", "team.git")
    put(shop / ".memd.toml", f'remote = "{root}/team.git"\ninclude = [".cursor/rules"]\n')
    commands = [("share", "--yes"), ("adopt",)]
    for command in reversed(commands) if adopt_first else commands:
        memd.ok(*command, cwd=shop)
    memd.settle()
    assert found(memd, shop) == ["always", "layout", "sql", "style"]
    assert git(shop, "status", "--porcelain") == "?? .memd.toml\n"
