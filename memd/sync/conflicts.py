"""Clashes that left two versions of a record: the record, and its conflict copy."""

from memd.api.base import IdParams, StoreParams
from memd.api.sync import Conflicts, Diff, Resolved, ResolveParams
from memd.errors import InvalidInput, NotFound, StaleRevision
from memd.records.diffs import diff
from memd.records.files import revision_of
from memd.records.writer import replacing
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store


class ConflictCopies:
    def __init__(self, stores: OpenStores) -> None:
        self._stores = stores

    def listing(self, params: StoreParams) -> Conflicts:
        return {
            "conflicts": [
                {"id": store.index.id_of(original), "copy": store.index.id_of(copy)}
                for store in self._stores.one_or_all(params.store)
                for copy, original in _originals(store).items()
            ]
        }

    def count(self) -> int:
        return sum(len(store.index.copies()) for store in self._stores.all())

    def compare(self, params: IdParams) -> Diff:
        store, original, copy = self._clash(params.id)
        names = store.index.id_of(original), store.index.id_of(copy)
        return {"diff": diff(*names, store.bytes_of(original), store.bytes_of(copy))}

    def resolve(self, params: ResolveParams) -> Resolved:
        store, original, copy = self._clash(params.id)
        current, other = store.bytes_of(original), store.bytes_of(copy)
        revisions = ["" if data is None else revision_of(data) for data in (current, other)]
        if params.if_revisions not in (None, revisions):
            raise StaleRevision("One of the versions has changed meanwhile. Look at them again.")
        changes = {}
        if params.keep == "copy":
            changes[original] = replacing(current, other, original)
        changes[copy] = replacing(other, None, copy)
        result: Resolved = {"id": store.index.id_of(original), "copy": store.index.id_of(copy)}
        for file, change in changes.items():
            if review := store.edit(file, change, params.by_person).get("review"):
                result["review"] = review
                break  # the copy must outlast a rejection
        return result

    def _clash(self, id: str) -> tuple[Store, str, str]:
        store, file = self._stores.locate(id)
        clashes = [
            (original, copy)
            for copy, original in _originals(store).items()
            if file in (original, copy) and store.bytes_of(copy) is not None
        ]
        if not clashes:
            raise NotFound(f"{id} is in no conflict. `memd conflicts` lists those that are.")
        if len(clashes) > 1:
            copies = ", ".join(store.index.id_of(copy) for _, copy in clashes)
            raise InvalidInput(f"{id} has several copies. Name one of them: {copies}.")
        return store, *clashes[0]


def _originals(store: Store) -> dict[str, str]:
    """The original of each conflict copy."""
    store.indexer.await_fill()
    return store.index.copies()
