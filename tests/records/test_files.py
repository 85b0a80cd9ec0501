import os

import pytest

from memd.errors import InvalidInput, StorageError
from memd.records import state
from memd.records.files import inside, read_file, write_atomic
from memd.records.trash import KEPT_REPLACEMENTS, Trash
from tests.harness import put


@pytest.mark.parametrize(
    "file", ["../a.md", "/a.md", "a/../../b.md", ".git/x.md", "l/a.md", "x" * 300]
)
def test_no_path_leaves_the_store(root, file):
    (root / "l").symlink_to("/tmp")
    with pytest.raises(InvalidInput):
        inside(root, file)


def test_a_write_keeps_the_mode_and_leaves_no_draft(root):
    path = put(root / "s/a.md", "old")
    path.chmod(0o640)
    write_atomic(path, b"new")
    with pytest.raises(FileExistsError):
        write_atomic(path, b"other", exclusive=True)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o640)
    assert os.listdir(path.parent) == ["a.md"]


def test_a_pipe_is_not_waited_for(root):
    os.mkfifo(root / "pipe.md")
    with pytest.raises(OSError, match="regular"):
        read_file(root / "pipe.md")


def test_the_trash_bounds_replacements_but_keeps_what_was_forgotten(root):
    trash = Trash(root / "trash")
    trash.keep("d/a.md", b"first", "forgotten")
    for number in range(KEPT_REPLACEMENTS + 3):
        trash.keep("d/a.md", b"%d" % number, "replaced")
    versions = trash.versions("d/a.md")
    assert (len(versions), versions[-1].path.read_bytes()) == (KEPT_REPLACEMENTS + 1, b"first")
    assert trash.files() == ["d/a.md"]


def test_state_of_a_newer_memd_is_refused_and_damaged_state_is_kept_aside(root):
    state.save(root / "s.json", 2, ["a"])
    with pytest.raises(StorageError, match="newer"):
        state.load(root / "s.json", 1, list[str])
    put(root / "s.json", "{half")
    assert state.load(root / "s.json", 1, list[str]) is None
    assert (root / "s.json.damaged").read_text() == "{half"


def test_a_folder_in_a_files_place_is_named(root):
    with pytest.raises(IsADirectoryError, match=root.name):
        read_file(root)
