"""What a write answers about other records on its subject, so that it can replace them."""

import time
from contextlib import suppress

from memd.api.base import PlaceParams
from memd.api.records import NearRecord, Written
from memd.errors import InvalidInput, StorageError
from memd.search.doubts import doubts_about
from memd.search.duplicates import neighbours
from memd.search.engine import with_repair
from memd.search.filters import Filter
from memd.search.model import Model
from memd.search.snippets import clipped
from memd.search.succession import Succession
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store

_MAX_NEAR, _NEAR_CHARACTERS = 3, 600


def add_near_records(
    entry: Written, store: Store, place: PlaceParams, stores: OpenStores, model: Model
) -> None:
    indexes = [store.index]
    # A bad MEMD_STORE_DIR or a denied folder is no matter: the record is saved.
    with suppress(InvalidInput, StorageError):
        indexes += [each.index for each in stores.around(place) if each is not store]
    index, file, embedder = store.index, entry["file"], model.embedder
    found = with_repair(indexes, lambda: neighbours(index, file, indexes, embedder))
    succession = Succession(indexes)
    accept = Filter(current_at=time.time(), patterns=False, succession=succession)
    current = [other for other in found if accept(other.source, other.record)]
    if repeats := [other for other in current if other.is_repeat and other.source is index]:
        entry["similar"] = [index.id_of(other.record.file) for other in repeats]
    near: list[NearRecord] = [
        {
            "id": other.source.id_of(other.record.file),
            "description": other.record.meta.description,
            "text": clipped(other.text, _NEAR_CHARACTERS),
            "doubts": doubts_about(other.source, other.record, succession),
        }
        for other in current[:_MAX_NEAR]
    ]
    if near:
        entry["near"] = near
