"""Backups, lost state and branches that were taken back never roll the team back unasked."""

import asyncio
import shutil
import time

import msgspec
import pytest

from memd.sync.bookmark import BOOKMARK_FILE
from memd.sync.ledger import LEDGER_FILE
from tests.agents.talk import mcp_client, use
from tests.harness import git, put, wait_until
from tests.sync.members import PRIVATE, Backup, numbered

NOTES = numbered(12)
LATER = NOTES | {"n0.md": "corrected\n", "new.md": "new\n"}


def move_on(team, member):
    for file, text in LATER.items():
        member.put(file, text)
    assert team.converge() == LATER


@pytest.mark.parametrize("has_bookmark", [True, False])
@pytest.mark.parametrize(("decision", "expected"), [("accept", NOTES), ("restore", LATER)])
def test_a_folder_from_a_backup_is_held(team, has_bookmark, decision, expected):
    ana, bo = team.start(NOTES)
    backup = Backup(ana.folder)
    move_on(team, bo), backup.restore()
    if not has_bookmark:
        (ana.folder / BOOKMARK_FILE).unlink()
    tip = team.tip()
    for _ in range(2):
        assert ana.sync().held.keys() == {"n0.md", "new.md"} and team.tip() == tip
    assert not ana.sync(deletions=decision).held and not bo.sync().held
    assert team.converge() == expected


def test_an_edit_of_a_restored_version_is_merged_with_what_came_since(team):
    ana, bo = team.start({"a.md": "one\ntwo\nthree\n", "b.md": "b\n"})
    backup = Backup(ana.folder)
    bo.edit("a.md", "one", "ONE"), team.converge()
    backup.restore(), ana.edit("a.md", "three", "THREE"), ana.edit("b.md", "b", "B")
    assert ana.sync().held.keys() == {"a.md"} and team.git("show", "main:b.md") == "B\n"
    ana.sync(deletions="restore")
    assert team.converge() == {"a.md": "ONE\ntwo\nTHREE\n", "b.md": "B\n"}


@pytest.mark.parametrize("is_cleared", [True, False])
def test_a_backup_whose_records_alone_are_copied_back_is_held(team, is_cleared):
    ana, bo = team.start(NOTES)
    backup = Backup(ana.folder)
    bo.forget("n1.md"), bo.put("n0.md", "corrected\n")
    files = team.converge()
    time.sleep(0.05), ana.sync()  # until then, stamps are too fresh to be trusted
    if is_cleared:
        ana.remove(*files)
    for path in backup.copy.glob("*.md"):
        shutil.copy2(path, ana.folder)
    assert ana.sync().held.keys() == {"n0.md", "n1.md"}
    ana.sync(deletions="restore")
    assert team.converge() == files


def test_a_restored_file_that_is_open_at_first_is_held_afterwards(team):
    ana, bo = team.start(NOTES)
    backup = Backup(ana.folder)
    bo.put("n0.md", "corrected\n"), team.converge(), backup.restore()
    with open(ana.folder / "n0.md", "a"):
        ana.sync()
    assert ana.sync().held.keys() == {"n0.md"}


def test_a_backup_does_not_undo_a_rename(team):
    ana, bo = team.start(NOTES)
    backup = Backup(ana.folder)
    bo.rename("n0.md", "moved.md")
    files = team.converge()
    backup.restore()
    for _ in range(2):
        assert ana.sync().held.keys() == {"n0.md", "moved.md"} and team.shared() == files.keys()
    ana.sync(deletions="restore")
    assert team.converge() == files


def test_old_files_copied_over_many_are_held_but_one_revert_is_an_edit(team):
    ana, _ = team.start(NOTES)
    for file in NOTES:
        ana.put(file, f"corrected {file}\n")
    team.converge(), ana.put("n0.md", NOTES["n0.md"])
    assert team.converge()["n0.md"] == NOTES["n0.md"]
    for file in ("n1.md", "n2.md", "n3.md"):
        ana.put(file, NOTES[file])
    assert ana.sync().undecided == 3


@pytest.mark.parametrize("what", ["state", "state and folder", "lost state"])
def test_old_or_lost_state_catches_up_without_a_hold(team, what):
    ana, bo = team.start(NOTES)
    state, folder = Backup(ana.state), Backup(ana.folder)
    move_on(team, ana)
    bo.put("n0.md", "corrected again\n"), bo.remove("new.md"), bo.sync()
    shutil.rmtree(ana.state) if what == "lost state" else state.restore()
    if what == "state and folder":
        folder.restore()
    assert not ana.sync().held
    assert team.converge() == NOTES | {"n0.md": "corrected again\n"}


@pytest.mark.parametrize("where", ["here", "there"])
@pytest.mark.parametrize("left", ["", "\n", "\0\0\0", "---\nname: n\n---\n"])
def test_emptying_most_records_is_held(team, where, left):
    ana, _ = team.start(NOTES)

    def empty(folder):
        for file in list(NOTES)[:7]:
            put(folder / file, left)

    empty(ana.folder) if where == "here" else team.by_hand(empty)
    assert ana.sync().undecided == 7
    ana.sync(deletions="restore")
    assert team.converge() == NOTES


def test_a_store_that_is_removed_and_added_again_takes_nothing_from_the_team(team, daemon):
    team.start(NOTES, size=1)
    ana = daemon("ana")
    ana.sync(), ana.ok("store", "remove", "notes")
    (ana.notes / "n0.md").unlink(), put(ana.notes / "new.md", "new\n")
    ana.ok("store", "add", ana.notes, "--name", "notes", "--remote", team.remote)
    assert [held["file"] for held in ana.sync()["held"]] == ["n0.md"]
    assert team.shared() == {*NOTES, "new.md"}


@pytest.mark.parametrize("how", ["deleted", "emptied", "replaced by an empty one"])
@pytest.mark.parametrize("has_state", [True, False])
def test_a_branch_that_was_taken_back_is_not_seeded_again(team, how, has_state):
    ana, _ = team.start(numbered(2))
    if how == "deleted":
        team.git("update-ref", "-d", "refs/heads/main")
    elif how == "emptied":
        team.by_hand(lambda clone: git(clone, "rm", "-q", "n0.md", "n1.md"))
    else:
        nothing = team.git("hash-object", "-wt", "tree", "/dev/null").strip()
        team.git("update-ref", "refs/heads/main", team.git("commit-tree", nothing, "-mx").strip())
    if not has_state:
        shutil.rmtree(ana.state)
    branches = team.git("for-each-ref")
    ana.put("new.md", "new\n")
    for _ in range(2):
        assert ana.sync().undecided == 2 and team.git("for-each-ref") == branches
    ana.sync(deletions="restore")
    assert team.converge() == numbered(2) | {"new.md": "new\n"}


def purge(team, member):
    early = team.tip()
    member.put("a.md", "a\nquokka\n"), member.put("leak.md", "quokka\n"), team.converge()
    return lambda: team.git("update-ref", "refs/heads/main", early)


@pytest.mark.parametrize("was_accepted", [True, False])
def test_what_was_purged_is_not_sent_by_a_member_who_lost_their_state(team, was_accepted):
    ana, bo = team.start({"a.md": "a\n", "b.md": "b\n"})
    purge(team, ana)()
    shutil.rmtree(bo.state)
    if was_accepted:
        ana.sync(deletions="accept")
        (bo.folder / BOOKMARK_FILE).unlink()
    bo.sync(), bo.sync()
    assert "quokka" not in team.everything_ever_sent()
    assert bo.outcome.summary.withheld == ([] if was_accepted else ["a.md", "leak.md"])


def test_a_purge_holds_when_the_address_is_spelled_another_way(team):
    ana, _ = team.start({"a.md": "a\n", "b.md": "b\n"})
    purge(team, ana)()
    ana.configure(remote=f"file://{team.remote}")
    assert ana.sync().undecided == 2 and "quokka" not in team.everything_ever_sent()


def test_purged_versions_are_not_given_to_agents(team, daemon):
    [pat] = team.start({"a.md": "a\n", "b.md": "b\n"}, size=1)
    rewind, ana = purge(team, pat), daemon("ana")
    ana.sync()
    assert len(ana.files("quokka")) == 2
    rewind(), ana.sync(), ana.stop(), ana.start().settle()
    assert ana.files("quokka") == [] and "quokka" not in str(ana.client.context("quokka leak"))
    assert "quokka" in ana.ok("show", "notes:leak"), "the person who decides may read it"

    async def ask():
        async with mcp_client(ana) as client:
            return await use(client, "get", fails=True, id="notes:leak")

    assert "quokka" not in asyncio.run(ask())
    ana.sync(deletions="restore")
    wait_until(lambda: len(ana.files("quokka")) == 2)


def test_a_hold_is_one_sentence_with_a_count_and_the_remedy(team, daemon):
    team.start(numbered(150), size=1)
    ana = daemon("ana")
    ana.sync()
    for file in numbered(140):
        (ana.notes / file).unlink()
    [sentence] = ana.run("sync").stderr.splitlines()
    assert "140 files" in sentence and "--restore-deleted" in sentence
    for command in ("status", "doctor"):
        done = ana.run(command)
        assert (done.stdout + done.stderr).count("--accept-deletions") == 1, command


def test_a_ledger_of_the_first_release_opens_whole(team):
    ana, bo = team.start(NOTES | {"mine.md": f"{PRIVATE}quokka\n"})
    ledger = msgspec.msgpack.decode((ana.state / LEDGER_FILE).read_bytes())
    old = {key: ledger[key] for key in ("format", "remote", "tip", "forgets_since_ns", "bases")}
    old["seen"] = {file: seen[:6] for file, seen in ledger["seen"].items()}
    old["pulled"] = {"n0.md": [old["bases"]["n0.md"], [old["bases"]["n1.md"]]]}
    put(ana.state / LEDGER_FILE, msgspec.msgpack.encode(old))
    (ana.folder / BOOKMARK_FILE).unlink()
    ana.put("n0.md", "corrected\n"), ana.remove("n1.md"), ana.put("mine.md", "")
    assert not ana.sync().held and not bo.sync().held
    assert bo.files().keys() == NOTES.keys() - {"n1.md"} and bo.files()["n0.md"] == "corrected\n"
