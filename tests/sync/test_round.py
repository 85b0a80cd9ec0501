import os
import shutil

import pytest

from memd.errors import StorageError
from memd.records import files
from memd.records.names import fold
from memd.sync import folder, ledger
from memd.sync.folder import Folder
from tests.harness import git, put, wait_until
from tests.sync.members import numbered

TEXT = "one\ntwo\nthree\nfour\nfive\n"


def test_a_clash_leaves_the_remotes_version_under_the_name_and_ours_beside_it(team):
    ana, bo = team.start({"a.md": "owner: nobody\n"})
    ana.edit("a.md", "nobody", "ana"), bo.edit("a.md", "nobody", "bo")
    notes = team.converge()
    assert notes.pop("a.md") == "owner: ana\n"
    [(copy, text)] = notes.items()
    assert copy.startswith("a.conflict-") and text == "owner: bo\n"


@pytest.mark.parametrize("first", [0, 1])
def test_an_edit_beats_a_deletion_and_follows_a_rename(team, first):
    ana, bo = members = team.start({"a.md": "a\n", "b.md": TEXT, "c.md": "c\n"})
    ana.remove("a.md"), ana.rename("b.md", "ops/B.md"), ana.edit("ops/B.md", "one", "1")
    bo.edit("a.md", "a", "A"), bo.edit("b.md", "five", "5")
    members[first].sync()
    assert team.converge() == {"a.md": "A\n", "ops/B.md": "1\ntwo\nthree\nfour\n5\n", "c.md": "c\n"}


def test_what_a_pull_replaces_or_deletes_is_in_the_trash(team):
    ana, bo = team.start({"a.md": "old\n", "x/b.md": "b\n", "c.md": "c\n"})
    ana.put("a.md", "new\n"), ana.remove("x/b.md")
    team.converge()
    kept = [bo.trash.versions(file)[0] for file in ("a.md", "x/b.md")]
    assert [(v.reason, v.path.read_text()) for v in kept] == [
        ("replaced", "old\n"),
        ("deleted", "b\n"),
    ]
    assert not (bo.folder / "x").exists()


def test_a_save_during_the_round_is_neither_overwritten_nor_left_unsent(team):
    ana, bo = team.start({"a.md": TEXT})
    ana.edit("a.md", "one", "1"), ana.sync()
    bo.before_writing = lambda: bo.edit("a.md", "five", "5")
    bo.sync()
    assert bo.outcome.again and bo.files() == {"a.md": TEXT.replace("five", "5")}
    bo.before_writing = lambda: None
    bo.sync()
    assert team.converge() == {"a.md": "1\ntwo\nthree\nfour\n5\n"}


@pytest.mark.parametrize("saved", ["Deploy on Mondays.\n", "Nothing ships untested.\n", ""])
def test_a_correction_of_what_was_just_pulled_stands(team, saved):
    ana, bo = team.start({"a.md": TEXT})
    ana.put("a.md", TEXT + "Deploy on Fridays.\n")
    team.converge()
    bo.put("a.md", corrected := TEXT.replace("one", "1") + saved)
    assert team.converge() == {"a.md": corrected}


def test_deleting_a_line_that_was_just_pulled_works(team):
    ana, bo = team.start({"a.md": TEXT})
    ana.put("a.md", TEXT + "six\n")
    team.converge()
    bo.put("a.md", TEXT), bo.sync()
    assert team.converge() == {"a.md": TEXT}


def test_an_old_copy_that_joins_catches_up_and_revives_nothing(team):
    old = {"a.md": "v1\n", "gone.md": "gone\n"}
    [ana] = team.start(old, size=1)
    ana.put("a.md", "v2\n"), ana.remove("gone.md"), ana.sync()
    bo = team.join()
    for file, text in (old | {"own.md": "own\n"}).items():
        bo.put(file, text)
    bo.sync()
    assert team.converge() == {"a.md": "v2\n", "own.md": "own\n"}


@pytest.mark.parametrize("part", ["", "ledger", "chronicle.db", "repo.git", "repo.git/objects"])
@pytest.mark.parametrize("damage", ["removed", "garbled"])
def test_lost_or_damaged_state_is_made_good(team, part, damage):
    ana, bo = team.start({"a.md": "v1\n", "b.md": "b\n"})
    ana.put("a.md", "v2\n"), ana.sync(), bo.put("c.md", "c\n")
    for path in [bo.state / part, *(bo.state / part).rglob("*")]:
        if path.is_file():
            path.unlink()
            if damage == "garbled":
                path.write_bytes(b"garbage " * 500)
    bo.sync()
    assert team.converge() == {"a.md": "v2\n", "b.md": "b\n", "c.md": "c\n"}


def test_a_ledger_of_a_newer_memd_is_refused(team):
    [ana] = team.start({"a.md": "a\n"}, size=1)
    ledger.save(ana.state / ledger.LEDGER_FILE, ledger.Stored(ledger.FORMAT + 1))
    with pytest.raises(StorageError, match="Upgrade memd"):
        ana.sync()


def test_a_round_with_nothing_to_do_reads_no_record_and_makes_no_commit(team, monkeypatch):
    ana, _ = team.start(numbered(5))
    ana.put("mine.md", "---\nprivate: yes\n---\n")
    tip, reads = team.tip(), []
    monkeypatch.setattr(folder, "read_file", lambda path: reads.append(path) or path.read_bytes())
    os.utime(ana.folder / "n1.md")
    # A file stays in doubt until the clock has moved on from its last change.
    wait_until(lambda: (reads.clear(), ana.sync(), not reads)[-1])
    assert team.tip() == tip


def test_an_empty_remote_is_seeded_and_a_new_address_is_followed(team):
    ana, bo = team.start({"a.md": "v1\n"})
    lagging = shutil.copytree(team.remote, team.root / "mirror.git")
    ana.put("a.md", "v2\n"), ana.put("b.md", "b\n")
    team.converge()
    for remote in (lagging, team.new_remote("empty.git")):
        team.remote = remote
        ana.configure(team.remote), bo.configure(team.remote)
        assert team.converge() == {"a.md": "v2\n", "b.md": "b\n"}
        assert team.shared() == {"a.md", "b.md"}


def test_one_way_stores(team):
    ana, reader, writer = team.start({"a.md": TEXT}, size=3)
    reader.configure(push=False), writer.configure(pull=False)
    (
        ana.edit("a.md", "one", "1"),
        reader.edit("a.md", "three", "3"),
        writer.edit("a.md", "five", "5"),
    )
    for member in team.members * 2:
        summary = member.sync()
        assert summary.unpushed == (["a.md"] if member is reader else [])
    assert ana.files()["a.md"] == "1\ntwo\nthree\nfour\n5\n"
    assert reader.files()["a.md"] == "1\ntwo\n3\nfour\n5\n"
    assert writer.files()["a.md"] == "one\ntwo\nthree\nfour\n5\n"


def test_what_memd_does_not_manage_stays_as_it_is(team):
    [ana] = team.start({"a.md": "a\n"}, size=1)

    def others(clone):
        for file in ("tool.py", ".github/x.md", "a/b.md", "a.md.d/c.txt", "INDEX.md"):
            put(clone / file, "# Knowledge Index\n")
        (clone / "link.md").symlink_to("/etc/hostname")
        (clone / "a.md").chmod(0o755)

    team.by_hand(others)
    before = set(team.git("ls-tree", "-r", "main").splitlines())
    ana.put("a.md", "new\n"), ana.put("link.md", "mine\n"), ana.put("a-b.md", "x\n")
    assert list(ana.sync().held) == ["link.md"]
    assert ana.files().keys() == {"a.md", "a-b.md", "a/b.md", "link.md"}
    changed = before ^ set(team.git("ls-tree", "-r", "main").splitlines())
    assert {(line[:6], line.split()[-1]) for line in changed} == {
        ("100755", "a.md"),
        ("100644", "a-b.md"),
    }
    team.git("fsck", "--strict")


def test_a_generated_index_stays_home_and_one_by_hand_does_not(team):
    team.start({"INDEX.md": "# Knowledge Index\n\n_(empty)_\n", "x/INDEX.md": "# My own\n"})
    assert team.shared() == {"x/INDEX.md"}


def test_a_merge_commit_by_hand_is_no_rewind(team):
    [ana] = team.start({"a.md": "a\n"}, size=1)

    def diverge(clone):
        ana.put("b.md", "b\n"), ana.sync()
        git(clone, "commit", "-qm", "Mine", "--allow-empty")
        git(clone, "pull", "-q", "--no-rebase", "--no-edit")
        put(clone / "c.md", "c\n")

    team.by_hand(diverge)
    assert not ana.sync().held and ana.files().keys() == {"a.md", "b.md", "c.md"}


def test_a_commit_is_dated_after_a_parent_from_the_future(team, monkeypatch):
    [ana] = team.start({"a.md": "a\n"}, size=1)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
    team.by_hand(lambda clone: put(clone / "b.md", "b\n"))
    ana.put("c.md", "c\n"), ana.sync()
    newer, older = map(int, team.git("log", "-2", "--format=%ct").split())
    assert newer > older


def test_the_commit_message_is_the_users_and_a_name_is_only_text_in_it(team):
    ana = team.join(commit_message="chore({scope}): {summary}")
    ana.put("{summary} $(id).md", "a\n"), ana.sync()
    assert team.git("log", "--format=%s") == "chore({scope}): add {summary} $(id).md\n"


def test_a_file_that_is_too_big_or_a_link_is_not_taken_for_deleted(team):
    ana, bo = team.start({"a.md": "a\n", "x/b.md": "b\n", "c.md": "c\n"})
    ana.put("a.md", b"x" * (files.MAX_RECORD_BYTES + 1))
    outside = (ana.folder / "x").rename(team.root / "outside")
    (ana.folder / "x").symlink_to(outside)
    bo.put("x/new.md", "new\n"), bo.sync()
    assert "4 MiB" in ana.sync().held["a.md"]
    assert team.shared() == {"a.md", "x/b.md", "x/new.md", "c.md"}
    assert os.listdir(outside) == ["b.md"]


def test_names_that_differ_in_case_or_form_both_live_where_the_disk_allows(team):
    if (put(team.root / "probe", "").parent / "PROBE").exists():
        pytest.skip("this disk ignores case")
    ana, bo = team.start({})
    ana.put("Note.md", "1\n"), ana.put("caf\u00e9.md", "2\n")
    bo.put("note.md", "3\n"), bo.put("cafe\u0301.md", "4\n")
    assert sorted(team.converge().values()) == ["1\n", "2\n", "3\n", "4\n"]


def test_a_disk_that_ignores_case_makes_room_and_follows_a_change_of_case(team, monkeypatch):
    def answers_to(self, file):
        return fold(file) in map(fold, self.seen)

    ana, mac = team.start({"Note.md": "first\n", "plan.md": "plan\n"})
    ana.rename("plan.md", "Plan.md"), ana.sync()
    blob = team.git("hash-object", "-w", put(team.root / "second", "second\n")).strip()
    (
        team.git("read-tree", "main"),
        team.git("update-index", "--add", "--cacheinfo", f"100644,{blob},note.md"),
    )
    commit = team.git("commit-tree", team.git("write-tree").strip(), "-p", "main", "-m", "Twin")
    team.git("update-ref", "refs/heads/main", commit.strip())
    monkeypatch.setattr(Folder, "answers_to", answers_to)
    mac.sync()
    notes = team.converge()
    assert (notes.pop("Note.md"), notes.pop("Plan.md")) == ("first\n", "plan\n")
    assert [(name[:14], text) for name, text in notes.items()] == [("note.conflict-", "second\n")]
