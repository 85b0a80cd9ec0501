import shutil

import pytest

from tests.harness import git, put
from tests.sync.members import numbered

NOTES = numbered(12)
MOST = list(NOTES)[:7]


def remove_most(clone):
    for file in MOST:
        (clone / file).unlink()


@pytest.mark.parametrize("is_remade", [False, True])
def test_a_vanished_or_emptied_folder_is_held_and_left_untouched(team, is_remade):
    ana, bo = team.start(numbered(2))
    away = ana.folder.rename(team.root / "unmounted")
    if is_remade:
        ana.folder.mkdir()
    bo.put("new.md", "new\n"), bo.sync()
    assert ana.sync().undecided == 2
    assert ana.folder.exists() == is_remade and ana.files() == {}
    away.rename(ana.folder)
    assert not ana.sync().held and len(team.converge()) == 3


def test_half_of_a_store_may_go_but_no_more(team):
    ana, bo = team.start(NOTES)
    ana.remove(*MOST[:6])
    assert not ana.sync().held and not bo.sync().held and len(bo.files()) == 6


def test_a_hold_lasts_while_other_work_goes_on(team):
    ana, _ = team.start(NOTES)
    ana.remove(*MOST)
    for number in range(2):
        for file in numbered(5):
            ana.put(f"more{number}/{file}", f"something else, {number} {file}\n")
        assert ana.sync().held.keys() == set(MOST)
    assert len(team.shared()) == 22


@pytest.mark.parametrize("where", ["here", "there"])
@pytest.mark.parametrize(("decision", "left"), [("accept", 5), ("restore", 12)])
def test_one_persons_decision_serves_the_team(team, where, decision, left):
    ana, bo, away = team.start(NOTES, size=3)
    if where == "here":
        ana.remove(*MOST)
    else:
        team.by_hand(remove_most)
        assert bo.sync().undecided == 7 and len(bo.files()) == 12
    assert ana.sync().undecided == 7
    assert not ana.sync(deletions=decision).held
    assert not bo.sync().held and not away.sync().held
    assert len(team.converge()) == len(team.shared()) == left


def test_an_acceptance_is_good_for_one_deletion(team):
    ana, bo = team.start(NOTES)
    ana.remove(*MOST), ana.sync(deletions="accept"), bo.sync()
    for file in MOST:
        ana.put(file, NOTES[file])
    team.converge()
    team.by_hand(remove_most)
    assert bo.sync().undecided == 7


def test_restoring_brings_back_the_catalogs_lines_too(team):
    catalog = "# Index\n" + "".join(f"- [x]({file})\n" for file in NOTES)
    ana, bo = team.start(NOTES | {"MEMORY.md": catalog})
    ana.remove(*NOTES), ana.put("MEMORY.md", "# Index\n"), ana.sync(), bo.sync()
    assert bo.files()["MEMORY.md"] == catalog
    ana.sync(deletions="restore")
    assert team.converge() == NOTES | {"MEMORY.md": catalog}


def test_renames_and_forgetting_do_not_count(team):
    ana, _ = team.start(NOTES)
    for file in NOTES:
        ana.rename(file, f"archive/{file}")
    assert len(team.converge()) == 12
    team.by_hand(lambda clone: git(clone, "mv", "archive", "old"))
    assert team.converge().keys() == {f"old/{file}" for file in NOTES}
    for file in NOTES:
        ana.forget(f"old/{file}")
    assert team.converge() == {} and team.shared() == set()


def test_forgetting_does_not_excuse_the_loss_of_what_has_come_back(team):
    ana, bo = team.start(NOTES)
    for file in MOST:
        ana.forget(file)
    team.converge()
    for file in MOST:
        bo.put(file, NOTES[file])
    team.converge(), shutil.rmtree(ana.folder)
    assert ana.sync().held.keys() == NOTES.keys() == team.shared()


@pytest.fixture
def rewound(team):
    """A remote that has lost a file and a line, which Ana and Bo both have."""
    ana, bo = team.start({"a.md": "a\n", "b.md": "b\n"})
    early = team.tip()
    ana.put("a.md", "a\nquokka\n"), ana.put("leak.md", "quokka\n")
    team.converge()
    team.git("update-ref", "refs/heads/main", early)
    for member in (ana, bo):
        assert member.sync().held.keys() == {"a.md", "leak.md"}
    return ana, bo


def test_what_a_rewind_removed_is_neither_deleted_nor_sent_again(team, rewound):
    ana, bo = rewound
    ana.put("a.md", "a\nquokka\nmore\n"), ana.rename("leak.md", "moved.md"), ana.put("c.md", "c\n")
    ana.sync(), ana.upkeep(), ana.sync(), bo.sync()
    assert bo.files().keys() == {"a.md", "b.md", "c.md", "leak.md"} and "moved.md" in ana.files()
    assert "quokka" not in team.everything_ever_sent()


def test_accepting_a_rewind_purges_every_copy_and_keeps_later_edits(team, rewound):
    ana, bo = rewound
    ana.put("a.md", "later\na\nquokka\n"), ana.sync(deletions="accept")
    assert team.converge() == {"a.md": "later\na\n", "b.md": "b\n"}
    assert "quokka" not in team.everything_ever_sent()
    bo.upkeep()
    stored = git(bo.state / "repo.git", "cat-file", "--batch-all-objects", "--batch-check")
    assert git(team.root, "hash-object", put(team.root / "x", "quokka\n")).strip() not in stored


def test_restoring_after_a_rewind_serves_the_team(team, rewound):
    rewound[0].sync(deletions="restore")
    assert not rewound[1].sync().held
    assert team.converge() == {"a.md": "a\nquokka\n", "b.md": "b\n", "leak.md": "quokka\n"}


def test_history_that_is_squashed_with_the_same_files_holds_nothing(team):
    ana, _ = team.start(NOTES)
    squashed = team.git("commit-tree", "main^{tree}", "-m", "Squash").strip()
    team.git("update-ref", "refs/heads/main", squashed)
    shutil.rmtree(ana.state / "repo.git")
    assert not ana.sync().held and team.converge() == NOTES and team.tip() == squashed
