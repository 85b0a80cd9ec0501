"""Saves a document as a record. The client has read and converted it: the daemon never fetches."""

import threading
import time
from typing import Annotated

from msgspec import Meta

from memd.code import documents
from memd.daemon.feature import Edit, Feature, Params, method
from memd.daemon.store import Store
from memd.errors import AlreadyExists, InvalidInput
from memd.protocol import Json
from memd.records import editing, record
from memd.records.files import inside, read_if_present
from memd.records.times import format_time


class Document(Params, kw_only=True):
    source: Annotated[str, Meta(min_length=1, max_length=4000)]
    body: str
    title: str = ""
    name: str | None = None
    store: str | None = None
    cwd: str | None = None
    store_dir: str | None = None
    by_person: bool = False


class Ingest(Feature):
    _saving = threading.Lock()  # so that one source, sent twice at once, makes one record

    @method("ingest")
    def ingest(self, params: Document) -> Json:
        source = params.source.strip()
        if not params.body.strip():
            raise InvalidInput(f"{source} holds no text, so nothing was saved.")
        name = None if params.name is None else editing.valid_name(params.name)
        store = self.core.store_to_write(params.store, params.cwd, params.store_dir)
        store.await_start()
        with self._saving:
            file, old = _place(store, source, name)
            # No time of day: two teammates who ingest one page must not clash over it.
            date = format_time(time.time())[:10]
            stem = record.stem_of(file)
            new = documents.ingested(old, stem, source, params.title, params.body, date)
            entry = self.core.apply(Edit(store, file, old, new), params.by_person)
        return {**entry, "updated": old is not None}


def _place(store: Store, source: str, name: str | None) -> tuple[str, bytes | None]:
    """The source's record, wherever it has been moved, else a new file. The disk decides."""
    notes = store.shelf.documents()
    known = sorted(
        (note.file for note in notes if documents.is_from(note.meta, source)),
        key=lambda file: (".conflict-" in file, file),
    )
    fresh = [f"{stem}.md" for stem in ([name] if name else documents.names_for(source))]
    for file in [*known, *fresh]:
        old = read_if_present(inside(store.path, file))
        if old is None and file in fresh:
            return file, None
        if old is not None and documents.is_from(record.parse(file, old).header, source):
            return file, old
    raise AlreadyExists(
        f"{store.shelf.id_of(fresh[0])} exists and is not from this source. Choose another name."
    )
