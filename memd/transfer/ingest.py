"""Saves a document as a record. The client has read and converted it: the daemon never fetches."""

import time

from memd.api.transfer import Ingested, IngestParams
from memd.errors import AlreadyExists, InvalidInput
from memd.records import editing, record
from memd.records.names import is_conflict_copy
from memd.records.times import format_time
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store
from memd.transfer import documents
from memd.transfer.sources import Source


def ingest(stores: OpenStores, params: IngestParams) -> Ingested:
    given = params.source.strip()
    if not params.body.strip():
        raise InvalidInput(f"{given} holds no text, so nothing was saved.")
    name = None if params.name is None else editing.valid_name(params.name)
    store = stores.to_write(params.store, params)
    store.indexer.await_fill()
    source = Source(given, store.spec, stores.lineage)
    file = _place(store, source, name)
    # No time of day: two teammates who ingest one page must not clash over it.
    date = format_time(time.time())[:10]
    updated = False

    def change(old: bytes | None) -> bytes:
        nonlocal updated
        updated = old is not None
        if old is not None and not _is_from(source, file, old):
            raise _taken(store, file)
        stem = record.stem_of(file)
        return documents.ingested(old, stem, source.label, params.title, params.body, date)

    entry = store.edit(file, change, params.by_person)
    return {**entry, "updated": updated}


def _place(store: Store, source: Source, name: str | None) -> str:
    """The source's record, wherever it has been moved, else a new file. The disk decides."""
    stored = ((each.file, each.meta.get("source")) for each in store.index.documents())
    ranked = sorted(
        (is_conflict_copy(file), label != source.label, label != source.given, file)
        for file, label in stored
        if source.is_named_by(label)
    )
    known = [file for *_, file in ranked]
    stems = [name] if name else documents.names_for(source.label)
    fresh = [f"{stem}.md" for stem in stems]
    for file in [*known, *fresh]:
        old = store.bytes_of(file)
        if old is None and file in fresh:
            return file
        if old is not None and _is_from(source, file, old):
            return file
    raise _taken(store, fresh[0])


def _is_from(source: Source, file: str, data: bytes) -> bool:
    return source.is_named_by(record.parse(file, data).header.get("source"))


def _taken(store: Store, file: str) -> AlreadyExists:
    return AlreadyExists(
        f"{store.index.id_of(file)} exists and is not from this source. Choose another name."
    )
