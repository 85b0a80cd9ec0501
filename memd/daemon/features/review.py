"""The queue of `memd review`, and its source for agents' writes."""

import hashlib
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from memd.daemon.feature import Edit, Feature, Params, ReviewItem, ReviewSource, method
from memd.errors import MemdError, NotFound, StaleRevision
from memd.policy.held_writes import HeldWrite, HeldWrites, rebased
from memd.protocol import Json
from memd.records.encoding import decode, lines_of, with_newlines
from memd.records.files import inside, read_if_present, revision_of
from memd.records.trash import Trash
from memd.records.writer import holding

if TYPE_CHECKING:
    from memd.daemon.core import Core


class Verdicts(Params, kw_only=True):
    ids: list[str]


class Review(Feature):
    def status(self) -> Json:
        with suppress(MemdError, OSError):  # `memd review` names the cause
            return {"review": len(self._waiting())}
        return {}

    @method("review.list")
    def list_items(self, params: Params) -> Json:
        return {"items": [_summary(i) | {"diff": _diff(i)} for _, i in self._waiting().values()]}

    @method("review.approve")
    def approve(self, params: Verdicts) -> Json:
        return self._decide(params.ids, approved=True)

    @method("review.reject")
    def reject(self, params: Verdicts) -> Json:
        return self._decide(params.ids, approved=False)

    def _waiting(self) -> dict[str, tuple[ReviewSource, ReviewItem]]:
        sources = self.core.review_sources
        return {id_of(item): (source, item) for source in sources for item in source.pending()}

    def _decide(self, ids: list[str], approved: bool) -> Json:
        """Goes in the order of the queue, so that appends land as they were made."""
        waiting, wanted = self._waiting(), set(ids)
        if unknown := sorted(wanted - waiting.keys()):
            raise NotFound(
                f"No change {unknown[0]!r} is waiting: it was decided or has changed. "
                "`memd review list` shows the ids."
            )
        done, failed = [], []
        for source, item in (pair for id, pair in waiting.items() if id in wanted):
            try:
                (source.approve if approved else source.reject)(item.key)
                done.append(_summary(item))
            except (MemdError, OSError) as error:  # one that is stuck must not hold up the rest
                failed.append(_summary(item) | {"error": str(error)})
        return {"done": done, "failed": failed}


class AgentWrites(Feature):
    def __init__(self, core: "Core") -> None:
        super().__init__(core)
        self._held = HeldWrites(core.paths.state / "held-writes")
        self._deciding = threading.Lock()  # so that a write leaves the queue only once
        core.review_sources.append(self)

    def hold(self, edit: Edit) -> str | None:
        store, file, old, new = edit
        if old == new or store.policy.check(file) != "ask":
            return None
        if store.spec.kind != "named":  # without its folder, the store would be gone on a restart
            store.path.mkdir(parents=True, exist_ok=True)
        write = HeldWrite(store.name, file, old, new, time.time_ns())
        self._held.add(write)
        return id_of(_item(write, file, old, new))

    def pending(self) -> list[ReviewItem]:
        """Each write as it would change its file now."""
        items = []
        for write in self._held.oldest_first():
            file, old, new = write.file, write.old, write.new
            with suppress(MemdError, OSError):  # approving it will name the cause
                _, file, old, new = self._edit(write)
            items.append(_item(write, file, old, new))
        return items

    def approve(self, key: str) -> None:
        with self._deciding:
            write = self._find(key)
            store, copies = self.core.store(write.store), {}

            def change(current: bytes | None) -> bytes | None:
                if _key(write, current) != key:
                    raise StaleRevision(f"{write.file} has changed. Review its deletion again.")
                file, new = rebased(write.file, write.old, write.new, current)
                if file == write.file:
                    return new
                copies[file] = new
                return current

            self.core.edit(store, write.file, change, by_person=True)
            for file, copy in copies.items():
                self.core.edit(store, file, holding(copy), by_person=True)
            self._held.remove(write)

    def reject(self, key: str) -> None:
        with self._deciding:
            write = self._find(key)
            if write.new is not None:
                trash = Trash(self.core.paths.trash(write.store))  # the store may be gone
                trash.keep(write.file, write.new, "rejected")
            self._held.remove(write)

    def _find(self, key: str) -> HeldWrite:
        write = self._held.get(key.partition("-")[0])
        if write is None:
            raise NotFound("That write is no longer waiting.")
        return write

    def _edit(self, write: HeldWrite) -> Edit:
        store = self.core.store(write.store)
        current = read_if_present(inside(store.path, write.file))
        file, new = rebased(write.file, write.old, write.new, current)
        old = current if file == write.file else read_if_present(inside(store.path, file))
        return Edit(store, file, old, new)


def id_of(item: ReviewItem) -> str:
    return hashlib.sha256(f"{item.kind}\0{item.store}\0{item.key}".encode()).hexdigest()[:10]


def _item(write: HeldWrite, file: str, old: bytes | None, new: bytes | None) -> ReviewItem:
    return ReviewItem(_key(write, old), "write", write.store, file, None, old, new)


def _key(write: HeldWrite, current: bytes | None) -> str:
    """A deletion's key follows the file, so that no words go which the reviewer did not see."""
    return write.key if write.new is not None else f"{write.key}-{revision_of(current or b'')}"


def _summary(item: ReviewItem) -> Json:
    return {
        "id": id_of(item),
        "kind": item.kind,
        "action": "delete" if item.new is None else "add" if item.old is None else "change",
        "store": item.store,
        "file": item.file,
        "author": item.author,
    }


def _diff(item: ReviewItem) -> str:
    import difflib

    old, new = (lines_of(with_newlines(decode(data or b"").text)) for data in (item.old, item.new))
    names = ("/dev/null" if data is None else item.file for data in (item.old, item.new))
    lines = difflib.unified_diff(old, new, next(names), next(names))
    return "".join(line.removesuffix("\n") + "\n" for line in lines)
