import sqlite3
import time
from contextlib import closing

from tests.harness import note, put, repository

ERROR = "Exit code 1\nModuleNotFoundError: No module named 'yaml'"


def prepare(home, root, **tables):
    app = repository(root / "app")
    put(app / "db/001.sql", "")
    put(home.notes / "rule.md", note("Sign each commit.", alwaysApply=True))
    put(home.notes / "refund.md", note("Refund amounts are rounded half to even.", priority=1))
    put(home.notes / "sql.md", note("Never edit a migration.", paths=["db/**"]))
    home.configure(**tables).start().settle()

    def event(kind, **more):
        return home.call("agent.event", kind=kind, conversation="one", cwd=app, **more)["text"]

    return app, event


def test_each_event_tells_what_was_given_and_why(home, root):
    app, event = prepare(home, root)
    fix = home.client.learn(ERROR, "Install pyyaml.", store="notes")["id"]
    event("start", source="startup")
    assert home.client.conversations_list(all=True)["total"] == 0
    home.client.append("notes:refund", "To the cent.")  # so it is news again
    event("prompt", text="how are refund amounts rounded?")
    event("tool_succeeded", tool="Read", files=[str(app / "db/001.sql")])
    event("tool_failed", tool="Bash", command="pytest", text=ERROR)
    event("reply", text="Done.")
    home.stop(), home.start()

    shown = home.client.conversations_show("one")
    start, *events = shown["events"]
    assert (start["text"], start["given"][0]) == (
        "At the start",
        {"id": "notes:rule", "why": "start"},
    )
    assert [(e["kind"], e["tool"], e["file"], e["given"]) for e in events] == [
        ("prompt", "", None, [{"id": "notes:refund", "why": "prompt"}]),
        ("tool_succeeded", "memd", "db/001.sql", [{"id": "notes:sql", "why": "file"}]),
        ("tool_failed", "Bash", None, [{"id": fix, "why": "failure"}]),
        ("reply", "", None, []),
    ]
    assert "memd" not in shown["digest"].replace(str(app), "")
    assert "given (prompt): notes:refund" in home.ok("conversations", "show", "one")
    event("start", source="compact")
    assert home.client.get("notes:rule")["given"]["count"] == 2
    assert "given: 1 time" in home.ok("show", "notes:sql")


def test_what_came_too_late_was_not_given(home, root):
    _, event = prepare(home, root)
    assert event("prompt", text="how are refund amounts rounded?", deadline=time.time() - 1)
    assert [e["given"] for e in home.client.conversations_show("one")["events"]] == [[]]
    assert home.client.get("notes:refund")["given"] == {"count": 0, "last": None}


def test_an_agent_does_not_wait_for_the_log(home, root):
    _, event = prepare(home, root)
    log = home.dir / "state/conversations.sqlite"
    with closing(sqlite3.connect(log, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")  # a write that waited for this would fail, and be missing
        assert "Sign each commit." in event("start", source="startup")
        event("prompt", text="how are refund amounts rounded?")
    start, prompt = home.client.conversations_show("one")["events"]
    assert start["given"][0] == {"id": "notes:rule", "why": "start"}
    assert prompt["text"] == "how are refund amounts rounded?"


def test_with_the_log_off_records_are_only_counted(home, root):
    _, event = prepare(home, root, conversations={"enabled": False})
    event("start", source="startup")
    assert home.client.get("notes:rule")["given"]["count"] == 1
    assert not list(home.settle().dir.rglob("conversations.sqlite"))
