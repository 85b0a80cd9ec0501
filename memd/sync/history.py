"""The versions that a synced record has had."""

from contextlib import closing, suppress
from pathlib import Path

from memd.api.records import Written
from memd.api.sync import (
    History,
    HistoryParams,
    HistoryRestoreParams,
    RecordVersion,
    Undone,
    UndoParams,
)
from memd.errors import InvalidInput, MemdError, NotFound, StaleRevision
from memd.records.diffs import diff
from memd.records.files import is_record, is_verdict
from memd.records.merge import merge
from memd.records.times import format_time
from memd.records.writer import Transform, holding
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store
from memd.sync.history_index import HISTORY_FILE, HistoryIndex, Version
from memd.sync.jobs import ReadJob
from memd.sync.ledger import Id
from memd.sync.service import Sync

_REVISION_DIGITS = 10


class RecordHistory:
    def __init__(self, stores: OpenStores, sync: Sync) -> None:
        self._stores, self._sync = stores, sync

    def versions(self, params: HistoryParams) -> History:
        store, file = self._stores.locate(params.id)
        with self._history(store) as history:
            versions = list(history.versions(file))
        if not versions and store.bytes_of(file) is None:
            raise NotFound(f"There is no record {params.id}, and history has none of that name.")
        pairs = list(zip(versions, [*versions[1:], None], strict=False))[: params.limit]
        blobs = [v.change.blob for v in versions[: params.limit + 1] if v.change.blob]
        contents = self._contents(store, blobs) if params.diff and blobs else None
        return {"id": params.id, "versions": [_describe(*pair, contents) for pair in pairs]}

    def restore(self, params: HistoryRestoreParams) -> Written:
        store, file = self._stores.locate(params.id)
        with self._history(store) as history:
            version = history.version_at(file, params.at)
        if version is None or (blob := version.change.blob) is None:
            raise NotFound(
                f"{params.id} did not exist at {params.at}. Take a revision from `memd history` "
                "other than a deletion."
            )
        content = self._contents(store, [blob])[blob]
        return store.edit(file, holding(content), params.by_person)

    def undo(self, params: UndoParams) -> Undone:
        store, changes = self._changes_of(params)
        contents = self._contents(store, [id for _, *ids in changes for id in ids if id])
        result: Undone = {"restored": [], "removed": [], "failed": []}
        still_there: set[Id] = set()  # under the name that a rename gave them
        # Records go before the catalogs that list them, and new names before old ones.
        changes.sort(key=lambda change: (not is_record(change[0]), change[1] is not None))
        for file, before, after in changes:
            if after is None and before in still_there:
                continue
            taking_back = _taking_back(file, contents.get(before), contents.get(after))
            try:
                present = store.bytes_of(file)
                if is_verdict(file) or taking_back(present) == present:
                    continue
                entry = store.edit(file, taking_back, params.by_person)
            except (MemdError, OSError) as error:
                result["failed"].append({"id": store.index.id_of(file), "error": str(error)})
                if after and not before:
                    still_there.add(after)
            else:
                result["restored" if before else "removed"].append(entry)
        return result

    def _changes_of(
        self, params: UndoParams
    ) -> tuple[Store, list[tuple[str, Id | None, Id | None]]]:
        found = []
        for store in self._stores.scope(params):
            with suppress(NotFound, InvalidInput), self._history(store) as history:
                found.append((store, history.changes_of(params.rev)))
        if not found:
            raise NotFound(f"{params.rev!r} names no one revision. Take one from `memd history`.")
        if len(found) > 1:
            names = " and ".join(store.name for store, _ in found)
            raise InvalidInput(f"{names} each have such a revision. Name one with --store.")
        return found[0]

    def _history(self, store: Store) -> closing[HistoryIndex]:
        path = Path(self._sync.synced(store).target.state) / HISTORY_FILE
        if not path.exists():
            raise NotFound(f"The store {store.name} has no history yet. Run `memd sync` first.")
        return closing(HistoryIndex(path))

    def _contents(self, store: Store, blobs: list[Id]) -> dict[Id | None, bytes]:
        target = self._sync.synced(store).target
        found = self._sync.pool.run(
            ReadJob(target, blobs), target.config.timeout_seconds, list[bytes]
        )
        return dict(zip(blobs, found, strict=True))


def _taking_back(file: str, before: bytes | None, after: bytes | None) -> Transform:
    """What was edited since is kept, and nothing of it is guessed at."""

    def change(present: bytes | None) -> bytes | None:
        if present in (before, after):
            return before
        merged = None
        if present is not None and before is not None and after is not None:
            merged = merge(file, after, present, before)
        if merged is None:
            raise StaleRevision("It has changed since, and is left as it is. See `memd history`.")
        return merged

    return change


def _describe(
    version: Version, earlier: Version | None, contents: dict[Id | None, bytes] | None
) -> RecordVersion:
    change, old = version.change, earlier.change.blob if earlier else None
    described: RecordVersion = {
        "rev": version.commit[:_REVISION_DIGITS].decode(),
        "author": version.author,
        "time": format_time(change.time),
        "action": "changed" if old else "added",
        "file": change.file,
        "subject": version.subject,
    }
    if not change.blob:
        described["action"] = "deleted"
    elif change.source:
        described["action"] = "renamed"
    if contents is not None:
        sides = contents.get(old), contents.get(change.blob)
        described["diff"] = diff(change.source or change.file, change.file, *sides)
    return described
