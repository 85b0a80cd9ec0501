import pytest

from memd.errors import NotFound
from memd.records import record
from memd.records.rebase import rebased
from tests.cli.terminal import type_into
from tests.harness import git, note, put, repository


@pytest.fixture
def strict(home):
    return home.configure(policy={"level": "strict", "auto_approve": ["scratch-*"]}).start()


def waiting(home):
    return home.call("review.list")["items"]


def rebase(old, new, current):
    return rebased("a.md", old, new, current)


@pytest.mark.parametrize(
    ("old", "new", "current", "result"),
    [
        (b"a\n", b"a\nsame\nc\n", b"a\nsame\nb\n", b"a\nsame\nb\nsame\nc\n"),
        (b"a", b"a\nc\n", b"a\nb\n", b"a\nb\nc\n"),
        (b"a\n", b"a\nc\n", b"A\r\n", b"A\r\nc\r\n"),
        (b"a\n\nb\n", b"A\n\nb\n", b"a\n\nB\n", b"A\n\nB\n"),
        (b"a\n", b"b\n", None, b"b\n"),
        (b"a\n", b"a\nb\n", b"a\nb\n", b"a\nb\n"),
    ],
)
def test_a_write_follows_a_file_that_has_moved_on(old, new, current, result):
    assert rebase(old, new, current) == ("a.md", result)


def test_a_clash_with_a_record_that_became_private_stays_private():
    file, data = rebase(b"a\n", b"b\n", note("c", private=True).encode())
    assert file.startswith("a.conflict-")
    assert record.parse(file, data).header.private


def test_a_write_waits_unseen_through_a_crash_until_it_is_approved(strict):
    project = repository(strict.root / "shop")
    entry = strict.client.write("plan", "The plan", "Ship the zebra.", cwd=project)
    retry = strict.client.write("plan", "The plan", "Ship the zebra.", cwd=project)
    assert strict.files("zebra", cwd=project) == []
    strict.kill()
    strict.start()

    assert strict.client.status()["review"] == 1
    [item] = strict.json("review")["items"]
    assert item["id"] == entry["review"] == retry["review"]
    assert (item["kind"], item["action"]) == ("write", "add")
    assert "+Ship the zebra.\n" in item["diff"]
    strict.ok("review", "approve", item["id"])
    assert strict.files("zebra", cwd=project) == ["plan.md"]
    assert waiting(strict) == []


def test_approved_globs_and_people_need_no_review(strict):
    assert "review" not in strict.client.write("scratch-1", "S", "Words.", store="notes")
    status, shown = type_into(strict, "remember", "Typed by a person", keys="")
    assert (status, waiting(strict)) == (0, [])
    assert "Saved" in shown


def test_held_appends_all_land_in_order_beside_an_edit(strict):
    log = put(strict.notes / "log.md", "Start.\n")
    ids = [strict.client.append("notes:log", f"Step {n}.\nOK")["review"] for n in range(3)]
    log.write_text("Begin.\nMine.\n")
    strict.call("review.approve", ids=ids[::-1])
    assert log.read_text() == "Begin.\nMine.\nStep 0.\nOK\nStep 1.\nOK\nStep 2.\nOK\n"


def test_a_clash_keeps_both_sides(strict):
    plan = put(strict.notes / "plan.md", note("Monday.", description="Plan"))
    held = strict.client.write("plan", "Plan", "Tuesday.", store="notes", overwrite=True)
    plan.write_text(note("Friday.", description="Plan"))
    assert ".conflict-" in waiting(strict)[0]["file"]
    strict.call("review.approve", ids=[held["review"]])
    [conflict] = strict.client.conflicts()["conflicts"]
    assert strict.client.get(conflict["id"])["body"] == "Friday.\n"
    assert strict.client.get(conflict["copy"])["body"] == "Tuesday.\n"


def test_a_deletion_takes_only_words_that_the_reviewer_saw(strict):
    plan = put(strict.notes / "plan.md", "Old.\n")
    first = strict.call("delete", id="notes:plan")["review"]
    plan.write_text("Old.\nNew.\n")
    with pytest.raises(NotFound):
        strict.call("review.approve", ids=[first])
    [item] = waiting(strict)
    assert "-New." in item["diff"]
    strict.call("review.approve", ids=[item["id"]])
    assert not plan.exists()


def test_a_rejected_write_can_be_restored(strict):
    strict.client.write("idea", "Idea", "Rewrite it all.", store="notes")
    strict.ok("review", "reject", "--all")
    assert not (strict.notes / "idea.md").exists()
    assert [(e["id"], e["reason"]) for e in strict.call("trash")["entries"]] == [
        ("notes:idea", "rejected")
    ]
    strict.call("restore", id="notes:idea", by_person=True)
    assert strict.client.get("notes:idea")["body"] == "Rewrite it all.\n"


def test_a_write_that_cannot_land_keeps_waiting_and_holds_up_no_other(strict):
    for name in ("first", "second"):
        strict.client.write(name, "D", "Words.", store="notes")
    strict.call("policy.set", always_block=["first.md"])
    done = strict.run("review", "approve", "--all")
    assert done.returncode == 1
    assert "blocked by the policy" in done.stderr
    assert [path.name for path in strict.notes.iterdir()] == ["second.md"]

    strict.call("store.remove", name="notes")
    [item] = waiting(strict)
    assert strict.call("review.reject", ids=[item["id"]])["failed"] == []


def test_a_terminal_asks_about_each_change(strict):
    for name in ("one", "two", "three"):
        strict.client.write(name, "D", f"Text \x1b[2J of {name}.", store="notes")
    status, shown = type_into(strict, "review", keys="what\ns\na\nr\n")
    assert status == 0
    assert "of three." in shown
    assert "\x1b[2J" not in shown
    assert [path.name for path in strict.notes.iterdir()] == ["two.md"]
    assert [item["file"] for item in waiting(strict)] == ["one.md"]


def test_a_diff_shows_what_only_a_model_would_read(strict):
    strict.client.write("plain", "D", "Café\U000e0072\U000e006d\u200b 日本", store="notes")
    assert "+Café<U+E0072><U+E006D><U+200B> 日本" in strict.ok("review", "list")


def test_strict_between_two_homes(make_home, root):
    remote = root / "remote.git"
    git(root, "init", "-q", "--bare", "-b", "main", remote)
    careful, mate = make_home("careful"), make_home("mate")
    policy = {"level": "strict", "always_block": ["hr/"]}
    for home, tables in ((careful, {"policy": policy}), (mate, {})):
        sync = {"backend": "git", "remote": remote, "pull_seconds": 3600}
        home.configure(stores={"notes": {"path": home.notes, "sync": sync}}, **tables).start()
    for file in ("good.md", "bad.md", "hr/theirs.md"):
        put(mate.notes / file, note(f"Zebra in {file}."))
    for file in ("outgoing.md", "hr/ours.md"):
        put(careful.notes / file, note("Ours."))
    careful.client.write("agent", "D", "From an agent.", store="notes")
    mate.client.sync()
    careful.client.sync()

    def on_remote():
        return set(git(remote, "ls-tree", "-r", "--name-only", "main").split())

    assert on_remote() == {"good.md", "bad.md", "hr/theirs.md", "outgoing.md"}
    assert careful.files("zebra") == []
    items = {item["file"]: item for item in waiting(careful)}
    assert items.keys() == {"good.md", "bad.md", "agent.md"}
    assert "+Zebra in good.md." in items["good.md"]["diff"]

    careful.ok("review", "approve", items["good.md"]["id"], items["agent.md"]["id"])
    careful.ok("review", "reject", items["bad.md"]["id"])
    assert careful.files("zebra") == ["good.md"]
    careful.client.sync()
    mate.client.sync()
    assert waiting(careful) == []
    assert not (careful.notes / "bad.md").exists()
    assert not (careful.notes / "hr/theirs.md").exists()
    assert (mate.notes / "bad.md").exists()
    assert mate.client.get("notes:agent")["body"] == "From an agent.\n"
    assert "hr/ours.md" not in on_remote()
