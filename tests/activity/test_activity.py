import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from memd.errors import InvalidInput, NotFound
from memd.records.times import DAY
from tests.cli.terminal import screen
from tests.harness import git, put, repository
from tests.sync.members import PRIVATE


def changes(home, *keys, **params):
    found = home.settle().call("activity", **params)["changes"]
    return [tuple(change.get(key) for key in keys or ("id", "action")) for change in found]


def undo(home, place=0):
    [(id, rev)] = changes(home, "id", "rev")[place : place + 1]
    return home.client.activity_undo(id, rev)


def aged(path, days):
    os.utime(path, (time.time() - days * DAY,) * 2)


def test_a_local_store_tells_each_change_by_hand_or_on_request(home):
    put(home.root / ".gitconfig", "[user]\nname = Ana Lopez\n")
    aged(put(home.notes / "old.md", "walrus\n"), 3)
    home.start().settle()
    put(home.notes / "old.md", "walrus, ibex\n"), home.settle()
    home.client.write("new", "Herons", "They wade.", store="notes")
    (home.notes / "old.md").rename(home.notes / "moved.md"), home.settle()
    home.client.delete("notes:new")
    expected = [
        ("notes:new", "deleted", None),
        ("notes:moved", "renamed", "notes:old"),
        ("notes:new", "added", None),
        ("notes:old", "changed", None),
        ("notes:old", "added", None),
    ]
    assert changes(home, "id", "action", "was") == expected
    assert set(changes(home, "author", "shared")) == {("Ana Lopez", False)}
    assert len(changes(home, since="2d")) == 4 and len(changes(home, author="lopez")) == 5
    assert changes(home, author="Bo") == [] and home.client.activity(limit=4)["more"]
    assert changes(home, "action", id="notes:moved") == [("renamed",), ("changed",), ("added",)]
    assert [day["changes"] for day in home.client.activity(days=5)["days"]] == [0, 1, 0, 0, 4]

    home.stop(), shutil.rmtree(home.dir / "cache")
    assert changes(home.start(), "id", "action", "was") == expected


def test_what_happened_while_the_daemon_was_stopped_is_told(memd):
    for name in "abc":
        put(memd.notes / f"{name}.md", f"{name}\n")
    memd.settle().stop()
    put(memd.notes / "a.md", "walrus\n"), put(memd.notes / "d.md", "d\n")
    (memd.notes / "b.md").unlink(), (memd.notes / "c.md").rename(memd.notes / "e.md")
    news = {("a", "changed"), ("b", "deleted"), ("e", "renamed"), ("d", "added")}
    found = changes(memd.start())
    assert set(found[:4]) == {(f"notes:{name}", action) for name, action in news}
    assert len(found) == 7


def test_a_local_change_is_undone_only_from_the_very_version_that_it_replaced(memd):
    path = put(memd.notes / "a.md", "one\n\ntwo\n")
    memd.settle().client.append("notes:a", "\nthree")
    [(rev,)] = changes(memd, "rev", limit=1)
    assert "+three" in changes(memd, "diff", id="notes:a", rev=rev)[0][0]
    memd.client.edit("notes:a", "uno\n\ntwo\n\nthree\n", memd.client.get("notes:a")["revision"])
    assert not undo(memd, 1)["failed"] and path.read_text() == "uno\n\ntwo\n"

    put(path, "by hand\n")
    assert changes(memd, "undoable")[0] == (False,)
    with pytest.raises(NotFound, match="no copy"):
        undo(memd)
    path.rename(memd.notes / "b.md"), undo(memd)
    assert path.read_text() == "by hand\n" and not (memd.notes / "b.md").exists()


def test_a_teammates_changes_are_theirs_and_ones_own_are_told_once(team, daemon):
    bo, ana = daemon("bo"), daemon("ana")
    put(bo.notes / "a.md", "walrus\n"), put(bo.notes / "b.md", "ibex\n"), bo.sync(), ana.sync()
    ana.client.delete("notes:b"), ana.client.feedback("notes:a", "helpful")
    put(ana.notes / "mine.md", PRIVATE)
    keys = "id", "action", "author", "shared"
    theirs = {("notes:a", "added", "bo", True), ("notes:b", "added", "bo", True)}
    theirs.add(private := ("notes:mine", "added", "ana", False))
    assert sorted(changes(ana, *keys)) == sorted([*theirs, ("notes:b", "deleted", "ana", False)])

    ana.sync(), ana.client.append("notes:a", "heron"), ana.sync(), ana.client.append("notes:a", "x")
    assert changes(ana, "action", "author", "shared", id="notes:a") == [
        ("changed", "ana", False),
        ("changed", "ana", True),
        ("added", "bo", True),
    ]
    ana.sync(), bo.sync()
    assert [each for each in changes(ana, *keys) if not each[3]] == [private]
    assert changes(bo, *keys) == [each for each in changes(ana, *keys) if each != private]


def test_a_teammates_rename_is_one_change_and_is_undone_alone(team, daemon):
    [pat], ana = team.start({"a.md": "walrus\n"}, size=1), daemon("ana")
    pat.rename("a.md", "b.md"), pat.put("c.md", "heron\n"), pat.sync(), ana.sync()
    found = changes(ana)
    assert sorted(found) == [("notes:a", "added"), ("notes:b", "renamed"), ("notes:c", "added")]
    undo(ana, found.index(("notes:b", "renamed")))
    assert ana.files("walrus") == ["a.md"] and ana.files("heron") == ["c.md"]


def test_undoing_neither_shares_private_words_nor_loses_a_renamed_record(team, daemon):
    text = "---\ndescription: Plan\n---\none\n\ntwo\n"
    [pat], ana = team.start({"a.md": "walrus\n"}, size=1), daemon("ana")
    pat.put("plan.md", text), aged(pat.folder / "plan.md", 1), pat.sync()
    pat.rename("a.md", "b.md"), pat.sync(), pat.put("a.md", "heron\n"), pat.sync(), ana.sync()
    assert undo(ana, changes(ana).index(("notes:b", "renamed")))["failed"]
    assert ana.files("walrus") == ["b.md"] and ana.files("heron") == ["a.md"]

    private = text.replace("Plan", "Plan\nprivate: true")
    for new in (private, private + "\nsecret\n"):
        ana.client.edit("notes:plan", new, ana.client.get("notes:plan")["revision"])
    assert "privacy" in undo(ana, 1)["failed"][0]["error"]
    assert (ana.notes / "plan.md").read_text() == new


def test_an_unsent_edit_is_neither_lost_to_a_teammates_nor_taken_for_the_records_start(
    team, daemon
):
    pat = team.join()
    pat.put("a.md", "one\n\ntwo\n"), aged(pat.folder / "a.md", 2), pat.sync()
    ana = daemon("ana")
    ana.sync(), put(ana.notes / "a.md", f"{PRIVATE}one\n\ntwo\n"), ana.settle()
    pat.edit("a.md", "two", "dos"), aged(pat.folder / "a.md", 1), pat.sync(), ana.sync()
    expected = [("changed", False), ("changed", True), ("added", True)]
    assert changes(ana, "action", "shared") == expected
    ana.stop(), (ana.dir / "state/activity.sqlite").unlink()
    assert changes(ana.start(), "action", "shared") == expected
    assert changes(ana, "undoable")[0] == (False,)


def test_a_store_in_the_users_repository_names_the_commits_authors(home, root):
    put(home.root / ".gitconfig", "[user]\nname = Ana\n")
    theirs = repository(root / "theirs")
    put(theirs / "memory/a.md", "walrus\n"), put(theirs / "memory/b.md", "ibex\n")
    git(theirs, "add", "."), git(theirs, "commit", "-qm", "Start")
    git(root, "clone", "-q", theirs, root / "ours")
    home.configure(stores={"notes": {"path": root / "ours/memory"}}).start()
    assert changes(home, "author", all=True) == [("Tester",)] * 2
    put(theirs / "memory/a.md", "heron\n"), (theirs / "memory/b.md").unlink()
    git(theirs, "commit", "-qam", "More"), git(root / "ours", "pull", "-q")
    put(root / "ours/memory/c.md", "mine\n")
    assert set(changes(home, "id", "action", "author", all=True)) >= {
        ("notes:a", "changed", "Tester"),
        ("notes:b", "deleted", None),
        ("notes:c", "added", "Ana"),
    }
    for revision in ("main~", "main", "main~", "main"):
        git(root / "ours", "checkout", "-q", revision), changes(home)
    assert changes(home, "action", id="notes:a") == [("changed",), ("added",)]


def test_a_damaged_or_newer_journal_costs_no_write(memd):
    path = memd.dir / "state/activity.sqlite"
    put(path, "no database " * 100)
    memd.client.write("a", "Walrus", "Tusks.", store="notes")
    memd.run("activity")
    assert changes(memd) == [("notes:a", "added")] and path.with_suffix(".sqlite.damaged").exists()
    memd.stop()
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    memd.start().client.append("notes:a", "Whiskers.")
    assert "newer memd" in memd.run("activity").stderr and memd.files("whiskers") == ["a.md"]


def test_the_command(memd):
    empty = memd.run("activity")
    assert (empty.returncode, empty.stdout) == (0, "") and "No change" in empty.stderr
    put(memd.root / ".gitconfig", "[user]\nname = Ana\n")
    name = "-".join(["long"] * 14)
    memd.client.write(name, "Walrus", "Tusks.", store="notes")
    [row] = memd.ok("activity", name, "--since", "yesterday").splitlines()
    assert row.split("\t")[1:] == ["Ana", "added", f"notes:{name}"]
    shown = "\n".join(screen(memd, "activity"))
    assert f"notes:{name}" in shown and "just now" in shown and "Ana's agent" in shown
    assert "The authors here are: Ana" in memd.run("activity", "--author", "Bo").stderr
    with pytest.raises(InvalidInput, match="such as 7d"):
        memd.client.activity(since="soon")
