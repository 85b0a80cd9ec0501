"""The records on which a person should have a second look."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memd.api.records import Doubts, Outgrown
from memd.stores.store import Store


class Caveat(NamedTuple):
    id: str
    revision: str
    checkout: str
    sentence: str


def doubts(stores: Sequence[Store], caveats: Iterable[Caveat]) -> Doubts:
    indexes = {store.name: store.index for store in stores}
    wrong = [index.entry(record) for index in indexes.values() for record in index.marked_wrong()]
    outgrown: dict[str, Outgrown] = {}
    for id, revision, checkout, sentence in caveats:
        index = indexes.get(id.partition(":")[0])
        record = index.record_of(id) if index else None
        if index is None or record is None or record.revision != revision:
            continue
        if not (index.verdicts.confirmation(record) or index.verdicts.objection(record)):
            entry: Outgrown = {
                **index.entry(record),
                "revision": revision,
                "checkout": checkout,
                "cause": sentence,
            }
            outgrown.setdefault(id, entry)
    return {"wrong": wrong, "outgrown": list(outgrown.values())}
