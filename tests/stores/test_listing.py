"""The lists that are kept up record by record say what a look at every record would."""

import os
import random

import pytest

from memd.errors import StaleRevision
from tests.harness import note, put
from tests.sync.conftest import daemon  # noqa: F401
from tests.sync.members import PRIVATE


def ids(home, **params):
    return [entry["id"] for entry in home.client.list(**params)["entries"]]


def test_the_order_and_the_tags_follow_every_kind_of_change(memd):
    dice, present = random.Random(1), {}
    for step in range(60):
        name = f"n{dice.randrange(8)}"
        path, kind = memd.notes / f"{name}.md", dice.choice(["write", "write", "touch", "delete"])
        if kind == "delete":
            path.unlink(missing_ok=True), present.pop(name, None)
        elif kind == "write" or name in present:
            tags = present[name][1] if kind == "touch" else dice.sample("abc", dice.randrange(3))
            if kind == "write":
                put(path, note(f"Step {step}", tags=tags))
            present[name] = moment, _ = dice.randrange(10**9), tags
            os.utime(path, (moment, moment))
        memd.settle()
        order = sorted(present, key=lambda name: -present[name][0])
        assert ids(memd, limit=3, offset=1) == [f"notes:{name}" for name in order[1:4]]
        for tags in (["a"], ["a", "b"]):
            wanted = [f"notes:{name}" for name in order if {*tags} <= {*present[name][1]}]
            assert ids(memd, tags=tags) == wanted
            assert memd.client.list(tags=tags, limit=0)["total"] == len(wanted)


def test_authors_follow_sync(daemon):  # noqa: F811
    bo, ana = daemon("bo"), daemon("ana")
    assert ids(ana, author="bo") == []
    put(bo.notes / "a.md", "walrus\n"), put(bo.notes / "b.md", "walrus\n"), bo.sync(), ana.sync()
    ana.client.append("notes:a", "heron")
    assert ids(ana, author="bo") == ["notes:b"] and ids(ana, author="ana") == []
    ana.sync()
    assert ids(ana, author="ana") == ["notes:a"] and ana.files("walrus", author="bo") == ["b.md"]
    authors = ana.client.list(facets=True)["authors"]
    assert sorted((each["name"], each["records"]) for each in authors) == [("ana", 1), ("bo", 1)]
    assert ana.ok("list", "--author", "bo").startswith("notes:b\t")
    assert "No record matches" in ana.run("list", "--author", "cy").stderr


def test_a_mark_is_found_after_a_rename_and_ends_with_an_edit(memd):
    def marked():
        return [entry["file"] for entry in memd.settle().client.doubts()["wrong"]]

    put(memd.notes / "a.md", "walrus\n")
    memd.settle().client.feedback("notes:a", "wrong")
    assert marked() == ["a.md"]
    (memd.notes / "a.md").rename(memd.notes / "b.md")
    assert marked() == ["b.md"]
    fix = memd.client.learn("KeyError: 'port'", "Set it.", store="notes")
    memd.client.feedback(fix["id"], "wrong"), memd.client.append("notes:b", "heron")
    assert marked() == [fix["file"]]


@pytest.mark.parametrize("typed", ["d", "deplo", "deploy", "deploym", "deployments", "weekly dep"])
def test_a_word_is_found_while_it_is_being_typed(memd, typed):
    put(memd.notes / "a.md", "Deployments are weekly.\n"), put(memd.notes / "b.md", "Walrus\n")
    assert memd.settle().files(typed, typing=True) == ["a.md"]


def test_each_line_that_stays_keeps_its_ending(memd):
    path = put(memd.notes / "a.md", b"x\r\n\ny\n\r\nz")
    record = memd.settle().client.get("notes:a", text=True)
    memd.client.edit("notes:a", record["text"] + "\nnew\n", record["revision"])
    assert path.read_bytes() == b"x\r\n\ny\n\r\nz\r\nnew\r\n"


def test_only_a_person_who_edits_the_text_lifts_a_mark_or_stays_its_writer(memd):
    def edit(change, **params):
        record = memd.client.get("notes:a", text=True)
        memd.client.edit("notes:a", change(record["text"]), record["revision"], **params)
        return memd.client.get("notes:a", text=True)

    memd.client.write("a", "Walrus", "Tusks.", store="notes", private=True, by_person=True)
    assert edit(lambda text: text + "More.\n", by_person=True)["written_by"] == "person"
    forged = edit(lambda _: note("Heron", written_by="person"))
    assert forged["written_by"] == "agent" and "private: true" in forged["text"]
    assert edit(lambda _: "Plain\n", by_person=True)["text"] == "Plain\n"
    for revision in ("", forged["revision"]):
        with pytest.raises(StaleRevision):
            memd.client.edit("notes:a", PRIVATE, revision)


def test_tags_in_the_text_and_nested_ones_count_for_filters(memd):
    put(memd.notes / "a.md", "Rotate the keys. #ops #area/db\n")
    put(memd.notes / "b.md", note("Rotate the logs.", tags=["area/web"]))
    for number in range(60):  # among many, a rare tag is looked up in the index
        put(memd.notes / f"n{number}.md", "Rotate.\n")
    memd.settle()
    assert sorted(ids(memd, tags="area")) == ["notes:a", "notes:b"]
    assert ids(memd, tags="area,ops") == ids(memd, tags="area/db") == ["notes:a"]
    assert ids(memd, tags="db") == ids(memd, where={"tags": "ops"}) == []
    assert memd.files("rotate", tags="ops") == ["a.md"]
    assert memd.client.list(facets=True)["tags"][0] == {"name": "area", "records": 2}
    assert memd.client.get("notes:a")["tags"] == []
