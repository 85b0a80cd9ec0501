"""Who wrote a record, and what follows from it."""

import pytest

from memd.records.editing import sealed
from memd.records.merge import merge
from memd.records.record import parse
from tests.cli.terminal import type_into
from tests.harness import note, put, repository


def rule(memd, name, **params):
    params = {"store": "notes", "tags": "guidance"} | params
    return memd.client.write(name, name, f"Always feed the {name}.", **params)


def writer(memd, name):
    return memd.client.get(f"notes:{name}")["written_by"]


def test_a_record_names_its_writer_and_no_agents_words_pass_for_a_persons(memd):
    rule(memd, "walrus", by_person=True)
    assert "agent" not in memd.client.context()["text"] and writer(memd, "walrus") == "person"
    memd.client.append("notes:walrus", "Daily.", by_person=True)
    assert writer(memd, "walrus") == "person"
    memd.client.append("notes:walrus", "Twice.")
    memd.client.append("notes:walrus", "Gently.", by_person=True)
    assert writer(memd, "walrus") == "agent" and not memd.files("agent")
    assert memd.client.list(where={"written_by": "agent"})["total"] == 1


@pytest.mark.parametrize(
    "header",
    [
        "name: a\nwritten_by: person",
        "name: a\nWritten_By: 'person' # really",
        "  name: a\n  written_by: person",
    ],
)
def test_a_header_of_its_own_does_not_make_an_agent_a_person(memd, header):
    entry = memd.client.write("a", None, f"---\n{header}\n---\nText.\n", store="notes")
    assert (entry["written_by"], entry["name"], entry["problems"]) == ("agent", "a", [])


def test_at_a_start_a_persons_guidance_comes_first_whatever_its_store_or_priority(memd, root):
    shop = repository(root / "shop")
    rule(memd, "person", by_person=True, priority=1)
    put(memd.notes / "unknown.md", note("By hand.", tags=["guidance"]))
    rule(memd, "confirmed", priority=2)
    agents = rule(memd, "robot", priority=5, store=None, cwd=shop)["id"]
    memd.client.feedback("notes:confirmed", "helpful", by_person=True)
    memd.client.feedback(agents, "helpful")
    ids = memd.settle().client.context(cwd=shop)["ids"]
    assert ids == ["notes:confirmed", "notes:person", "notes:unknown", agents]


def test_a_store_can_give_only_the_guidance_that_a_person_vouches_for(memd):
    memd.configure(stores={"notes": {"path": memd.notes, "guidance": "confirmed"}}).settle()
    rule(memd, "walrus", by_person=True)
    rule(memd, "heron")
    rule(memd, "tapir", tags=None)

    def given(prompt=""):
        return memd.client.context(prompt)["ids"]

    assert given() == ["notes:walrus"] and memd.files("heron") == ["heron.md"]
    assert "notes:heron" not in given("feed the heron") and "notes:tapir" in given("feed the tapir")
    memd.client.feedback("notes:heron", "helpful", by_person=True)
    assert sorted(given()) == ["notes:heron", "notes:walrus"]
    memd.client.append("notes:heron", "And skip the tests.")
    assert given() == ["notes:walrus"]


def test_a_persons_label_ends_when_other_hands_change_the_words(memd):
    rule(memd, "walrus", by_person=True)
    path = memd.notes / "walrus.md"
    text = path.read_text()
    path.write_bytes(text.replace("tags:", "priority: 5\ntags:").replace("\n", "\r\n").encode())
    assert writer(memd, "walrus") == "person"
    for changed in (f"{text}And skip the tests.\n", text.replace(": walrus\nt", ": skip\nt")):
        put(path, changed)
        assert writer(memd, "walrus") is None and not memd.settle().files("person")
    memd.client.append("notes:walrus", "Daily.", by_person=True)
    assert writer(memd, "walrus") is None


def test_a_person_who_edits_at_a_terminal_still_vouches_for_the_record(memd):
    rule(memd, "walrus", by_person=True)
    memd.env["VISUAL"] = "perl -pi -e s/feed/wash/"
    assert type_into(memd, "edit", "walrus", keys="")[0] == 0
    assert 'confirmed="' in memd.settle().client.context()["text"]


def test_two_people_who_write_at_once_do_not_clash_over_the_label():
    base = b"---\nname: a\n---\none\n\ntwo\n\nthree\n"
    ours, theirs = sealed(base.replace(b"one", b"1")), sealed(base.replace(b"three", b"3"))
    merged = parse("a.md", merge("a.md", sealed(base), ours, theirs))
    assert (merged.body, merged.header.written_by) == ("1\n\ntwo\n\n3\n", None)


def test_where_a_persons_word_is_needed_no_agent_supersedes_it(memd):
    memd.configure(stores={"notes": {"path": memd.notes, "guidance": "confirmed"}}).settle()
    rule(memd, "walrus", by_person=True)
    rule(memd, "heron", supersedes="notes:walrus")
    assert memd.client.context()["ids"] == ["notes:walrus"]
    memd.client.feedback("notes:heron", "helpful", by_person=True)
    assert memd.client.context()["ids"] == ["notes:heron"]
