"""The requests that macOS needs. Here they are only recorded, and then refused."""

import errno
import fcntl
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from memd.records import flushing
from memd.records.files import write_atomic
from memd.records.flushing import F_BARRIERFSYNC, F_FULLFSYNC
from memd.records.trash import Trash
from memd.records.writer import StoreWriter, holding


@pytest.fixture
def steps(monkeypatch):
    steps, real_fcntl, real_replace = [], fcntl.fcntl, os.replace

    def control(descriptor, request, *arguments):
        if request not in (F_FULLFSYNC, F_BARRIERFSYNC):
            return real_fcntl(descriptor, request, *arguments)
        os.fstat(descriptor)
        steps.append(request)
        raise OSError(errno.ENOTSUP, "Operation not supported")

    def replace(old, new):
        steps.append("rename")
        real_replace(old, new)

    monkeypatch.setattr(flushing, "FSYNC_STOPS_AT_THE_DRIVE", True)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "replace", replace)
    return steps


def test_a_write_ends_with_one_full_flush_and_outlives_a_refusal(root, steps):
    path = root / "new/folders/a.md"
    write_atomic(path, b"one")
    assert steps == ["rename", F_FULLFSYNC]
    steps.clear()
    write_atomic(path, b"two")
    assert steps == [F_BARRIERFSYNC, "rename", F_FULLFSYNC]
    assert path.read_bytes() == b"two"


def test_a_batch_on_several_threads_shares_one_full_flush(root, steps):
    writer = StoreWriter(root / "store", Trash(root / "trash"))
    files = [f"{number % 3}/{number}.md" for number in range(20)]
    for content in (b"new", b"replaced", None):
        steps.clear()
        with writer.batch() as edit, ThreadPoolExecutor(4) as threads:
            list(threads.map(edit, files, [holding(content)] * len(files)))
        assert (steps.count(F_FULLFSYNC), steps[-1]) == (1, F_FULLFSYNC)


def test_a_write_after_a_batch_is_flushed_by_itself(root, steps):
    writer = StoreWriter(root / "store", Trash(root / "trash"))
    with writer.batch() as edit:
        edit("theirs.md", holding(b"text"))
    writer.edit("mine.md", holding(b"text"))
    assert steps == [F_FULLFSYNC, F_FULLFSYNC]
