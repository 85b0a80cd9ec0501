"""A repository's objects as plain bytes.

dulwich parses a tree whenever it reads or writes one, and for a flat folder of 10,000 records that
would be most of a round. So loose objects and packs are written here, durably, and without the
`*.lock` files that a killed process would leave behind.
"""

import functools
import hashlib
import io
import itertools
import os
import shutil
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

from memd.records.files import sync_folder
from memd.records.flushing import Bulk
from memd.sync.contents import Damaged
from memd.sync.ledger import Id

COMMIT, TREE, BLOB = 1, 2, 3
_KINDS = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob"}
_MAX_LOOSE_AT_ONCE = 50
_PACK_HEADER_BYTES, _CHECKSUM_BYTES = 12, 20


class Raw(NamedTuple):
    """An object. With a `base`, `data` is a delta against that object."""

    id: Id
    kind: int
    data: bytes
    base: Id | None = None

    @classmethod
    def of(cls, kind: int, data: bytes) -> "Raw":
        return cls(hashlib.sha1(_framed(kind, data)).hexdigest().encode(), kind, data)


class Objects:
    def __init__(self, store: DiskObjectStore) -> None:
        self.store = store
        self.folder = Path(store.path)
        self.read = functools.lru_cache(8)(self._read)
        self.commit = functools.lru_cache(4096)(self._commit)

    def close(self) -> None:
        for cache in (self.read, self.commit):
            cache.cache_clear()
        self.store.close()

    def __contains__(self, id: object) -> bool:
        return isinstance(id, bytes) and (
            self.loose_path(id).exists() or ObjectID(id) in self.store
        )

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
        rest = iter(objects)
        first = list(itertools.islice(rest, _MAX_LOOSE_AT_ONCE + 1))
        if len(first) > _MAX_LOOSE_AT_ONCE or any(raw.base for raw in first):
            self.add_pack(itertools.chain(first, rest))
        else:
            with closing(Bulk()) as bulk, bulk.joined():
                for raw in first:
                    self.add_loose(raw)

    def add_loose(self, raw: Raw) -> None:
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
            file.write(bytes(_PACK_HEADER_BYTES))
            if extending is not None:
                places = {id: (at, crc or 0) for id, at, crc in extending.index.iterentries()}
                with open(extending.data.path, "rb") as old:
                    old.seek(_PACK_HEADER_BYTES)
                    shutil.copyfileobj(old, file)
                file.truncate(file.seek(-_CHECKSUM_BYTES, os.SEEK_END))
            for raw in objects:
                if (id := bytes.fromhex(raw.id.decode())) not in places:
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

    def _read(self, id: Id) -> bytes:
        try:
            try:
                # Making a `Path` for each object would be a tenth of a long join.
                with open(f"{self.folder}/{id[:2].decode()}/{id[2:].decode()}", "rb") as file:
                    return zlib.decompress(file.read()).partition(b"\0")[2]
            except FileNotFoundError:
                return self.store.get_raw(ObjectID(id))[1]
        except (
            KeyError,
            zlib.error,
            ApplyDeltaError,
            FileFormatException,
            AssertionError,
        ) as error:
            raise Damaged(f"the object {id.decode()} in {self.folder} cannot be read") from error

    def _commit(self, id: Id) -> Commit:
        commit = Commit()
        commit.set_raw_string(self.read(id), ObjectID(id))
        return commit


def _framed(kind: int, data: bytes) -> bytes:
    return b"%s %d\0%s" % (_KINDS[kind], len(data), data)
