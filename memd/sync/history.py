"""The versions that a synced record has had."""

from contextlib import closing, suppress
from pathlib import Path

from memd.api.records import Written
from memd.api.sync import (
    Action,
    History,
    HistoryParams,
    HistoryRestoreParams,
    RecordVersion,
    Undone,
    UndoParams,
)
from memd.errors import InvalidInput, NotFound, TooLarge
from memd.records.diffs import diff
from memd.records.times import format_time
from memd.records.writer import holding
from memd.stores.changes import FileVersions, take_back
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store
from memd.sync.history_index import HISTORY_FILE, HistoryIndex, Version
from memd.sync.jobs import ReadJob
from memd.sync.ledger import Id
from memd.sync.service import Sync

_REVISION_DIGITS = 10
_OVERSIZED = "A version in this change is over the limit of 4 MiB. Only git can show it."


class RecordHistory:
    def __init__(self, stores: OpenStores, sync: Sync) -> None:
        self._stores, self._sync = stores, sync

    def versions(self, params: HistoryParams) -> History:
        store, file = self._stores.locate(params.id)
        with self.index_of(store) as history:
            versions = list(history.versions(file))
        if not versions and store.bytes_of(file) is None:
            raise NotFound(f"There is no record {params.id}, and history has none of that name.")
        pairs = list(zip(versions, [*versions[1:], None], strict=False))[: params.limit]
        blobs = [v.change.blob for v in versions[: params.limit + 1] if v.change.blob]
        contents = self._read(store, blobs) if params.diff and blobs else None
        return {"id": params.id, "versions": [_describe(*pair, contents) for pair in pairs]}

    def restore(self, params: HistoryRestoreParams) -> Written:
        store, file = self._stores.locate(params.id)
        with self.index_of(store) as history:
            version = history.version_at(file, params.at)
        if version is None or (blob := version.change.blob) is None:
            raise NotFound(
                f"{params.id} did not exist at {params.at}. Take a revision from `memd history` "
                "other than a deletion."
            )
        content = self.contents(store, [blob])[blob]
        return store.edit(file, holding(content), params.by_person)

    def undo(self, params: UndoParams) -> Undone:
        store, changes = self._changes_of(params)
        contents = self.contents(store, [id for _, *ids in changes for id in ids if id])
        steps = [FileVersions(file, *map(contents.get, ids)) for file, *ids in changes]
        return take_back(store, steps, params.by_person)

    def _changes_of(
        self, params: UndoParams
    ) -> tuple[Store, list[tuple[str, Id | None, Id | None]]]:
        found = []
        for store in self._stores.scope(params):
            with suppress(NotFound, InvalidInput), self.index_of(store) as history:
                found.append((store, history.changes_of(params.rev)))
        if not found:
            raise NotFound(f"{params.rev!r} names no one revision. Take one from `memd history`.")
        if len(found) > 1:
            names = " and ".join(store.name for store, _ in found)
            raise InvalidInput(f"{names} each have such a revision. Name one with --store.")
        return found[0]

    def index_of(self, store: Store) -> closing[HistoryIndex]:
        path = Path(self._sync.synced(store).target.state) / HISTORY_FILE
        if not path.exists():
            raise NotFound(f"The store {store.name} has no history yet. Run `memd sync` first.")
        return closing(HistoryIndex(path))

    def contents(self, store: Store, blobs: list[Id]) -> dict[Id | None, bytes]:
        """Refuses an oversized version, which a caller would take for a deletion."""
        found = self._read(store, blobs)
        if None in found.values():
            raise TooLarge(_OVERSIZED)
        return {blob: data for blob, data in found.items() if data is not None}

    def _read(self, store: Store, blobs: list[Id]) -> dict[Id, bytes | None]:
        target = self._sync.synced(store).target
        found = self._sync.pool.run(
            ReadJob(target, blobs), target.config.timeout_seconds, list[bytes | None]
        )
        return dict(zip(blobs, found, strict=True))


def action_of(version: Version, before: Id | None) -> Action:
    if not version.change.blob:
        return "deleted"
    if version.change.source:
        return "renamed"
    return "changed" if before else "added"


def revision_name(version: Version) -> str:
    return version.commit[:_REVISION_DIGITS].decode()


def _describe(
    version: Version, earlier: Version | None, contents: dict[Id, bytes | None] | None
) -> RecordVersion:
    change, old = version.change, earlier.change.blob if earlier else None
    described: RecordVersion = {
        "rev": revision_name(version),
        "author": version.author,
        "time": format_time(change.time),
        "action": action_of(version, old),
        "file": change.file,
        "subject": version.subject,
    }
    if contents is not None:
        before, after = (contents[blob] if blob else b"" for blob in (old, change.blob))
        if before is None or after is None:
            described["diff"] = f"{_OVERSIZED}\n"
        else:
            described["diff"] = diff(change.source or change.file, change.file, before, after)
    return described
