import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from memd.errors import StaleRevision
from memd.records import open_files, writer
from memd.records.rebase import rebased
from memd.records.trash import Trash
from memd.records.writer import StoreWriter, holding, replacing
from tests.harness import put

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has leases")


@pytest.fixture
def store(root):
    put(root / "notes/a.md", "one\ntwo\n")
    store = StoreWriter(root / "notes", Trash(root / "trash"))
    yield store
    store.close()


@pytest.fixture(params=["leases", "no leases"])
def any_system(request, monkeypatch):
    if request.param == "no leases":
        for module in (writer, open_files):
            monkeypatch.setattr(module, "has_writer", lambda descriptor: None)


def texts(store):
    return {path.name: path.read_text() for path in store.root.glob("*.md")}


def test_writers_at_once_undo_nothing(store):
    def append(number):
        store.edit("a.md", lambda old: old + b"%d\n" % number)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(append, range(40)))
    assert sorted(texts(store)["a.md"].split()[2:], key=int) == [str(n) for n in range(40)]


def test_a_change_is_made_again_if_an_editor_saves_in_between(store):
    def change(old):
        if b"saved" not in old:
            put(store.root / "a.md", "saved\n")
        return old + b"ours\n"

    store.edit("a.md", change)
    assert texts(store) == {"a.md": "saved\nours\n"}


def test_a_replacement_is_good_only_for_what_was_read(store):
    with pytest.raises(StaleRevision, match="changed in the meantime"):
        store.edit("a.md", replacing(b"other\n", b"new\n", "a.md"))
    store.edit("a.md", replacing(b"one\ntwo\n", None, "a.md"))
    assert texts(store) == {}
    assert [version.path.read_text() for version in store.trash.versions("a.md")] == ["one\ntwo\n"]


@pytest.mark.parametrize(
    ("new", "expected"),
    [(b"ONE\ntwo\n", "ONE\ntwo\nlate\nlater\n"), (None, "one\ntwo\nlate\nlater\n")],
)
def test_words_written_to_a_replaced_file_come_back_once(store, any_system, new, expected):
    with open(store.root / "a.md", "ab", buffering=0) as file:
        store.edit("a.md", holding(new))
        file.write(b"late\n")
        assert store.recover(rebased) == ["a.md"]
        file.write(b"lat")
        assert store.recover(rebased) == [], "half a line waits for the rest"
        file.write(b"er\n")
    store.recover(rebased), store.recover(rebased)
    assert texts(store) == {"a.md": expected}


def test_late_words_that_clash_are_kept_in_a_copy_as_private_as_the_record(store, any_system):
    with open(store.root / "a.md", "r+b", buffering=0) as file:
        store.edit("a.md", holding(b"---\nprivate: true\n---\nours\ntwo\n"))
        file.write(b"ONE")
    [copy] = store.recover(rebased)
    assert texts(store) == {
        "a.md": "---\nprivate: true\n---\nours\ntwo\n",
        copy: "---\nprivate: true\n---\nONE\ntwo\n",
    }


def test_a_file_that_was_just_emptied_for_writing_is_not_edited(store, any_system):
    with open(store.root / "a.md", "w"), pytest.raises(StaleRevision, match="is writing"):
        store.edit("a.md", holding(b"new\n"))


def test_many_edits_keep_few_files_open(store, any_system):
    before = len(os.listdir("/dev/fd"))
    for number in range(100):
        store.edit("a.md", holding(b"%d\n" % number))
    assert len(os.listdir("/dev/fd")) - before <= 32


@on_linux
def test_only_a_writer_counts_as_one(store):
    path = store.root / "a.md"
    with open(path):
        assert not open_files.is_being_written(path)
    with open(path, "a"):
        assert open_files.is_being_written(path)
    assert not open_files.is_being_written(path)
