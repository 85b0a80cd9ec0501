"""A collection's documents in memory. They are kept packed, at under half the size of objects."""

from collections.abc import Iterator, KeysView, Mapping
from typing import Any, Generic, TypeVar

import msgspec

K = TypeVar("K")
M = TypeVar("M")


class Document(msgspec.Struct, Generic[M], array_like=True, gc=False):
    """Each look-up makes a new object, so compare two by their ids."""

    id: int  # new with each change of content
    file: str
    stamp: int
    modified: float
    revision: str
    passages: int
    meta: M


class _Start(msgspec.Struct, array_like=True, gc=False):
    id: int
    file: str
    stamp: int


_read_start = msgspec.msgpack.Decoder(_Start).decode
pack = msgspec.msgpack.Encoder().encode


class Documents(Mapping[K, Document[M]]):
    """By id or by file. Any thread may read it, and iterate over it while it changes."""

    def __init__(self, meta: type[M]) -> None:
        self.packed: dict[K, bytes] = {}
        self.unpack = msgspec.msgpack.Decoder(Document[meta]).decode  # type: ignore[valid-type]

    def __getitem__(self, key: K) -> Document[M]:
        return self.unpack(self.packed[key])

    def __contains__(self, key: Any) -> bool:
        return key in self.packed

    def __iter__(self) -> Iterator[K]:
        return iter(list(self.packed))

    def __len__(self) -> int:
        return len(self.packed)

    def keys(self) -> KeysView[K]:
        return self.packed.keys()

    def each(self) -> Iterator[Document[M]]:
        """Those that are there now, unpacked one at a time."""
        return map(self.unpack, list(self.packed.values()))

    def stamp(self, key: K) -> int | None:
        packed = self.packed.get(key)
        return None if packed is None else _read_start(packed).stamp
