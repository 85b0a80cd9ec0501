"""The contents that a round deals in, by their git ids."""

from collections.abc import Callable

from memd.sync.ledger import Id, blob_id


class Damaged(Exception):
    """The private repository lacks an object that it should have. It is fetched anew."""


class Contents:
    """Holds what the round has read or made, and asks each of `sources` for the rest."""

    def __init__(self, *sources: Callable[[Id], bytes | None]) -> None:
        self.sources = list(sources)
        self._known: dict[Id, bytes] = {}

    def put(self, data: bytes) -> Id:
        id = blob_id(data)
        self._known[id] = data
        return id

    def get(self, id: Id | None) -> bytes | None:
        if id is None:
            return None
        if id in self._known:
            return self._known[id]
        found = (source(id) for source in self.sources)
        return next((data for data in found if data is not None), None)

    def __getitem__(self, id: Id) -> bytes:
        data = self.get(id)
        if data is None:
            raise Damaged(f"the object {id.decode()} is missing")
        return data
