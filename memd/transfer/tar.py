"""The members of a tar stream, each at a bounded cost.

`tarfile.TarFile` reads an extended header or a sparse file's map whole, whatever size it claims,
and keeps every member that it has passed. So it is left only the single blocks.
"""

import io
import tarfile
from collections.abc import Iterator
from tarfile import BLOCKSIZE, ReadError, TarInfo

from memd.errors import TooLarge

_MAX_HEADER_BYTES = 2**16
_MAX_HEADER_FIELDS = 100
_MAX_HEADERS = 4  # of one member: one of each kind
_PAX = (tarfile.XHDTYPE, tarfile.SOLARIS_XHDTYPE)
_EXTENDED = (*_PAX, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK)
_PIECE_BYTES = 2**20


class Reader:
    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream
        self._unread = 0  # of the current member, with its padding

    def __iter__(self) -> Iterator[TarInfo]:
        while member := self._next():
            yield member

    def read(self, member: TarInfo) -> bytes:
        """The content of the current member."""
        return self._take(member.size)

    def _next(self) -> TarInfo | None:
        fields: dict[str, str] = {}
        for _ in range(_MAX_HEADERS + 1):
            while self._unread:
                self._take(min(self._unread, _PIECE_BYTES))
            block = self._stream.read(BLOCKSIZE)
            if not block.strip(b"\0"):
                return None
            member = TarInfo.frombuf(block, "utf-8", "surrogateescape")
            is_extended = member.type in _EXTENDED
            if not is_extended:
                _amend(member, fields)
            if member.size < 0:
                raise ReadError("a size is negative")
            self._unread = member.size + -member.size % BLOCKSIZE
            if not is_extended:
                return member
            fields |= self._fields_in(member)
        raise TooLarge(f"a member has over {_MAX_HEADERS} extended headers")

    def _fields_in(self, header: TarInfo) -> dict[str, str]:
        if header.size > _MAX_HEADER_BYTES:
            raise TooLarge(f"a member's header is over the limit of {_MAX_HEADER_BYTES >> 10} KiB")
        if header.type == tarfile.GNUTYPE_LONGNAME:
            return {"path": _decoded(self.read(header).partition(b"\0")[0])}
        return _pax_fields(self.read(header)) if header.type in _PAX else {}

    def _take(self, size: int) -> bytes:
        data = self._stream.read(size)
        if len(data) < size:
            raise ReadError("it ends inside a member")
        self._unread -= size
        return data


def _pax_fields(data: bytes) -> dict[str, str]:
    """Each is `LENGTH KEY=VALUE` and a line end, where the length counts all of that."""
    fields: list[tuple[str, str, str]] = []
    while data:
        if len(fields) == _MAX_HEADER_FIELDS:
            raise TooLarge(f"a member's header has over {_MAX_HEADER_FIELDS} fields")
        length = data[:8].partition(b" ")[0]
        if not (length.isdigit() and len(length) < int(length) <= len(data)):
            raise ReadError("a header's field has a wrong length")
        fields.append(_decoded(data[len(length) + 1 : int(length) - 1]).partition("="))
        data = data[int(length) :]
    return {key: value for key, _, value in fields}


def _amend(member: TarInfo, fields: dict[str, str]) -> None:
    if member.type == tarfile.GNUTYPE_SPARSE or any(
        key.startswith("GNU.sparse.") for key in fields
    ):
        raise ReadError("it holds a sparse file")
    try:
        member.name = fields.get("path", member.name)
        member.size = int(fields.get("size", member.size))
        member.mtime = float(fields.get("mtime", member.mtime))
    except ValueError:
        raise ReadError("a header's size or time is no number") from None
    if member.isdir() or member.issym() or member.islnk():
        member.size = 0  # whatever it says, no content follows


def _decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
