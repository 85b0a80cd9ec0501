"""What a record's `supersedes` says of each record that it replaces."""

from collections.abc import Iterable, Iterator

from memd.api.records import Entry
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


def lost_standing(ids: Iterable[str], stores: OpenStores, successor: Entry) -> Iterator[str]:
    """A note for each record that agents started with, while its successor is a plain note."""
    if "guidance" in successor["tags"] or successor["priority"] > 3:
        return
    for id in ids:
        store, file = stores.locate(id)
        old = store.index.by_file.get(file)
        if old and ("guidance" in old.meta.tags or old.meta.priority > 3):
            yield (
                f"{id} was a rule that agents started with, and this record is not. To make it "
                "one, save it again with the tag `guidance`."
            )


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
