"""Agents' writes that wait for review, and what each does to a file that has moved on."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memd.errors import MemdError, NotFound, StaleRevision
from memd.paths import Paths
from memd.records import state
from memd.records.files import revision_of, sync_folder
from memd.records.rebase import rebased
from memd.records.trash import Trash
from memd.records.writer import holding
from memd.stores.open_stores import OpenStores
from memd.stores.review import (
    WRITES_VERSION,
    ReviewItem,
    WaitingWrite,
    decide_each,
    waiting_writes,
    writes_folder,
)
from memd.stores.store import Edit


class AgentWrites:
    """A `ReviewSource`. Each write has a file, so that a damaged one costs no other."""

    def __init__(self, paths: Paths, stores: OpenStores) -> None:
        self._paths, self._stores = paths, stores
        self._folder = writes_folder(paths)
        self._deciding = threading.Lock()  # so that a write leaves the queue only once

    def ask_review(self, edit: Edit) -> str | None:
        store, file, old, new = edit
        if old == new or store.policy.check(file) != "ask":
            return None
        if store.spec.kind != "named":  # without its folder, the store would be gone on a restart
            store.path.mkdir(parents=True, exist_ok=True)
        write = WaitingWrite(store.name, file, old, new, time.time_ns())
        if not self._path(write.key).exists():
            state.save(self._path(write.key), WRITES_VERSION, write)
        return _item(write, file, old, new).id

    def waiting(self) -> list[ReviewItem]:
        """Each write as it would change its file now."""
        items = []
        for write in waiting_writes(self._paths):
            file, old, new = write.file, write.old, write.new
            with suppress(MemdError, OSError):  # approving it will name the cause
                file, old, new = self._as_of_now(write)
            items.append(_item(write, file, old, new))
        return items

    def decide(self, keys: Sequence[str], approved: bool) -> dict[str, str]:
        return decide_each(keys, lambda key: self._decide(key, approved))

    def _decide(self, key: str, approved: bool) -> None:
        with self._deciding:
            write = state.load(self._path(key.partition("-")[0]), WRITES_VERSION, WaitingWrite)
            if write is None:
                raise NotFound("That write is no longer waiting.")
            if approved:
                self._apply(write, key)
            elif write.new is not None:
                trash = Trash(self._paths.trash(write.store))  # the store may be gone
                trash.keep(write.file, write.new, "rejected")
            self._path(write.key).unlink(missing_ok=True)
            sync_folder(self._folder)

    def _apply(self, write: WaitingWrite, key: str) -> None:
        store, copies = self._stores.get(write.store), {}

        def change(current: bytes | None) -> bytes | None:
            if _key(write, current) != key:
                raise StaleRevision(f"{write.file} has changed. Review its deletion again.")
            file, new = rebased(write.file, write.old, write.new, current)
            if file == write.file:
                return new
            copies[file] = new
            return current

        store.edit(write.file, change, by_person=True)
        for file, copy in copies.items():
            store.edit(file, holding(copy), by_person=True)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"

    def _as_of_now(self, write: WaitingWrite) -> tuple[str, bytes | None, bytes | None]:
        store = self._stores.get(write.store)
        current = store.bytes_of(write.file)
        file, new = rebased(write.file, write.old, write.new, current)
        old = current if file == write.file else store.bytes_of(file)
        return file, old, new


def _item(write: WaitingWrite, file: str, old: bytes | None, new: bytes | None) -> ReviewItem:
    return ReviewItem(_key(write, old), "write", write.store, file, None, old, new)


def _key(write: WaitingWrite, current: bytes | None) -> str:
    """A deletion's key follows the file, so that no words go which the reviewer did not see."""
    return write.key if write.new is not None else f"{write.key}-{revision_of(current or b'')}"
