"""What teammates did to a record: its versions, and the clashes that left two of it."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from memd.daemon.feature import Feature, Params, method
from memd.daemon.features.sync_rounds import Sync
from memd.daemon.store import Store
from memd.errors import InvalidInput, NotFound
from memd.protocol import Conflicts, Json, Written
from memd.records.diffs import diff
from memd.records.files import inside, read_if_present
from memd.records.names import original_of
from memd.records.times import format_time
from memd.records.writer import holding, replacing
from memd.sync.history_index import HISTORY_FILE, HistoryIndex, Version
from memd.sync.jobs import ReadJob
from memd.sync.ledger import Id

_REVISION_DIGITS = 10


class Listed(Params, kw_only=True):
    store: str | None = None


class Identified(Params, kw_only=True):
    id: str


class Resolve(Identified, kw_only=True):
    keep: Literal["current", "copy"]
    by_person: bool = False


class Versions(Identified, kw_only=True):
    limit: Annotated[int, Meta(ge=0)] = 50
    diff: bool = False


class Restore(Identified, kw_only=True):
    at: str
    by_person: bool = False


class Clashes(Feature):
    @method("conflicts")
    def conflicts(self, params: Listed) -> Conflicts:
        stores = [self.core.store(params.store)] if params.store else self.core.stores.values()
        return {
            "conflicts": [
                {"id": store.index.id_of(original), "copy": store.index.id_of(copy)}
                for store in stores
                for copy, original in _copies(store).items()
            ]
        }

    @method("conflicts.diff")
    def conflict_diff(self, params: Identified) -> Json:
        store, original, copy = self._clash(params.id)
        names = map(store.index.id_of, (original, copy))
        return {"diff": diff(next(names), next(names), _read(store, original), _read(store, copy))}

    @method("resolve")
    def resolve(self, params: Resolve) -> Json:
        """Leaves one version under the record's name. The other goes to the trash."""
        store, original, copy = self._clash(params.id)
        current, other = _read(store, original), _read(store, copy)
        changes = {original: replacing(current, other, original)} if params.keep == "copy" else {}
        changes[copy] = replacing(other, None, copy)
        result = {"id": store.index.id_of(original), "copy": store.index.id_of(copy)}
        for file, change in changes.items():
            if review := self.core.edit(store, file, change, params.by_person).get("review"):
                return result | {"review": review}  # the copy must outlast a rejection
        return result

    def _clash(self, id: str) -> tuple[Store, str, str]:
        """The id is that of a copy, or of a record that has just one."""
        store, file = self.core.locate(id)
        clashes = [(o, copy) for copy, o in _copies(store).items() if file in (o, copy)]
        clashes = [(original, copy) for original, copy in clashes if _read(store, copy) is not None]
        if not clashes:
            raise NotFound(f"{id} is in no conflict. `memd conflicts` lists those that are.")
        if len(clashes) > 1:
            copies = ", ".join(store.index.id_of(copy) for _, copy in clashes)
            raise InvalidInput(f"{id} has several copies. Name one of them: {copies}.")
        return store, *clashes[0]


class History(Feature):
    @method("history")
    def history(self, params: Versions) -> Json:
        store, file = self.core.locate(params.id)
        with self._chronicle(store) as chronicle:
            versions = list(chronicle.versions(file))
        if not versions and _read(store, file) is None:
            raise NotFound(f"There is no record {params.id}, and history has none of that name.")
        pairs = list(zip(versions, [*versions[1:], None], strict=False))[: params.limit]
        blobs = [v.change.blob for v in versions[: params.limit + 1] if v.change.blob]
        contents = self._contents(store, blobs) if params.diff and blobs else None
        return {"id": params.id, "versions": [_describe(*pair, contents) for pair in pairs]}

    @method("history.restore")
    def restore(self, params: Restore) -> Written:
        """Makes the record what it was at a commit. That is a new edit, which syncs as any does."""
        store, file = self.core.locate(params.id)
        with self._chronicle(store) as chronicle:
            version = chronicle.version_at(file, params.at)
        if version is None or (blob := version.change.blob) is None:
            raise NotFound(
                f"{params.id} did not exist at {params.at}. Take a revision from `memd history` "
                "other than a deletion."
            )
        content = self._contents(store, [blob])[blob]
        return self.core.edit(store, file, holding(content), params.by_person)

    def _chronicle(self, store: Store) -> closing[HistoryIndex]:
        path = Path(self.core.feature(Sync).git_backend(store).target.state) / HISTORY_FILE
        if not path.exists():
            raise NotFound(f"The store {store.name} has no history yet. Run `memd sync` first.")
        return closing(HistoryIndex(path))

    def _contents(self, store: Store, blobs: list[Id]) -> dict[Id | None, bytes]:
        sync = self.core.feature(Sync)
        target = sync.git_backend(store).target
        found = sync.pool.run(ReadJob(target, blobs), target.config.timeout_seconds, list[bytes])
        return dict(zip(blobs, found, strict=True))


def _describe(
    version: Version, earlier: Version | None, contents: dict[Id | None, bytes] | None
) -> Json:
    change, old = version.change, earlier.change.blob if earlier else None
    action = "renamed" if change.source else "changed" if old else "added"
    described = {
        "rev": version.commit[:_REVISION_DIGITS].decode(),
        "author": version.author,
        "time": format_time(change.time),
        "action": action if change.blob else "deleted",
        "file": change.file,
        "subject": version.subject,
    }
    if contents is not None:
        sides = contents.get(old), contents.get(change.blob)
        described["diff"] = diff(change.source or change.file, change.file, *sides)
    return described


def _copies(store: Store) -> dict[str, str]:
    """The original of each conflict copy."""
    store.await_start()
    files = sorted(file for file in list(store.index.by_file) if ".conflict-" in file)
    return {file: original for file in files if (original := original_of(file))}


def _read(store: Store, file: str) -> bytes | None:
    return read_if_present(inside(store.path, file))
