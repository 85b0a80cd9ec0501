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

from memd.config import STORE_NAME
from memd.errors import InvalidInput
from memd.records.files import MAX_RECORD_BYTES, sync_folder
from memd.records.flushing import sync_file
from memd.records.score import Score

VERSION = 1
_MANIFEST = "manifest.json"
_CONFIG = "config.toml"
_MAX_MANIFEST_BYTES = 256 * 2**20

_AbsolutePath = Annotated[str, Meta(pattern=r"\A/[^\x00]*\Z")]


class PackedStore(msgspec.Struct, frozen=True):
    name: Annotated[str, Meta(pattern=rf"\A{STORE_NAME.pattern}\Z")]
    kind: Literal["named", "brain", "project", "folder"]
    path: _AbsolutePath  # on the old machine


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
    size: int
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


def inspect(path: Path) -> Contents:
    """Reads the archive to its end, so that damage shows before anything is written."""
    own: dict[str, bytes] = {}
    files: dict[str, set[str]] = {}
    size, ignored = 0, []
    with _opened(path) as tar:
        for member in tar:
            name = member.name.removeprefix("./")
            if name in (_MANIFEST, _CONFIG) and member.isreg():
                own[name] = _read(tar, member) if member.size <= _MAX_MANIFEST_BYTES else b""
            elif place := _place(member):
                files.setdefault(place[0], set()).add(place[1])
                size += member.size
            elif not member.isdir():
                ignored.append(name)
    manifest = _manifest(own.get(_MANIFEST, b""), path)
    unlisted = files.keys() - {store.name for store in manifest.stores}
    ignored += [f"stores/{store}/{file}" for store in unlisted for file in files.pop(store)]
    return Contents(manifest, own.get(_CONFIG, b""), files, size, sorted(ignored))


def read_files(path: Path) -> Iterator[File]:
    with _opened(path) as tar:
        for member in tar:
            if place := _place(member):
                yield File(*place, _read(tar, member), member.mtime)


def _add(tar: tarfile.TarFile, name: str, data: bytes, modified: float) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mtime = len(data), int(modified)
    tar.addfile(member, io.BytesIO(data))


def _read(tar: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    stream = tar.extractfile(member)
    return stream.read() if stream else b""


def _place(member: tarfile.TarInfo) -> tuple[str, str] | None:
    parts = member.name.removeprefix("./").split("/", 2)
    is_plain = member.isreg() and member.size <= MAX_RECORD_BYTES
    return (parts[1], parts[2]) if is_plain and len(parts) == 3 and parts[0] == "stores" else None


@contextmanager
def _opened(path: Path) -> Iterator[tarfile.TarFile]:
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            yield tar
            while stream.read(2**20):  # gzip's checksum is at the very end
                pass
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InvalidInput(
            f"{path} is damaged, or is not from `memd export` ({error}). Export it again."
        ) from error


def _manifest(data: bytes, path: Path) -> Manifest:
    try:
        if msgspec.json.decode(data, type=_Versioned).version > VERSION:
            raise InvalidInput(f"{path} was written by a newer memd. Upgrade memd.")
        return msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        cause = f"its {_MANIFEST} is damaged ({error})" if data else f"it has no {_MANIFEST}"
        raise InvalidInput(f"{path} is not from `memd export`: {cause}.") from error
