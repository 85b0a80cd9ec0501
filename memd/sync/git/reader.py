"""Finding an object among a repository's files, and following its deltas in little memory."""

import os
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from dulwich.object_format import SHA1
from dulwich.objects import ObjectID
from dulwich.pack import apply_delta, load_pack_index

from memd.sync.git import limits
from memd.sync.git.limits import MAX_TREE_BYTES, MIB, Oversized, PastLimit, size_of
from memd.sync.git.unpacking import Data, Packed, Spool, loose_object, patched
from memd.sync.ledger import Id

IN_MEMORY_BYTES = MAX_TREE_BYTES
_CACHE_BYTES, _MIN_CACHED = 16 * MIB, 2
_OVERHEAD_BYTES = 400  # of a place in the cache
_MAX_CHAIN = 10_000  # git makes none of over 4,095, and a longer one is most likely a circle

Place = Packed | str  # a pack's entry, or the path of a loose object
OffsetOf = Callable[[ObjectID], int]  # it raises a `KeyError`


class Content(NamedTuple):
    kind: int
    data: Data


class Reader:
    """Oversized bases of deltas are unpacked in `scratch`. A missing object is a `KeyError`."""

    def __init__(self, folders: list[str], scratch: Path | None) -> None:
        self._folders, self._scratch = folders, scratch
        self._packs: dict[str, tuple[IO[bytes], OffsetOf]] = {}
        self._open = ExitStack()
        self._cache: OrderedDict[Place, Content] = OrderedDict()
        self._cached_bytes = self._unpacked_bytes = 0

    def close(self) -> None:
        """It may be used again."""
        self._packs.clear()
        self._cache.clear()
        self._cached_bytes = 0
        self._open.close()

    @contextmanager
    def including(self, pack: IO[bytes], offset_of: OffsetOf) -> Iterator[None]:
        """For a pack that has no index yet."""
        self._packs = {"": (pack, offset_of)} | self._packs
        try:
            yield
        finally:
            del self._packs[""]

    def find(self, id: Id) -> Place | None:
        return self._in_packs(id) or self._loose(id) or self._in_new_packs(id)

    def place_of(self, id: Id) -> Place:
        if (place := self.find(id)) is None:
            raise KeyError(id)
        return place

    def size(self, place: Place) -> int:
        if place in self._cache:
            return len(self._cache[place].data)
        if isinstance(place, Packed):
            return place.size()
        with open(place, "rb", buffering=0) as file:
            return loose_object(file)[1]

    def read(self, place: Place, limit: int) -> bytes:
        if self.size(place) > limit:
            raise Oversized
        data = self.content(place).data
        assert isinstance(data, bytes)
        return data

    def pieces(self, place: Place) -> Iterator[bytes]:
        """Only as much of the object is unpacked as is asked for."""
        if isinstance(place, str):
            with open(place, "rb", buffering=0) as file:
                yield from loose_object(file)[2]
        elif place.base is None:
            yield from place.pieces()
        else:
            base = self.content(self._base_of(place)).data
            yield from patched(base, self._held(place.length, place.pieces()))

    def content(self, place: Place) -> Content:
        deltas: list[Packed] = []
        while place not in self._cache and isinstance(place, Packed) and place.base is not None:
            deltas.append(place)
            if len(deltas) > _MAX_CHAIN:
                raise PastLimit(f"a chain of its deltas passes the limit of {_MAX_CHAIN:,}")
            place = self._base_of(place)
        if place in self._cache:
            self._cache.move_to_end(place)
            content = self._cache[place]
        else:
            content = self._keep(place, self._whole(place))
        for delta in reversed(deltas):
            content = self._keep(delta, Content(content.kind, self._applied(delta, content.data)))
        return content

    def _whole(self, place: Place) -> Content:
        if isinstance(place, Packed):
            return Content(place.kind, self._held(place.length, place.pieces()))
        with open(place, "rb", buffering=0) as file:
            kind, size, pieces = loose_object(file)
            return Content(kind, self._held(size, pieces))

    def _applied(self, delta: Packed, base: Data) -> Data:
        steps, size = self._held(delta.length, delta.pieces()), delta.size()
        if isinstance(base, bytes) and isinstance(steps, bytes) and size <= IN_MEMORY_BYTES:
            return b"".join(apply_delta(base, steps))
        return self._held(size, patched(base, steps))

    def _held(self, size: int, pieces: Iterable[bytes]) -> Data:
        if size <= IN_MEMORY_BYTES:
            held = bytearray()  # a list of a million small pieces would take far more
            for piece in pieces:
                held += piece
            return bytes(held)
        self._unpacked_bytes += size
        if self._unpacked_bytes > limits.MAX_UNPACKED_BYTES:
            limit = size_of(limits.MAX_UNPACKED_BYTES)
            raise PastLimit(f"the oversized files that it must unpack pass the limit of {limit}")
        return Spool(pieces, self._scratch)

    def _keep(self, place: Place, content: Content) -> Content:
        self._cache[place] = content
        self._cached_bytes += _weight(content)
        while self._cached_bytes > _CACHE_BYTES and len(self._cache) > _MIN_CACHED:
            self._cached_bytes -= _weight(self._cache.popitem(last=False)[1])
        return content

    def _base_of(self, delta: Packed) -> Place:
        if isinstance(delta.base, int):
            return Packed.at(delta.file, delta.base)
        assert delta.base is not None
        # Its own pack first: another may have the same two objects the other way round.
        own = (pack for pack in self._packs.values() if pack[0] is delta.file)
        return _entry_in(own, delta.base) or self.place_of(delta.base)

    def _in_packs(self, id: Id) -> Packed | None:
        return _entry_in(self._packs.values(), id)

    def _loose(self, id: Id) -> str | None:
        # Making a `Path` for each object would be a tenth of a long join.
        paths = (f"{folder}/{id[:2].decode()}/{id[2:].decode()}" for folder in self._folders)
        return next(filter(os.path.exists, paths), None)

    def _in_new_packs(self, id: Id) -> Packed | None:
        for folder in self._folders:
            for index in Path(folder).glob("pack/*.idx"):
                if str(index) not in self._packs:
                    with suppress(FileNotFoundError):  # git is repacking
                        self._open_pack(index)
        return self._in_packs(id)

    def _open_pack(self, path: Path) -> None:
        file = self._open.enter_context(path.with_suffix(".pack").open("rb", buffering=0))
        index = self._open.enter_context(closing(load_pack_index(path, SHA1)))
        self._packs[str(path)] = file, index.object_offset


def _entry_in(packs: Iterable[tuple[IO[bytes], OffsetOf]], id: Id) -> Packed | None:
    for file, offset_of in packs:
        try:
            return Packed.at(file, offset_of(ObjectID(id)))
        except KeyError:
            continue
    return None


def _weight(content: Content) -> int:
    return len(content.data) + _OVERHEAD_BYTES if isinstance(content.data, bytes) else MIB
