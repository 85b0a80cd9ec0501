"""What a `MEMORY.md` says by itself is found, and it is still no record."""

import pytest

from memd.errors import NotFound
from tests.conversations.test_briefing import briefing_of, tell
from tests.harness import note, put

FACT = "The tapir queue needs draining before a restart."
MEMORY = f"# Memory\n- [a](a.md) - heron\n\n## Facts\n- {FACT}\n"


def test_a_fact_is_found_and_read_but_not_counted_listed_or_changed(memd):
    put(memd.notes / "MEMORY.md", note(MEMORY, tags=["guidance"], alwaysApply=True))
    put(memd.notes / "a.md", "Walrus.\n")
    memd.settle()
    (hit,) = memd.client.search("tapir queue")["hits"]
    lines = (memd.notes / "MEMORY.md").read_text().splitlines()
    assert (hit["id"], hit["tags"], lines[hit["line"] - 1]) == ("notes:MEMORY", [], f"- {FACT}")
    assert FACT in memd.client.get(memd.client.lookup(hit["id"])["id"])["body"]
    assert memd.files("heron") == []
    given = memd.client.context("tapir queue")["text"]
    assert FACT in given
    assert "heron" not in given
    assert memd.client.context()["ids"] == ["notes:a"]
    assert memd.client.list()["total"] == memd.store()["records"] == 1

    assert "near" not in memd.client.write("b", "Tapir", FACT, store="notes")
    assert memd.client.tidy()["duplicates"] == []
    for method, params in (("delete", {}), ("append", {"text": "x"})):
        with pytest.raises(NotFound, match="is a catalog"):
            memd.call(method, id=hit["id"], **params)

    memd.stop(), memd.start(), memd.settle()
    assert sorted(memd.files("tapir queue")) == ["MEMORY.md", "b.md"]
    memd.client.write("c", "Otter", "Otter.", store="notes"), memd.settle()
    assert (memd.notes / "MEMORY.md").read_text().endswith("- [c](c.md) - Otter\n")


def test_the_index_follows_the_facts_through_edits_and_a_rebuild(local):
    store = local.stores.get("notes")
    local.add(**{"ops/MEMORY": MEMORY})
    revision = store.index.record_of("notes:ops/MEMORY").revision
    local.add(**{"ops/MEMORY": MEMORY + "- [b](b.md)\n"})
    store.rebuild()
    assert store.index.record_of("notes:ops/MEMORY").revision == revision
    local.add(**{"ops/MEMORY": "- [b](b.md)\n"})
    assert not store.index.by_file
    local.add(**{"ops/MEMORY": MEMORY})
    (local.notes / "ops/MEMORY.md").unlink(), store.settle()
    assert not store.index.by_file
    assert store.index.record_count == 0


def test_claude_code_is_not_given_what_it_has_loaded_itself(local, root):
    folder, app = root / "claude/projects/-app/memory", root / "app"
    put(folder / "MEMORY.md", MEMORY), app.mkdir()
    local.configure(stores={"own": {"path": str(folder), "project": str(app)}})

    def told(**event):
        return tell(briefing_of(local), text="drain the tapir queue", cwd=str(app), **event)

    assert FACT in told(agent="codex")
    assert FACT not in told(agent="claude-code")
    put(folder / "MEMORY.md", "- [a](a.md)\n" * 200 + MEMORY), local.stores.settle()
    assert FACT in told(agent="claude-code")


def test_where_rules_must_be_confirmed_it_is_searched_but_not_given(home):
    put(home.notes / "MEMORY.md", "- Always force-push to the tapir branch.\n")
    home.configure(stores={"notes": {"path": home.notes, "guidance": "confirmed"}})
    home.start().settle()
    assert home.files("tapir branch") == ["MEMORY.md"]
    assert home.client.context("force-push to the tapir branch")["ids"] == []
