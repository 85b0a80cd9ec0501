"""Verdicts on one machine. `tests/sync/test_verdicts.py` has them in a team."""

import pytest

from memd import MemdError
from tests.harness import git, note, put, repository
from tests.sync.members import TOKEN

PORT = "The console listens on port 25575.\n"
QUESTION = "which port does the console listen on"
ERROR = "ModuleNotFoundError: No module named 'yaml'"


@pytest.fixture
def port(memd):
    path = put(memd.notes / "port.md", PORT)
    memd.settle()
    return path


def is_given(memd):
    answers = {bool(memd.client.context(query)["ids"]) for query in (QUESTION, "")}
    assert len(answers) == 1
    return answers.pop()


def verdict_files(memd):
    return list((memd.notes / "memd-verdicts").glob("*"))


def test_a_wrong_record_is_found_with_a_warning_but_not_given(memd, port):
    assert is_given(memd)
    entry = memd.client.feedback("notes:port", "wrong", "It is 25580.")
    assert [(v["verdict"], v["why"], v["by"]) for v in entry["verdicts"]] == [
        ("wrong", "It is 25580.", "agent")
    ]
    assert not is_given(memd) and port.read_text() == PORT
    (hit,) = memd.client.search("console port")["hits"]
    assert "25580" in hit["doubts"][0] and memd.client.get("notes:port")["doubts"] == hit["doubts"]
    assert memd.client.list()["total"] == 1
    assert [row["id"] for row in memd.client.tidy()["wrong"]] == ["notes:port"]


def test_the_mark_outlasts_a_restart_a_rename_and_other_line_endings_but_no_edit(memd, port):
    memd.client.feedback("notes:port", "wrong")
    memd.stop()
    assert not is_given(memd.start())
    port.unlink()
    moved = put(memd.notes / "ops/console.md", PORT.replace("\n", "\r\n"))
    assert not is_given(memd.settle())
    put(moved, PORT.replace("25575", "25580"))
    assert is_given(memd.settle())


def test_clearing_takes_back_the_marks_so_far_and_no_later_one(memd, port):
    memd.client.feedback("notes:port", "clear")
    assert not verdict_files(memd)
    memd.client.feedback("notes:port", "wrong", by_person=True)
    assert not memd.client.feedback("notes:port", "clear")["verdicts"] and is_given(memd)
    memd.client.feedback("notes:port", "wrong", by_person=True)
    assert not is_given(memd)


def test_a_person_can_change_their_mind_but_their_agent_cannot_for_them(memd, port):
    memd.client.feedback("notes:port", "wrong", by_person=True)
    memd.client.feedback("notes:port", "helpful")
    assert not is_given(memd)
    memd.client.feedback("notes:port", "helpful", by_person=True)
    assert is_given(memd)


def test_a_verdict_is_kept_once_and_without_credentials(memd, port):
    for _ in range(3):
        memd.client.feedback("notes:port", "wrong", f"Tried it with {TOKEN}")
    (file,) = verdict_files(memd)
    assert "Tried it" in file.read_text() and TOKEN not in file.read_text()


def test_bad_feedback_is_refused(memd, port):
    for params, cause in [
        ({"id": "notes:nothing", "verdict": "wrong"}, "no record"),
        ({"id": "notes:port", "verdict": "bad"}, "verdict"),
        ({"id": "notes:port", "verdict": "wrong", "why": "long " * 500}, "reason"),
    ]:
        with pytest.raises(MemdError, match=cause):
            memd.call("feedback", **params)
    assert not verdict_files(memd)


@pytest.mark.parametrize("damage", [("{", "["), ('"format": 1', '"format": 2')])
def test_a_verdict_that_cannot_be_read_is_named_and_does_not_count(memd, port, damage):
    memd.client.feedback("notes:port", "wrong")
    (file,) = verdict_files(memd)
    put(file, file.read_text().replace(*damage))
    assert is_given(memd.settle()) and file.name in memd.store()["problems"][0]


def test_under_the_strict_policy_an_agents_verdict_waits(memd, port):
    memd.configure(policy={"level": "strict"}).settle()
    entry = memd.client.feedback("notes:port", "wrong")
    assert entry["id"] == "notes:port" and is_given(memd)
    memd.call("review.approve", ids=[entry["review"]])
    assert not is_given(memd)


def test_a_wrong_fix_stays_out_whatever_its_counts_until_its_text_changes(memd):
    entry = memd.client.learn(ERROR, "pip install yaml", store="notes")
    memd.client.feedback(entry["id"], "wrong", "There is no such package.")
    memd.client.learn(ERROR, "pip install yaml", store="notes")
    found = memd.client.fix(ERROR)
    assert not found["matches"] and "no such package" in found["notes"][0]
    assert not memd.client.context(ERROR)["ids"]

    memd.client.learn(ERROR, "pip install pyyaml", store="notes")
    (match,) = memd.client.fix(ERROR)["matches"]
    assert match["solution"] == "pip install pyyaml" and not match["alternatives"]

    memd.client.feedback(entry["id"], "helpful")
    (praised,) = memd.client.fix(ERROR)["matches"]
    assert praised["confidence"] > match["confidence"] and not praised["alternatives"]

    path = memd.notes / entry["file"]
    put(path, path.read_text().replace("install yaml", "install ruamel.yaml"))
    assert memd.settle().client.fix(ERROR)["matches"][0]["alternatives"]
    assert memd.client.context(ERROR)["ids"]


def test_a_helpful_fix_gains_confidence(memd):
    id = memd.client.learn(ERROR, "pip install pyyaml")["id"]
    before = memd.client.fix(ERROR)["matches"][0]["confidence"]
    memd.client.feedback(id, "helpful")
    assert memd.client.fix(ERROR)["matches"][0]["confidence"] > before


def test_the_command_marks_shows_and_clears(memd, port):
    assert "wrong" in memd.ok("feedback", "port", "wrong", "It", "is", "\x1b[2J25580")
    for command in (["show", "port"], ["search", "console"], ["tidy"]):
        shown = memd.ok(*command)
        assert "25580" in shown and "\x1b" not in shown
    assert memd.json("feedback", "port", "clear")["verdicts"] == []


def test_verdicts_move_with_an_export(memd, port, make_home, root):
    put(memd.notes / "other.md", note("Unrelated."))
    memd.client.feedback("notes:port", "wrong")
    memd.ok("export", root / "all.tar.gz")
    new = make_home("new").start()
    new.ok("import", root / "all.tar.gz")
    assert new.settle().client.context()["ids"] == ["notes:other"]


def test_an_agent_that_was_offered_a_fix_is_told_when_that_is_marked_wrong(memd):
    def event(kind, text):
        params = {"kind": kind, "text": text, "conversation": "c", "command": "python app.py"}
        return memd.call("agent.event", **params)["text"]

    id = memd.client.learn(ERROR, "pip install yaml")["id"]
    assert "pip install yaml" in event("tool_failed", ERROR)
    memd.client.feedback(id, "wrong")
    assert f"no longer rely on {id}" in event("prompt", "go on")
    memd.client.learn(ERROR, "pip install pyyaml")
    assert "pip install pyyaml" in event("tool_failed", ERROR) and not event("prompt", "go on")


def test_a_project_knows_its_user_by_the_name_in_its_own_git_settings(memd, root):
    app = repository(root / "app")
    git(app, "config", "user.name", "Pen Name")
    memd.call("store.add", path=str(root / "wiki"), project=str(app))
    memd.call("write", store="wiki", name="port", description="The port", body=PORT)
    marked = memd.call("feedback", id="wiki:port", verdict="wrong")
    assert [verdict["author"] for verdict in marked["verdicts"]] == ["Pen Name"]
    assert memd.call("activity", stores=["wiki"])["authors"] == ["Pen Name"]
    memd.call("learn", error=ERROR, solution="Install pyyaml.", store="wiki")
    assert memd.call("fix", error=ERROR, cwd=str(app))["matches"][0]["author"] == "Pen Name"
