"""The log of conversations, and what agents' events teach."""

import sqlite3
import time
from contextlib import closing

import pytest

from memd import MemdError
from memd.conversations.log import Conversation, ConversationLog, Turn
from tests.harness import put, repository

ERROR = "Exit code 1\nKeyError: 'PORT'"


def converse(home, cwd, id="3f9a-1"):
    def tell(kind, text="", **fields):
        home.call("agent.event", kind=kind, conversation=id, cwd=cwd, text=text, **fields)

    tell("prompt", "Add retries to the uploader")
    tell("tool_failed", ERROR, tool="Bash", command="pytest")
    tell("tool_succeeded", "the file's content", tool="Edit", file=f"{cwd}/upload.py")
    tell("tool_succeeded", tool="Bash", command="pytest")
    tell("tool_failed", "Error: no such host", tool="Bash", command="deploy --token hunter2")
    tell("reply", "Retries are in. Deploying is left.")


@pytest.fixture
def shop(root):
    return repository(root / "shop")


def test_a_conversation_is_resumed_and_saved(memd, shop, root):
    converse(memd, shop)
    assert "Add retries to the uploader" in memd.ok("conversations", "list", cwd=shop)
    assert memd.json("conversations", "list", cwd=repository(root / "other"))["total"] == 0
    assert len(memd.json("conversations", "show", "3f9a")["events"]) == 6
    digest = memd.ok("conversations", "resume", cwd=shop)
    for part in ("> Add retries", "- upload.py", "passed\n\n- pytest", "no such host", "is left"):
        assert part in digest
    assert "KeyError" not in digest

    entry = memd.json("conversations", "save", "--name", "retries", cwd=shop)
    assert memd.client.get(entry["id"])["body"] == digest
    assert memd.files("uploader", cwd=shop)[0] == "conversations/retries.md"
    converse(memd, shop, "3f9a-2")
    put(shop / entry["path"], "My own words.")
    assert "exists" in memd.run("conversations", "save", "--name", "retries", cwd=shop).stderr
    assert "Give more" in memd.run("conversations", "show", "3f9a").stderr


def test_only_what_a_person_asked_is_a_request_and_reads_are_left_out(memd, shop):
    def tell(kind, **fields):
        memd.call("agent.event", kind=kind, conversation="c", cwd=shop, **fields)

    tell("prompt", text="<ide_opened_file>upload.py</ide_opened_file>\nAdd retries")
    tell("tool_succeeded", tool="Read", files=[f"{shop}/upload.py"])
    tell("prompt", text="<task-notification>\nThe build is done.\n</task-notification>")
    logged = memd.json("conversations", "show", "c")
    assert [event["text"] for event in logged["events"]] == [logged["title"]] == ["Add retries"]


def test_nothing_secret_reaches_the_disk(memd, shop):
    converse(memd, shop)
    assert memd.client.fix(ERROR)["matches"][0]["solution"].endswith("Edited `upload.py`")
    memd.stop()
    stored = b"".join(path.read_bytes() for path in memd.dir.rglob("*") if path.is_file())
    assert b"Add retries" in stored
    assert b"hunter2" not in stored
    assert b"the file's content" not in stored
    assert (memd.dir / "state/conversations.sqlite").stat().st_mode & 0o077 == 0


def test_the_switch_stops_logging_and_learning_but_not_offers(home, shop, root):
    memd = home.configure(conversations={"off_in": [shop]}).start()
    (shop / "src").mkdir()
    converse(memd, shop / "src")
    assert memd.json("conversations", "list", "--all")["total"] == 0
    assert memd.client.fix(ERROR)["matches"] == []
    memd.client.learn(ERROR, "Set PORT.")
    offer = memd.call("agent.event", kind="tool_failed", conversation="a", cwd=shop, text=ERROR)
    assert "Set PORT." in offer["text"]
    converse(memd, repository(root / "other"))
    assert memd.json("conversations", "list", "--all")["total"] == 1


def test_old_conversations_expire(home):
    log = ConversationLog(home.dir / "state/conversations.sqlite")
    for days in (1, 3):
        log.add(Conversation(f"{days} days"), Turn(time.time() - days * 86400, "prompt", "Hello"))
    log.close()
    memd = home.configure(conversations={"retention_days": 2}).start()
    assert [each["id"] for each in memd.call("conversations.list")["conversations"]] == ["1 days"]


def test_a_damaged_log_is_moved_aside_and_a_newer_one_is_left_alone(root):
    path = put(root / "log.sqlite", "no database" * 100)
    log = ConversationLog(path)
    with pytest.raises(MemdError, match="moved aside"):
        log.newest()
    log.add(Conversation("a"), Turn(1, "prompt", "Hello"))
    assert [each.title for each in log.newest()] == ["Hello"]
    log.close()
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(MemdError, match="newer memd"):
        log.newest()
