import time

import pytest

from memd.records.record import Header
from memd.records.trash import Trash
from memd.records.writer import StoreWriter
from memd.stores.catalogs import Catalogs
from tests.harness import note, put, wait_until

MEMORY = "# Mine\r\n\r\nFree text, see [old](old.md).\r\n\r\n- [Old](old.md) — my own words\r\n"


@pytest.fixture
def keep_up(root):
    def run(mode="auto", patient=False, modified=0.0, **records):
        catalogs = Catalogs(StoreWriter(root, Trash(root / ".trash")), mode, root / ".state.json")
        catalogs.note_arrivals(["theirs.md"])
        present = [p.relative_to(root).as_posix() for p in root.glob("[!.]*/MEMORY.md")]
        present += [name for name in ("INDEX.md", "MEMORY.md") if (root / name).exists()]
        headers = {f"{name}.md": (header, modified) for name, header in records.items()}
        return catalogs.update(headers, present, patient)

    return run


def test_the_index_is_bees_table(root, keep_up):
    keep_up("index")
    assert (root / "INDEX.md").read_text() == "# Knowledge Index\n\n_(empty)_\n"
    keep_up(b=Header("b"), a=Header("a"), z=Header("z", "x | y\nz", ("db", "ops"), 5))
    assert (root / "INDEX.md").read_text().splitlines()[4:] == [
        "| z | db, ops | 5 | x \\| y z |",
        "| a | — | 3 | (no description) |",
        "| b | — | 3 | (no description) |",
    ]


def test_an_index_of_the_users_own_is_left_alone(root, keep_up):
    put(root / "INDEX.md", "# My index\n")
    keep_up("index", a=Header("a"))
    assert (root / "INDEX.md").read_text() == "# My index\n"


def test_memory_gains_and_loses_link_lines_and_nothing_else(root, keep_up):
    path = put(root / "MEMORY.md", MEMORY)
    keep_up(old=Header("old"), new=Header("new", "What is new"), theirs=Header("theirs"))
    assert path.read_bytes().decode() == MEMORY + "- [new](new.md) - What is new\r\n"
    keep_up(new=Header("new"))
    assert path.read_bytes().decode() == (
        "# Mine\r\n\r\nFree text, see [old](old.md).\r\n\r\n- [new](new.md) - What is new\r\n"
    )


def test_a_line_that_a_person_removed_stays_out(root, keep_up):
    keep_up("memory", a=Header("a"))
    assert (root / "MEMORY.md").read_text() == "# Memory Index\n\n- [a](a.md)\n"
    put(root / "MEMORY.md", "# Memory Index\n")
    keep_up("memory", a=Header("a"))
    assert (root / "MEMORY.md").read_text() == "# Memory Index\n"


def test_an_agent_gets_a_minute_to_add_its_own_line(root, keep_up):
    path = put(root / "MEMORY.md", "")
    assert keep_up(patient=True, modified=time.time(), a=Header("a"))
    assert path.read_text() == ""
    assert not keep_up(patient=True, modified=time.time() - 61, a=Header("a"))
    assert path.read_text() == "- [a](a.md)\n"


def test_a_record_goes_into_the_nearest_memory(root, keep_up):
    outer, inner = put(root / "MEMORY.md", ""), put(root / "sub/MEMORY.md", "")
    keep_up(**{"sub/a b": Header("a"), "other/c": Header("c")})
    assert (outer.read_text(), inner.read_text()) == (
        "- [other/c](other/c.md)\n",
        "- [a b](a%20b.md)\n",
    )


def test_the_daemon_keeps_catalogs_up_unasked_and_makes_none_by_default(home):
    index = put(home.notes / "INDEX.md", "# Knowledge Index\n")
    home.start()
    put(home.notes / "a.md", note(description="About a"))
    wait_until(lambda: "About a" in index.read_text())
    assert [entry["file"] for entry in home.settle().client.list()["entries"]] == ["a.md"]
    assert not (home.notes / "MEMORY.md").exists()
