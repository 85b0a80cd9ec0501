from tests.harness import put
from tests.sync.members import numbered


def test_a_whole_change_is_taken_back_for_the_team_and_later_edits_stay(team, daemon):
    files = numbered(12) | {"kept.md": "one\n\ntwo\n", "clash.md": "owner: nobody\n"}
    [pat], ana = team.start(files, size=1), daemon("ana")
    for file in numbered(12):
        pat.forget(file)
    pat.put("new.md", "walrus\n"), pat.edit("kept.md", "one", "uno")
    pat.edit("clash.md", "nobody", "pat"), pat.sync()
    mishap = team.tip()[:8]
    pat.edit("kept.md", "two", "dos"), pat.edit("clash.md", "pat", "bo"), pat.sync()

    ana.sync()
    undone = ana.run("restore", "--undo", mishap)
    assert undone.returncode == 1 and "notes:clash: It has changed since" in undone.stderr
    assert ana.sync()["state"] == "synced" and not pat.sync().held
    assert pat.files() == files | {"kept.md": "one\n\ndos\n", "clash.md": "owner: bo\n"}
    assert [entry["id"] for entry in ana.json("restore")["entries"]] == ["notes:new"]
    assert "no one revision" in ana.run("restore", "--undo", "abcdef").stderr


def test_undoing_twice_changes_nothing_more(team, daemon):
    [pat], ana = team.start({"a.md": "walrus\n"}, size=1), daemon("ana")
    pat.rename("a.md", "b.md"), pat.sync(), ana.sync()
    ana.ok("restore", "--undo", team.tip()[:8])
    assert ana.ok("restore", "--undo", team.tip()[:8]) == ""
    assert ana.files("walrus") == ["a.md"]


def test_several_records_are_restored_and_one_failure_stops_no_other(memd):
    for name in "ab":
        put(memd.notes / f"{name}.md", "walrus\n"), memd.ok("forget", f"notes:{name}")
    done = memd.run("restore", "a", "nothing", "notes:b")
    assert done.returncode == 1 and "nothing:" in done.stderr
    assert sorted(memd.files("walrus")) == ["a.md", "b.md"]


def test_a_rename_that_was_edited_since_is_left_as_one_record(team, daemon):
    [pat], ana = team.start({"a.md": "walrus\n"}, size=1), daemon("ana")
    pat.rename("a.md", "b.md"), pat.sync(), ana.sync()
    renamed = team.tip()[:8]
    ana.client.append("notes:b", "heron")
    assert ana.run("restore", "--undo", renamed).returncode == 1
    assert ana.files("walrus") == ["b.md"]


def test_an_oversized_version_hides_no_other_and_is_never_taken_for_a_deletion(team, daemon):
    team.start({"a.md": "one\n"}, size=1)
    revisions = []
    for text in ("two\n", "large\n" * 2**20, "four\n", "five\n"):
        team.by_hand(lambda clone, text=text: put(clone / "a.md", text))
        revisions.append(team.tip()[:10])
    ana = daemon("ana")
    ana.sync()
    shown = ana.ok("history", "notes:a", "--diff")
    assert "+two" in shown and "+five" in shown and shown.count("4 MiB") == 2
    changes = ana.client.call("activity", id="notes:a", rev=revisions[2])["changes"]
    assert "4 MiB" in changes[0]["diff"] and not changes[0]["undoable"]
    for revision in revisions[1:3]:
        assert "4 MiB" in ana.run("restore", "--undo", revision).stderr
    assert ana.files("five") == ["a.md"]
