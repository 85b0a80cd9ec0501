"""An export: a gzipped tar of `manifest.json`, `config.toml` and `stores/NAME/FILE`.

Nothing is ever extracted by a member's name: members are read as bytes, and the caller decides.
"""

import gzip
import io
import os
import tarfile
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

from memd.config import is_store_name
from memd.errors import InvalidInput, StorageError, TooLarge
from memd.records.files import MAX_RECORD_BYTES, is_store_file, sync_folder
from memd.records.flushing import sync_file
from memd.records.score import Score
from memd.transfer.tar import Reader

VERSION = 1
_MANIFEST = "manifest.json"
_CONFIG = "config.toml"
_MAX_MANIFEST_BYTES = 256 * 2**20  # it has every quality score, at about 2 KB each
_MAX_CONFIG_BYTES = 2**19
_MAX_STORES = 2000
_MAX_MEMBERS = 2_000_000
_MAX_NAME_BYTES = 4096
_USUAL_NAME_BYTES = 200
_SPARE_NAME_BYTES = 16 * 2**20  # so that the average counts only in a large archive
_MAX_STRAYS = 20_000
_MAX_STRAY_BYTES = 256 * 2**20
_MAX_PADDING_BYTES = 16 * 2**20
_BY_HAND = "If it is yours, unpack it with `tar`, and add its folders with `memd store add`."

_AbsolutePath = Annotated[str, Meta(pattern=r"\A/[^\x00]*\Z", max_length=_MAX_NAME_BYTES)]


class PackedStore(msgspec.Struct, frozen=True):
    name: str
    kind: Literal["named", "brain", "project", "folder"]
    path: _AbsolutePath  # on the old machine

    def __post_init__(self) -> None:
        if not is_store_name(self.name):
            raise ValueError(f"{self.name[:80]!r} cannot be a store's name")


class Manifest(msgspec.Struct):
    version: int
    home: _AbsolutePath
    stores: list[PackedStore]
    scores: list[Score]


class File(NamedTuple):
    store: str
    file: str
    data: bytes
    modified: float


class Contents(NamedTuple):
    manifest: Manifest
    config: bytes
    files: dict[str, set[str]]  # by store
    ignored: list[str]  # the members that are no store's plain files


class _Versioned(msgspec.Struct):
    version: int


def write(path: Path, manifest: Manifest, config: str, files: Iterable[File]) -> None:
    """The archive appears whole or not at all, and only its owner can read it."""
    draft = path.with_name(f".memd-{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
            with tarfile.open(fileobj=stream, mode="w:gz", compresslevel=6) as tar:
                _add(tar, _MANIFEST, msgspec.json.encode(manifest), time.time())
                _add(tar, _CONFIG, config.encode(), time.time())
                for store, file, data, modified in files:
                    _add(tar, f"stores/{store}/{file}", data, modified)
            stream.flush()
            sync_file(stream.fileno(), replaces=path.exists())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def inspect(path: Path, room: int) -> Contents:
    """Reads the archive to its end, so that damage shows before anything is written.

    `room` is the free space for its files. A limit is checked before the member that passes it is
    unpacked.
    """
    manifest, config = None, b""
    files: dict[str, set[str]] = {}
    size, ignored, tally = 0, [], _Tally()
    with _opened(path) as members:
        listed: set[str] | None = None  # known from the start, unless it was packed by hand
        for member in members:
            name, place = member.name.removeprefix("./"), _place(member)
            if name == _MANIFEST and member.isreg() and manifest is None:
                manifest = _manifest(_own_file(members, member, _MAX_MANIFEST_BYTES), path)
                listed = {store.name for store in manifest.stores}
            elif name == _CONFIG and member.isreg():
                config = _own_file(members, member, _MAX_CONFIG_BYTES)
                tally.add(member, is_stray=True)  # since it may be repeated
            elif place and (listed is None or place[0] in listed):
                known = files.setdefault(place[0], set())
                tally.add(member, is_stray=place[1] in known or not is_store_file(place[1]))
                known.add(place[1])
                if (size := size + member.size) > room:
                    raise StorageError(f"{path} unpacks to over {room >> 20} MiB. Free some space.")
            else:
                tally.add(member, is_stray=True)
                if not member.isdir():
                    ignored.append(name)
    if manifest is None:
        raise InvalidInput(f"{path} is not from `memd export`: it has no {_MANIFEST}.")
    unlisted = files.keys() - {store.name for store in manifest.stores}
    ignored += [f"stores/{store}/{file}" for store in unlisted for file in files.pop(store)]
    return Contents(manifest, config, files, sorted(ignored))


def read_files(path: Path) -> Iterator[File]:
    with _opened(path) as members:
        for member in members:
            if place := _place(member):
                yield File(*place, members.read(member), member.mtime)


class _Tally:
    """A few bytes of gzip can stand for any amount of work. Strays are what no import writes."""

    def __init__(self) -> None:
        self._members = self._name_bytes = self._strays = self._stray_bytes = 0

    def add(self, member: tarfile.TarInfo, is_stray: bool) -> None:
        name_bytes = len(member.name.encode(errors="surrogateescape"))
        self._members += 1
        self._name_bytes += name_bytes
        if is_stray:
            self._strays += 1
            self._stray_bytes += member.size
        if name_bytes > _MAX_NAME_BYTES:
            raise TooLarge(f"a member's name is over the limit of {_MAX_NAME_BYTES:,} bytes")
        if self._members > _MAX_MEMBERS:
            raise TooLarge(f"it has over {_MAX_MEMBERS:,} members")
        if self._name_bytes > _SPARE_NAME_BYTES + self._members * _USUAL_NAME_BYTES:
            raise TooLarge(f"its names are over {_USUAL_NAME_BYTES} bytes long on average")
        if self._strays > _MAX_STRAYS:
            raise TooLarge(f"over {_MAX_STRAYS:,} of its members are no store's records")
        if self._stray_bytes > _MAX_STRAY_BYTES:
            raise TooLarge(f"over {_MAX_STRAY_BYTES >> 20} MiB of it are no store's records")


def _add(tar: tarfile.TarFile, name: str, data: bytes, modified: float) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mtime = len(data), int(modified)
    tar.addfile(member, io.BytesIO(data))


def _own_file(members: Reader, member: tarfile.TarInfo, limit: int) -> bytes:
    if member.size > limit:
        raise TooLarge(f"its {member.name} is over the limit of {limit / 2**20:g} MiB")
    return members.read(member)


def _place(member: tarfile.TarInfo) -> tuple[str, str] | None:
    parts = member.name.removeprefix("./").split("/", 2)
    is_plain = member.isreg() and member.size <= MAX_RECORD_BYTES
    return (parts[1], parts[2]) if is_plain and len(parts) == 3 and parts[0] == "stores" else None


@contextmanager
def _opened(path: Path) -> Iterator[Reader]:
    try:
        with gzip.open(path) as stream:
            yield Reader(stream)
            # Read to the very end, where gzip's checksum is.
            if len(stream.read(_MAX_PADDING_BYTES + 1)) > _MAX_PADDING_BYTES:
                raise TooLarge(f"over {_MAX_PADDING_BYTES >> 20} MiB follow its last member")
    except TooLarge as limit:
        raise TooLarge(f"{path} cannot be imported: {limit}. {_BY_HAND}") from None
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InvalidInput(
            f"{path} is damaged, or is not from `memd export` ({error}). Export it again."
        ) from error


def _manifest(data: bytes, path: Path) -> Manifest:
    try:
        if msgspec.json.decode(data, type=_Versioned).version > VERSION:
            raise InvalidInput(f"{path} was written by a newer memd. Upgrade memd.")
        manifest = msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        cause = f"its {_MANIFEST} is damaged ({error})"
        raise InvalidInput(f"{path} is not from `memd export`: {cause}.") from error
    if len(manifest.stores) > _MAX_STORES:
        raise TooLarge(f"it has over {_MAX_STORES:,} stores")
    return manifest
