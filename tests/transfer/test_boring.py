import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest

from memd.errors import NotFound
from memd.rubrics.checklists import Item, items_in
from memd.transfer import boring
from tests.harness import put, repository

YAML = "ModuleNotFoundError: No module named 'yaml'"


def save(path, content, encoding="utf-8"):
    return put(path, json.dumps(content).encode(encoding))


def read(folder):
    return boring.read([boring.Source(folder)])


def tree(*folders):
    return {p: p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def shop(home):
    """A project of a user who has worked with Boring."""
    brain, shop = home.root / ".boring/brain", repository(home.root / "shop")
    now = datetime.now().isoformat()
    known = {"error": YAML, "solution": "pip install pyyaml", "confidence": 0.9, "occurrences": 5}
    save(
        brain / "patterns/python.json", {"error_patterns": [known, {"error": "No cure"}]}, "utf-16"
    )
    put(brain / "patterns/broken.json", "{")
    style = {"pattern_type": "code_style", "context": "Opening files", "solution": "Use pathlib"}
    save(home.root / ".boring_brain/global_patterns.json", [style | {"last_used": now}])
    put(brain / "rubrics/review.md", "- [ ] Has tests\n")
    policy = {"level": "STRICT", "auto_approve_patterns": ["docs/*"], "always_block_patterns": []}
    save(brain / "shadow_config.json", policy, "utf-8-sig")
    memory = shop / ".boring/memory"
    score = {"timestamp": time.time(), "score": 4.5, "issues_count": 2, "commit_hash": "abc1234"}
    save(memory / "quality_history.json", [score, {"score": "n/a"}])
    messages = [{"role": "user", "content": "Add the zebra"}, {"role": "model", "content": "Done"}]
    save(memory / "sessions/one.json", {"created_at": now, "messages": messages})
    with closing(sqlite3.connect(memory / "memory.db")) as database, database:
        database.execute("PRAGMA journal_mode = WAL")
        columns = "error_type, error_message, solution, occurrence_count, last_seen"
        database.execute(f"CREATE TABLE error_patterns ({columns})")
        rows = [
            ("ModuleNotFoundError", "No module named 'yaml'", "pip install pyyaml", 7, now),
            ("KeyError", "'port'", "Set PORT", None, None),
        ]
        database.executemany("INSERT INTO error_patterns VALUES (?, ?, ?, ?, ?)", rows)
    return shop


def test_everything_is_converted_once(home, shop):
    theirs = tree(home.root / ".boring", shop / ".boring")
    rehearsal = home.start().call("import.boring", cwd=shop, dry_run=True)
    assert home.client.list()["total"] == 0
    assert home.call("policy.get")["level"] == "enabled"

    report = home.json("import", "--from", "boring", cwd=shop)
    assert report == rehearsal
    added = {part["name"]: part["added"] for part in report["parts"]}
    assert added == {"patterns": 3, "rubrics": 1, "quality history": 1, "conversations": 1}
    causes = ("broken.json: It is not valid JSON", "no solution", "lacks a score")
    for cause, skipped in zip(causes, report["skipped"], strict=True):
        assert cause in skipped
    [match] = home.client.fix(YAML)["matches"]
    assert (match["solution"], match["occurrences"]) == ("pip install pyyaml", 7)
    assert match["confident"]
    assert match["confidence"] == pytest.approx(0.9, abs=0.01)
    assert home.call("rubric.get", name="review")["items"][0]["text"] == "Has tests"
    assert home.call("policy.get")["level"] == "strict"
    [score] = home.call("quality.list", cwd=shop)["scores"]
    assert (score["score"], score["issues"], score["commit"]) == (90, 2, "abc1234")
    assert "Add the zebra" in home.ok("conversations", "list", cwd=shop)

    home.call("delete", id=match["id"], by_person=True)
    ours = tree(home.dir / "brain")
    again = home.call("import.boring", cwd=shop)
    assert (sum(part["added"] for part in again["parts"]), again["settings"]) == (0, [])
    assert tree(home.dir / "brain") == ours
    assert tree(home.root / ".boring", shop / ".boring") == theirs


def test_the_brain_can_be_elsewhere_or_missing(memd, root):
    with pytest.raises(NotFound, match="Name one"):
        memd.call("import.boring", cwd=memd.root)
    put(root / "moved/rubrics/a.md", "- [ ] A")
    elsewhere = {"BORING_BRAIN_PATH": str(root / "moved")}
    assert "rubrics: 1 added" in memd.ok("import", "--from", "boring", env=elsewhere)
    assert "1 already here" in memd.ok("import", "--from", "boring", root / "moved")


def test_a_named_folder_knows_its_project(root):
    memory = root / "shop/.boring/memory"
    memory.mkdir(parents=True)
    for folder in (root / "shop", memory.parent, memory):
        assert boring.Source(memory, root / "shop") in boring.sources_at(folder, root)
    assert boring.Source(memory, None) in boring.sources_at(memory, root / "shop")


def test_json_rubrics_become_checklists(root):
    criteria = [{"name": "clarity", "description": "No\nriddles", "weight": 15}, {"name": "tests"}]
    save(root / "rubrics/plan.json", {"name": "plan", "criteria": criteria})
    [rubric] = read(root).rubrics
    assert rubric.file == "rubrics/plan.md"
    assert items_in(rubric.data.decode()) == [Item("clarity: No riddles", None, 15), Item("tests")]


def test_a_guided_session_keeps_its_goal_and_its_steps(root):
    steps = [{"description": "Write the form", "status": "completed"}]
    save(root / "sessions/a.json", {"session_id": "s1", "goal": "Login", "steps": steps})
    [session] = read(root).sessions
    assert (session.id, [turn.kind for turn in session.turns]) == ("s1", ["prompt", "reply"])
    assert "Write the form" in session.turns[1].text


@pytest.mark.parametrize("junk", [None, 7, "text", [[]], {"level": 1, "messages": 2, "x": [3]}])
def test_files_of_the_wrong_shape_are_reported(root, junk):
    files = ("patterns/a.json", "rubrics/a.json", "quality_history.json", "db.sqlite", "other.txt")
    for file in files:
        save(root / file, junk)
    save(root / "shadow_config.json", {"level": "paranoid", "always_block_patterns": [3, "a"]})
    found = read(root)
    assert all(any(file in line for line in found.skipped) for file in files)
    assert found.policies == [{"always_block": ["a"]}]
    assert found.patterns == found.rubrics == found.scores == []


@pytest.mark.parametrize("named", [None, ".", ".boring/memory"])
def test_a_projects_strict_level_outranks_the_brains(memd, named):
    shop = repository(memd.root / "shop")
    (shop / ".boring/memory").mkdir(parents=True)
    save(
        shop / ".boring/memory/shadow_config.json",
        {"level": "ENABLED", "auto_approve_patterns": "a"},
    )
    put(shop / ".boring_shadow_mode", "strict\r\n".encode("utf-16"))
    shown = memd.ok("import", "--from", "boring", *filter(None, [named]), cwd=shop)
    assert 'policy.level = "strict"' in shown
    policy = memd.call("policy.get")
    assert (policy["level"], policy["auto_approve"]) == ("strict", ["a"])


@pytest.mark.parametrize(
    ("theirs", "ours", "said"),
    [
        ("STRICT", {"level": "enabled"}, 'stays "enabled", not "strict"'),
        ("DISABLED", {}, "DISABLED is not taken"),
        ("paranoid", {}, "none of DISABLED, ENABLED and STRICT"),
        ("ENABLED", {}, "import there too"),
    ],
)
def test_a_level_that_is_not_taken_is_named(home, theirs, ours, said):
    shop = put(home.root / "shop/.boring_shadow_mode", theirs).parent
    report = home.configure(policy=ours).start().call("import.boring", path=shop)
    assert said in " ".join(report["notes"] + report["skipped"])
    assert home.call("policy.get")["level"] == "enabled"
