"""Git's stored forms of an object, read piece by piece.

dulwich holds each object whole, and tells its size only afterwards.
"""

import os
import tempfile
import weakref
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from dulwich.pack import OFS_DELTA, REF_DELTA

from memd.sync.ledger import Id

COMMIT, TREE, BLOB = 1, 2, 3
KINDS = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob", 4: b"tag"}
PIECE_BYTES = 2**18
_KINDS_BY_NAME = {name: kind for kind, name in KINDS.items()}
_HEADER_BYTES = 32  # room for that of a loose object, of a pack's entry, or of a delta
_FIRST_READ_BYTES = 2**12


class Packed(NamedTuple):
    """An entry of a pack."""

    file: IO[bytes]
    offset: int
    kind: int
    length: int  # once inflated; for a delta, that of its instructions
    start: int  # of the compressed bytes
    base: int | Id | None  # of a delta: its offset, or its id

    @classmethod
    def at(cls, file: IO[bytes], offset: int) -> "Packed":
        head = os.pread(file.fileno(), _HEADER_BYTES, offset)
        kind, length, place = head[0] >> 4 & 7, head[0] & 15, 1
        if head[0] & 0x80:
            high, place = _number(head, 1)
            length |= high << 4
        base: int | Id | None = None
        if kind == REF_DELTA:
            base, place = head[place : place + 20].hex().encode(), place + 20
        elif kind == OFS_DELTA:
            distance = head[place] & 0x7F
            while head[place] & 0x80:
                place += 1
                distance = (distance + 1) << 7 | head[place] & 0x7F
            base, place = offset - distance, place + 1
        elif kind not in KINDS:
            raise ValueError("a pack has an entry of an unknown kind")
        return cls(file, offset, kind, length, offset + place, base)

    def pieces(self) -> Iterator[bytes]:
        return exactly(self.length, Inflation(self.file, self.start))

    def size(self) -> int:
        """Of the object that it stands for."""
        if self.base is None:
            return self.length
        head = Inflation(self.file, self.start).head()
        return _number(head, _number(head, 0)[1])[0]


class Inflation:
    """The zlib stream that starts at a place in a file. Once it is read, `end` is where it ends."""

    def __init__(self, file: IO[bytes], start: int, piece_bytes: int = PIECE_BYTES) -> None:
        self._file, self._piece_bytes = file, piece_bytes
        self.end = start

    def __iter__(self) -> Iterator[bytes]:
        stream, count = zlib.decompressobj(), _FIRST_READ_BYTES
        while not stream.eof:
            if not (data := stream.unconsumed_tail):
                data = os.pread(self._file.fileno(), count, self.end)
                self.end, count = self.end + len(data), min(4 * count, PIECE_BYTES)
            piece = stream.decompress(data, self._piece_bytes)
            if not (data or piece or stream.eof):
                raise ValueError("an object is cut off")
            if piece:
                yield piece
        self.end -= len(stream.unused_data)

    def head(self) -> bytes:
        return head_of(Inflation(self._file, self.end, _HEADER_BYTES), _HEADER_BYTES)


class Spool:
    """Bytes that are too many for memory, in a file without a name."""

    def __init__(self, pieces: Iterable[bytes], folder: Path | None) -> None:
        self._file = tempfile.TemporaryFile(prefix="tmp_", dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._file.writelines(pieces)
        self._file.flush()
        self._size = self._file.tell()

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        return os.pread(self._file.fileno(), part.stop - part.start, part.start)


Data = bytes | Spool


def loose_object(file: IO[bytes]) -> tuple[int, int, Iterator[bytes]]:
    """Its kind, its size and its content."""
    pieces = iter(Inflation(file, 0))
    header, _, rest = head_of(pieces, _HEADER_BYTES).partition(b"\0")
    name, _, size = header.partition(b" ")

    def content() -> Iterator[bytes]:
        yield rest
        yield from pieces

    return _KINDS_BY_NAME[name], int(size), exactly(int(size), content())


def patched(base: Data, delta: Data) -> Iterator[bytes]:
    """What a delta's instructions make of their base."""
    head = delta[0:_HEADER_BYTES]
    base_size, place = _number(head, 0)
    size, place = _number(head, place)
    if base_size != len(base):
        raise ValueError("a delta does not fit its base")
    return exactly(size, _followed(base, delta, place))


def head_of(pieces: Iterable[bytes], count: int) -> bytes:
    """The first pieces, until they make that many bytes."""
    head = b""
    for piece in pieces:
        head += piece
        if len(head) >= count:
            break
    return head


def pieces_of(data: Data) -> Iterator[bytes]:
    return (data[at : at + PIECE_BYTES] for at in range(0, len(data), PIECE_BYTES))


def exactly(size: int, pieces: Iterable[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        size -= len(piece)
        if size < 0:
            break
        yield piece
    if size:
        raise ValueError("an object is not of the size that it claims")


def _followed(base: Data, delta: Data, place: int) -> Iterator[bytes]:
    while place < len(delta):
        step = delta[place : place + 128]
        if step[0] < 0x80:  # it is the count of the new bytes that follow
            yield step[1 : 1 + step[0]]
            place += 1 + step[0]
            continue
        given = iter(step[1:])  # its bits say which bytes of an offset and a length follow
        fields = bytes([next(given, 0) if step[0] >> bit & 1 else 0 for bit in range(7)])
        start, length = (int.from_bytes(part, "little") for part in (fields[:4], fields[4:]))
        yield base[start : start + (length or 0x10000)]
        place += step[0].bit_count()


def _number(data: bytes, place: int) -> tuple[int, int]:
    """One of seven bits to the byte, and the place after it."""
    value = shift = 0
    while True:
        value |= (data[place] & 0x7F) << shift
        place, shift = place + 1, shift + 7
        if data[place - 1] < 0x80:
            return value, place
