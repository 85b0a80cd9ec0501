"""A repository's objects as plain bytes.

dulwich parses a tree whenever it reads or writes one, and for a flat folder of 10,000 records that
would be most of a round. So loose objects and packs are written here, durably, and without the
`*.lock` files that a killed process would leave behind.

An oversized object is never read whole, nor copied. A note in `info/left-out/` stands for it, so
that its absence is not taken for damage. That of a commit holds the commit's head.
"""

import functools
import hashlib
import io
import itertools
import os
import shutil
import struct
import tempfile
import zlib
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from dulwich.errors import ApplyDeltaError, FileFormatException
from dulwich.file import adjust_shared_perm
from dulwich.object_store import DiskObjectStore
from dulwich.objects import Commit, ObjectID
from dulwich.pack import OFS_DELTA, Pack, pack_header_chunks, pack_object_chunks, write_pack_index

from memd.records.files import MAX_RECORD_BYTES, sync_folder
from memd.records.flushing import Bulk
from memd.sync.contents import Damaged
from memd.sync.git.limits import (
    HEAD_BYTES,
    MAX_COMMIT_BYTES,
    MAX_PARENTS,
    MAX_TREE_BYTES,
    Oversized,
    PastLimit,
)
from memd.sync.git.reader import Reader
from memd.sync.git.unpacking import BLOB, COMMIT, KINDS, TREE, head_of
from memd.sync.ledger import Id

PACK_HEADER_BYTES, CHECKSUM_BYTES = 12, 20
_MAX_BYTES = {COMMIT: MAX_COMMIT_BYTES, TREE: MAX_TREE_BYTES, BLOB: MAX_RECORD_BYTES}
_MAX_LOOSE_AT_ONCE, _MAX_LOOSE_BYTES = 50, 2**24
_MAX_AUTHOR_BYTES = 1000
_SIGNS_OF_DAMAGE = (
    LookupError,
    ValueError,
    AssertionError,
    AttributeError,  # dulwich's word for a commit without a tree
    struct.error,
    zlib.error,
    ApplyDeltaError,
    FileFormatException,
)


class Raw(NamedTuple):
    """An object. With a `base`, `data` is a delta against that object."""

    id: Id
    kind: int
    data: bytes
    base: Id | None = None
    is_left_out: bool = False  # it is oversized, and `data` is only what its note holds

    @classmethod
    def of(cls, kind: int, data: bytes) -> "Raw":
        return cls(hashlib.sha1(_framed(kind, data)).hexdigest().encode(), kind, data)


class Head(NamedTuple):
    """A commit without its message."""

    tree: Id
    parents: list[Id]
    author: bytes
    author_time: int
    commit_time: int


class Objects:
    """`scratch` is where there is room to unpack, if not in the repository itself."""

    def __init__(self, store: DiskObjectStore, scratch: Path | None = None) -> None:
        self.store = store
        self.folder = Path(store.path)
        self.reader = Reader(_folders_of(store), scratch or self.folder)
        self.commit = functools.lru_cache(4096)(self._commit)

    def close(self) -> None:
        self.commit.cache_clear()
        self.reader.close()
        self.store.close()

    def __contains__(self, id: object) -> bool:
        if not isinstance(id, bytes):
            return False
        with self._reading(id):
            return self.reader.find(id) is not None or self._note_path(id).exists()

    def read(self, id: Id, kind: int) -> bytes:
        """Raises `Oversized`, at no cost, if it is past the limit of its kind."""
        with self._reading(id):
            if place := self.reader.find(id):
                return self.reader.read(place, _MAX_BYTES[kind])
            raise Oversized if self._note_path(id).exists() else KeyError(id)

    def raw(self, id: Id, kind: int) -> Raw:
        try:
            return Raw(id, kind, self.read(id, kind))
        except Oversized:
            return Raw(id, kind, self._head(id) if kind == COMMIT else b"", is_left_out=True)

    def message(self, commit: Id) -> str:
        return self.raw(commit, COMMIT).data.partition(b"\n\n")[2].decode(errors="replace")

    def leave_out(self, id: Id, head: bytes = b"") -> None:
        path = self._note_path(id)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with self.draft(lambda: path) as file:
                file.write(head)

    def loose_path(self, id: Id) -> Path:
        return self.folder / id[:2].decode() / id[2:].decode()

    def pack_path(self, prefix: str, checksum: bytes, suffix: str) -> Path:
        return self.folder / "pack" / f"{prefix}{checksum.hex()}{suffix}"

    def commits_after(self, known: Container[Id], tip: Id) -> list[Id]:
        """The ancestors of `tip` that `known` lacks, parents first. Dates are not trusted."""
        ordered: dict[Id, None] = {}
        pending = [(tip, False)]  # each with whether its parents have had their turn
        while pending:
            id, is_due = pending.pop()
            if is_due:
                ordered[id] = None
            elif id not in ordered and id not in known:
                pending.append((id, True))
                pending += ((parent, False) for parent in self.commit(id).parents)
        return list(ordered)

    def has_history_of(self, tip: Id) -> bool:
        try:
            self.commits_after((), tip)
        except Damaged:
            return False
        return True

    def goes_deeper(self, tip: Id, depth: int) -> bool:
        """Whether the line of first parents is longer than that."""
        for _ in range(depth):
            if not (parents := self.commit(tip).parents):
                return False
            tip = parents[0]
        return True

    def add(self, objects: Iterable[Raw]) -> None:
        """Stores a few whole objects loose, in their order, and anything else as one pack."""
        rest, first, size = iter(objects), list[Raw](), 0
        for raw in rest:
            first.append(raw)
            size += len(raw.data)
            if raw.base or len(first) > _MAX_LOOSE_AT_ONCE or size > _MAX_LOOSE_BYTES:
                self.add_pack(itertools.chain(first, rest))
                return
        with closing(Bulk()) as bulk, bulk.joined():
            for raw in first:
                self.add_loose(raw)

    def add_loose(self, raw: Raw) -> None:
        if raw.is_left_out:
            self.leave_out(raw.id, raw.data)
            return
        path = self.loose_path(raw.id)
        if path.exists():
            return
        if not path.parent.is_dir():
            path.parent.mkdir(exist_ok=True)
            adjust_shared_perm(str(path.parent), self.store.shared_perm)
        with self.draft(lambda: path) as file:
            # Half of a tree is hashes, which do not shrink, and upkeep soon packs it anyway.
            file.write(zlib.compress(_framed(raw.kind, raw.data), 1))

    def add_pack(
        self, objects: Iterable[Raw], prefix: str = "pack-", extending: Pack | None = None
    ) -> Path:
        """Writes a pack that starts with all of `extending`. A delta's base must come before it."""
        places: dict[bytes, tuple[int, int]] = {}
        checksum = b""
        with self.draft(lambda: self.pack_path(prefix, checksum, ".pack")) as file:
            file.write(bytes(PACK_HEADER_BYTES))
            if extending is not None:
                places = {id: (at, crc or 0) for id, at, crc in extending.index.iterentries()}
                with open(extending.data.path, "rb") as old:
                    old.seek(PACK_HEADER_BYTES)
                    shutil.copyfileobj(old, file)
                file.truncate(file.seek(-CHECKSUM_BYTES, os.SEEK_END))
            for raw in objects:
                if raw.is_left_out:
                    self.leave_out(raw.id, raw.data)
                elif (id := bytes.fromhex(raw.id.decode())) not in places:
                    offset = file.tell()
                    entry = self._pack_entry(raw, offset, places)
                    places[id] = (offset, zlib.crc32(entry))
                    file.write(entry)
            file.seek(0)
            file.writelines(pack_header_chunks(len(places)))
            file.seek(0)
            checksum = hashlib.file_digest(file, "sha1").digest()
            file.write(checksum)
        with self.draft(lambda: self.pack_path(prefix, checksum, ".idx")) as file:
            write_pack_index(file, sorted((id, *place) for id, place in places.items()), checksum)
        return self.pack_path(prefix, checksum, ".pack")

    def _pack_entry(self, raw: Raw, offset: int, places: dict[bytes, tuple[int, int]]) -> bytes:
        form = self.store.object_format
        if raw.base is None:
            return b"".join(pack_object_chunks(raw.kind, [raw.data], form))
        distance = offset - places[bytes.fromhex(raw.base.decode())][0]
        return b"".join(pack_object_chunks(OFS_DELTA, (distance, [raw.data]), form))

    @contextmanager
    def draft(self, final: Callable[[], Path]) -> Iterator[io.BufferedRandom]:
        """A file that gets its name only once it is whole and on the disk."""
        descriptor, name = tempfile.mkstemp(prefix="tmp_obj_", dir=self.folder)
        try:
            with open(descriptor, "w+b") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            os.chmod(name, 0o444)
            adjust_shared_perm(name, self.store.shared_perm)
            os.replace(name, final())
            sync_folder(final().parent)
        finally:
            Path(name).unlink(missing_ok=True)

    @contextmanager
    def _reading(self, id: Id) -> Iterator[None]:
        try:
            yield
        except _SIGNS_OF_DAMAGE as error:
            raise Damaged(f"the object {id.decode()} in {self.folder} cannot be read") from error

    def _note_path(self, id: Id) -> Path:
        return self.folder / "info/left-out" / id.decode()

    def _head(self, id: Id) -> bytes:
        with self._reading(id):
            if place := self.reader.find(id):
                return head_of(self.reader.pieces(place), HEAD_BYTES)[:HEAD_BYTES]
            return self._note_path(id).read_bytes()

    def _commit(self, id: Id) -> Head:
        header, end, _ = self.raw(id, COMMIT).data[:HEAD_BYTES].partition(b"\n\n")
        if header.count(b"\nparent ") > MAX_PARENTS:
            raise PastLimit(f"a commit passes the limit of {MAX_PARENTS} parents")
        if not end:
            header = header.rpartition(b"\n")[0]
            if header.startswith(b"tree ") and b"\ncommitter " not in header:
                raise PastLimit("a commit's author passes the limit of 64 KiB")
        commit = Commit()
        with self._reading(id):
            commit.set_raw_string(header + b"\n\n", ObjectID(id))
            author = commit.author[:_MAX_AUTHOR_BYTES]
            times = commit.author_time, commit.commit_time
            return Head(commit.tree, [*commit.parents], author, *times)


def _folders_of(store: DiskObjectStore) -> list[str]:
    """Its own, and those of the repositories that it borrows from."""
    folders, pending = [], [store]
    while pending:
        store = pending.pop()
        if (folder := os.path.realpath(store.path)) not in folders:
            folders.append(folder)
            pending += (other for other in store.alternates if isinstance(other, DiskObjectStore))
    return folders


def _framed(kind: int, data: bytes) -> bytes:
    return b"%s %d\0%s" % (KINDS[kind], len(data), data)
