"""What a record's `supersedes` says of each record that it replaces."""

from collections.abc import Iterable

from memd.records.ignoring import IgnoredRecords
from memd.search.graph import IndexedRecord
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store


def references_to(ids: Iterable[str], stores: OpenStores, store: Store, file: str) -> list[str]:
    """For the header of `file` in `store`."""
    references = []
    for id in ids:
        old_store, old_file = stores.locate(id)
        if (old_store, old_file) == (store, file):
            continue  # that is overwriting
        _, _, old = old_store.load(old_file)
        references.append(_reference(old_store, old, store))
        # It takes the old one's place, so deleting that brings nothing older back.
        for older in old_store.index.predecessors(old):
            if (old_store, older.file) == (store, file):
                references.append(f"@{old.revision}")  # this shows which of the two came later
            else:
                references.append(_reference(old_store, older, store))
    return references


def _reference(old_store: Store, old: IndexedRecord, store: Store) -> str:
    """Teammates read it, so it names only what is shared."""
    name = old.file.removesuffix(".md")
    is_hidden = old.meta.private or old.meta.personal or old.file in IgnoredRecords(old_store.path)
    may_name = not is_hidden and not any(mark in name for mark in ",[]")
    if may_name and old_store is store:
        return name
    if may_name and old_store.spec.is_shared and old_store.spec.kind != "brain":
        # A teammate may know that store by another name.
        return f"{old_store.name}:{name}@{old.revision}"
    return f"@{old.revision}"
