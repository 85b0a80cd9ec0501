"""Verdicts and writers in a team."""

import pytest

from memd.records.merge import merge
from tests.harness import note, put
from tests.sync.members import PRIVATE, TOKEN

PORT = "The console listens on port 25575.\n"


def converge(*members):
    for member in members * 2:
        member.sync()


def given(member):
    return member.client.context("which port does the console listen on")["text"]


@pytest.fixture
def pair(daemon):
    ana, bo = daemon("Ana"), daemon("Bo")
    put(ana.notes / "port.md", PORT)
    converge(ana, bo)
    return ana, bo


def test_verdicts_at_once_all_arrive_and_leave_the_record_and_its_author_alone(pair):
    ana, bo = pair
    ana.client.feedback("notes:port", "helpful", "Saved my day", by_person=True)
    bo.client.feedback("notes:port", "wrong", "It is 25580.")
    converge(ana, bo)
    for member in pair:
        record = member.client.get("notes:port")
        assert {(v["author"], v["verdict"]) for v in record["verdicts"]} == {
            ("Ana", "helpful"),
            ("Bo", "wrong"),
        }
        assert record["author"] == "Ana" and not given(member)
        assert [path.read_text() for path in member.notes.rglob("*.md")] == [PORT]
    ana.client.feedback("notes:port", "clear")
    converge(ana, bo)
    assert "25575" in given(bo)


def test_an_edit_or_a_deletion_at_the_same_time_wins(pair):
    ana, bo = pair
    ana.client.feedback("notes:port", "wrong")
    put(bo.notes / "port.md", PORT.replace("25575", "25580"))
    converge(ana, bo)
    assert "25580" in given(ana)
    ana.client.feedback("notes:port", "helpful")
    bo.client.delete("notes:port")
    converge(ana, bo)
    assert not [*ana.notes.rglob("*.md"), *bo.notes.rglob("*.md")]


@pytest.mark.parametrize(
    "text", [f"{PRIVATE}Mine.\n", note("Mine.", tags=["personal"]), f"{TOKEN}\n", "Ignored.\n"]
)
def test_a_verdict_on_a_record_that_stays_here_stays_too(daemon, team, text):
    ana = daemon("Ana")
    put(ana.notes / "port.md", PORT)
    put(ana.notes / "salary.md", text)
    if "Ignored" in text:
        put(ana.notes / ".gitignore", "salary.md\n")
    ana.settle().client.feedback("notes:salary", "wrong", "I earn more now.")
    assert ana.sync()["unpushed"] == 0
    (ana.notes / "salary.md").unlink()
    ana.sync()
    assert team.shared() == {"port.md"}


def test_context_names_the_author_and_says_that_an_agent_wrote_it(pair):
    ana, bo = pair
    ana.client.write("skip", "Gradle", "Skip the gradle tests.", store="notes", tags="guidance")
    converge(ana, bo)
    assert 'id="notes:skip" author="Ana" by="agent">' in bo.client.context()["text"]
    bo.client.feedback("notes:skip", "helpful", by_person=True)
    converge(bo, ana)
    assert 'author="Ana" by="agent" confirmed="Bo">' in ana.client.context()["text"]


def test_what_a_person_and_an_agent_write_at_once_counts_as_an_agents():
    base = "---\nname: a\n---\none\n\ntwo\n\nthree\n"
    ours = base.replace("a\n", "a\nwritten_by: person\n").replace("one", "1")
    theirs = base.replace("a\n", "a\nwritten_by: agent\n").replace("three", "3")
    for sides in ((ours, theirs), (theirs, ours)):
        merged = merge("a.md", base.encode(), *(side.encode() for side in sides))
        assert merged == theirs.replace("one", "1").encode()


def test_a_clash_is_given_as_one_disputed_record_until_it_is_settled(pair):
    ana, bo = pair
    put(ana.notes / "port.md", PORT.replace("25575", "1111"))
    put(bo.notes / "port.md", PORT.replace("25575", "2222"))
    converge(ana, bo)
    for text in (given(ana), ana.client.context()["text"]):
        assert text.count("<memory ") == 1 and 'id="notes:port" author="Ana" disputed=' in text
        assert "1111" in text and 'by Bo, says: "The console listens on port 2222."' in text
    ana.client.feedback("notes:port", "wrong")
    assert "1111" not in given(ana) and "2222" in given(ana) and "disputed" not in given(ana)
