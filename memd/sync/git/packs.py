"""Taking in a pack that a server has sent.

dulwich's `add_thin_pack` holds each object whole, parses every tree, and reads the whole index of
each pack that is there already. So its cost would grow with the history, also for one new commit.
"""

import hashlib
import heapq
import os
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import IO

from dulwich.objects import ObjectID, RawObjectID
from dulwich.pack import extend_pack, read_pack_header, write_pack_index

from memd.sync.git import limits
from memd.sync.git.limits import PastLimit
from memd.sync.git.objects import CHECKSUM_BYTES, PACK_HEADER_BYTES, Objects
from memd.sync.git.reader import IN_MEMORY_BYTES, Reader
from memd.sync.git.trees import additions
from memd.sync.git.unpacking import (
    COMMIT,
    KINDS,
    PIECE_BYTES,
    Inflation,
    Packed,
    exactly,
    pieces_of,
)
from memd.sync.ledger import Id

# A pack with this prefix holds commits only together with all that they descend from.
HISTORY_PACK = "pack-history-"


class LacksBase(Exception):
    """The pack is thin, and rests on an object that memd has done without."""


def add_fetched(objects: Objects, pack: IO[bytes], *, is_whole_history: bool) -> None:
    """Checks and indexes it, and appends the objects that its deltas rest on."""
    checksum, prefix = b"", "pack-"

    def base(id: RawObjectID | ObjectID) -> tuple[int, bytes]:
        kind, data = objects.reader.content(objects.reader.place_of(id.hex().encode()))
        return kind, data[0 : len(data)]

    with objects.draft(lambda: objects.pack_path(prefix, checksum, ".pack")) as file:
        pack.seek(0)
        shutil.copyfileobj(pack, file)
        file.flush()
        indexer = _Indexer(file, objects.reader)
        indexer.run()
        checksum, bases = extend_pack(file, indexer.bases, base, objects.store.object_format)
        if is_whole_history and not indexer.has_oversized:  # else upkeep shall drop those
            prefix = HISTORY_PACK
    with objects.draft(lambda: objects.pack_path(prefix, checksum, ".idx")) as file:
        write_pack_index(file, sorted([*indexer.entries(), *bases]), checksum)
    if indexer.has_oversized:
        _note_absent(objects, indexer.commits)


class _Indexer:
    """Finds each entry's id. A delta that makes an oversized object stays without, if it can."""

    def __init__(self, file: IO[bytes], reader: Reader) -> None:
        self.bases: set[RawObjectID] = set()  # from outside the pack
        self.commits: list[Id] = []
        self.has_oversized = False
        self._file, self._reader = file, reader
        self._offsets: dict[Id, int] = {}
        self._checks: dict[int, int] = {}  # each entry's CRC
        self._waiting: defaultdict[int | Id, list[int]] = defaultdict(list)  # deltas, by base
        self._oversized: dict[int, int] = {}  # deltas, with the size that each makes
        self._put_off: list[tuple[int, int, int]] = []  # a heap of their size, offset and kind
        self._needed = 0  # other deltas that have no id yet

    def run(self) -> None:
        whole = self._scan()
        outside = [base for base in self._waiting if isinstance(base, bytes)]
        with self._reader.including(self._file, self._offsets.__getitem__):
            for offset, kind, id in whole:
                self._resolve(self._identified(offset, kind, id), kind)
            for id in outside:
                if id in self._waiting and (its_kind := self._kind_outside(id)):
                    self.bases.add(RawObjectID(bytes.fromhex(id.decode())))
                    self._resolve(self._waiting.pop(id), its_kind)
            while self._needed and self._put_off:
                _, offset, kind = heapq.heappop(self._put_off)
                self._resolve(self._expand(offset, kind), kind)
        if self._needed:
            raise LacksBase("a delta's base is missing")
        self.bases = {id for id in self.bases if id.hex().encode() not in self._offsets}

    def entries(self) -> Iterable[tuple[bytes, int, int]]:
        for id, offset in self._offsets.items():
            yield bytes.fromhex(id.decode()), offset, self._checks[offset]

    def _scan(self) -> list[tuple[int, int, Id]]:
        """Reads it through. Gives the offset, kind and id of each entry that is no delta."""
        file, whole, offset = self._file, [], PACK_HEADER_BYTES
        file.seek(0)
        count = read_pack_header(file.read)[1]
        if count > limits.MAX_OBJECTS:
            raise PastLimit(f"its history passes the limit of {limits.MAX_OBJECTS:,} objects")
        checksum = hashlib.sha1(os.pread(file.fileno(), PACK_HEADER_BYTES, 0))
        for _ in range(count):
            entry = Packed.at(file, offset)
            stream, size = Inflation(file, entry.start), entry.size()
            id = _id_of(entry.kind, entry.length, exactly(entry.length, stream))
            self.has_oversized |= size > IN_MEMORY_BYTES
            if entry.base is None:
                whole.append((offset, entry.kind, id))
            else:
                self._waiting[entry.base].append(offset)
                if size > IN_MEMORY_BYTES:
                    self._oversized[offset] = size
                else:
                    self._needed += 1
            check = 0
            for at in range(offset, stream.end, PIECE_BYTES):
                stored = os.pread(file.fileno(), min(PIECE_BYTES, stream.end - at), at)
                check = zlib.crc32(stored, check)
                checksum.update(stored)
            self._checks[offset], offset = check, stream.end
        if os.pread(file.fileno(), CHECKSUM_BYTES + 1, offset) != checksum.digest():
            raise ValueError("the pack that it sent is damaged")
        return whole

    def _resolve(self, deltas: list[int], kind: int) -> None:
        """Depth first, so that a delta's base is most often still in the reader's cache."""
        while deltas:
            offset = deltas.pop()
            if offset in self._oversized and kind != COMMIT:
                heapq.heappush(self._put_off, (self._oversized[offset], offset, kind))
            else:
                deltas += self._expand(offset, kind)

    def _expand(self, offset: int, kind: int) -> list[int]:
        data = self._reader.content(Packed.at(self._file, offset)).data
        self._needed -= offset not in self._oversized
        return self._identified(offset, kind, _id_of(kind, len(data), pieces_of(data)))

    def _identified(self, offset: int, kind: int, id: Id) -> list[int]:
        """Gives the deltas that rest on it."""
        self._offsets.setdefault(id, offset)
        if kind == COMMIT:
            self.commits.append(id)
        return self._waiting.pop(offset, []) + self._waiting.pop(id, [])

    def _kind_outside(self, id: Id) -> int | None:
        place = self._reader.find(id)
        if place is None or self._reader.size(place) > IN_MEMORY_BYTES:
            return None
        return self._reader.content(place).kind


def _id_of(kind: int, size: int, pieces: Iterable[bytes]) -> Id:
    digest = hashlib.sha1(b"%s %d\0" % (KINDS.get(kind, b"delta"), size))
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest().encode()


def _note_absent(objects: Objects, commits: list[Id]) -> None:
    """What the commits name and the index lacks is what the oversized deltas would have made."""
    seen: set[Id] = set()
    for commit in map(objects.commit, commits):
        parent = next(filter(objects.__contains__, commit.parents), None)
        before = objects.commit(parent).tree if parent else None
        for old, entry in additions(objects, before, commit.tree, seen.__contains__):
            seen.add(entry.id)
            for id in (old, entry.id):  # `old` is read next, and its commit may yet be to come
                if id and id not in objects:
                    objects.leave_out(id)
