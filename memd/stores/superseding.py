"""What a record's `supersedes` says of each record that it replaces."""

from collections.abc import Iterable

from memd.records.ignoring import IgnoredRecords
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store


def references_to(ids: Iterable[str], stores: OpenStores, store: Store, file: str) -> list[str]:
    """For the header of `file` in `store`. Teammates read it, so it names only what is shared."""
    references = []
    for id in ids:
        old_store, old_file = stores.locate(id)
        if (old_store, old_file) == (store, file):
            continue  # that is overwriting
        _, _, old = old_store.load(old_file)
        name = old_file.removesuffix(".md")
        is_hidden = (
            old.meta.private or old.meta.personal or old_file in IgnoredRecords(old_store.path)
        )
        may_name = not is_hidden and not any(mark in name for mark in ",[]")
        if may_name and old_store is store:
            references.append(name)
        elif may_name and old_store.spec.is_shared and old_store.spec.kind != "brain":
            # A teammate may know that store by another name.
            references.append(f"{old_store.name}:{name}@{old.revision}")
        else:
            references.append(f"@{old.revision}")
    return references
