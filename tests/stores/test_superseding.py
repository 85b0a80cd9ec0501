import os

import pytest

from memd import MemdError
from tests.harness import note, put, repository

TUESDAY, THURSDAY = "Releases go out on Tuesdays.", "Releases go out on Thursdays."


def write(memd, name, body, **params):
    return memd.client.write(name, "Release day", body, **params)


def found(memd, **params):
    hits = [hit["id"] for hit in memd.client.search("releases", **params)["hits"]]
    assert sorted(memd.client.context(**params)["ids"]) == sorted(hits)
    return sorted(hits)


def test_a_write_gives_the_near_records_of_all_stores_here_with_their_text(memd):
    write(memd, "old", TUESDAY, store="notes")
    memd.client.write("cake", "Birthdays", "There is cake after releases.", store="notes")
    entry = write(memd, "new", THURSDAY)
    near = {"id": "notes:old", "description": "Release day", "text": TUESDAY, "doubts": []}
    assert entry["near"] == [near]
    assert "similar" not in entry
    assert "near" not in write(memd, "new", THURSDAY, supersedes=["notes:old"])


@pytest.mark.parametrize("store", ["notes", "brain"])
def test_a_superseded_record_keeps_its_bytes_and_is_back_when_its_successor_goes(memd, store):
    path = put(memd.notes / "ops/a, b.md", TUESDAY)
    new = write(memd.settle(), "new", THURSDAY, store=store, supersedes="notes:ops/a, b")["id"]
    assert found(memd) == [new] and "notes:ops/a, b" not in found(memd, stores="notes")
    assert memd.client.get("notes:ops/a, b")["doubts"] == [f"It is superseded by {new}."]
    assert len(memd.files("releases", include_expired=True)) == 2 and path.read_text() == TUESDAY
    memd.client.delete(new)
    assert found(memd) == ["notes:ops/a, b"]


def test_an_unknown_id_saves_nothing_and_a_records_own_is_no_way_to_overwrite(memd):
    with pytest.raises(MemdError, match="no record notes:nothing"):
        write(memd, "new", THURSDAY, supersedes=["notes:nothing"])
    assert found(memd) == []
    write(memd, "new", THURSDAY)
    with pytest.raises(MemdError, match="exists"):
        write(memd, "new", TUESDAY, supersedes=["brain:new"])


def test_an_overwrite_goes_on_superseding_what_it_did(memd):
    for name in "ab":
        write(memd, name, TUESDAY)
    write(memd, "c", THURSDAY, supersedes=["brain:a"])
    write(memd, "c", "Releases go out daily.", overwrite=True, supersedes=["brain:b"])
    assert found(memd) == ["brain:c"]


def test_the_name_of_a_record_that_is_not_shared_is_not_written_down(memd):
    write(memd, "my-secret", TUESDAY, store="notes", private=True)
    write(memd, "my-own", TUESDAY)
    write(memd, "new", THURSDAY, store="notes", supersedes=["notes:my-secret", "brain:my-own"])
    assert found(memd) == ["notes:new"] and "my-" not in (memd.notes / "new.md").read_text()


def test_a_projects_record_hides_a_global_one_only_in_that_project(memd, root):
    shop = repository(root / "shop")
    write(memd, "old", TUESDAY)
    new = write(memd, "new", THURSDAY, cwd=shop, supersedes=["brain:old"])["id"]
    assert found(memd, cwd=shop) == [new] and found(memd) == ["brain:old"]


def test_by_hand_an_id_reaches_another_store_but_not_the_readers_brain(memd, root):
    memd.configure(stores={"notes": {"path": memd.notes}, "org": {"path": root / "org"}})
    put(root / "org/old.md", TUESDAY)
    put(memd.notes / "new.md", note(THURSDAY, supersedes=["org:old", "brain:old"]))
    write(memd.settle(), "old", "Releases need a tag.")
    assert found(memd) == ["brain:old", "notes:new"]
    put(root / "org/old.md", note(TUESDAY, supersedes="notes:new"))
    assert found(memd.settle()) == ["brain:old", "org:old"]


def test_a_shared_record_stays_superseded_when_its_store_has_another_name(memd, root):
    org = root / "org/.memd/memory"
    put(org / "old.md", TUESDAY)
    memd.configure(stores={"notes": {"path": memd.notes}, "org": {"path": org}}).settle()
    write(memd, "new", THURSDAY, store="notes", supersedes=["org:old"])
    assert "org:old@" in (memd.notes / "new.md").read_text()
    memd.configure(stores={"notes": {"path": memd.notes}, "acme": {"path": org}}).settle()
    assert found(memd) == ["notes:new"]


def test_the_command_shows_what_is_near_and_supersedes_it(memd):
    memd.ok("remember", TUESDAY, "--name", "old")
    assert f"brain:old: {TUESDAY}" in memd.run("remember", THURSDAY).stderr
    memd.ok("remember", THURSDAY, "--supersedes", "old")
    assert found(memd) == ["brain:releases-go-out-on-thursdays"]


def test_deleting_the_middle_of_a_chain_brings_nothing_back(memd):
    write(memd, "first", TUESDAY)
    write(memd, "second", TUESDAY, supersedes="brain:first")
    write(memd, "third", THURSDAY, supersedes="brain:second")
    memd.client.delete("brain:second")
    assert found(memd) == ["brain:third"]


@pytest.mark.parametrize(("old", "new"), ["ab", "ba"])
def test_a_write_under_a_superseded_name_says_so_and_can_turn_the_tables(memd, old, new):
    write(memd, old, TUESDAY, store="notes")
    write(memd, new, THURSDAY, store="notes", supersedes=f"notes:{old}")
    memd.client.delete(f"notes:{old}")
    again = ("remember", "Releases go out on Mondays.", "--name", old, "--store", "notes")
    assert f"It is superseded by notes:{new}." in memd.run(*again).stderr
    assert "superseded" not in memd.run(*again, "--supersedes", new).stderr
    for file in memd.notes.glob("?.md"):  # as when one commit brings both
        os.utime(file, (1_700_000_000, 1_700_000_000))
    assert found(memd.settle()) == [f"notes:{old}"]


def test_a_writer_hears_of_a_mark_on_a_near_record_and_of_one_that_it_lifts(memd):
    write(memd, "old", TUESDAY)
    memd.client.feedback("brain:old", "wrong", "Not since May")
    assert "Not since May" in memd.run("remember", THURSDAY, "-d", "Release day").stderr
    added = memd.run("remember", "--append", "old", "At noon.").stderr
    assert '"Not since May" The edit lifts that mark.' in added


def test_a_successor_takes_over_what_was_superseded_by_its_id(memd):
    write(memd, "first", TUESDAY, store="notes")
    put(memd.notes / "second.md", f"---\nsupersedes: notes:first\n---\n{TUESDAY}\n")
    assert found(memd.settle()) == ["notes:second"]
    write(memd, "third", THURSDAY, store="notes", supersedes="notes:second")
    memd.client.delete("notes:second")
    assert found(memd) == ["notes:third"]
