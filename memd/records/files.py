"""Reading and writing files so that a crash, a full disk or a hostile name loses nothing."""

import errno
import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path

from memd.errors import InvalidInput, TooLarge
from memd.records import flushing

MAX_RECORD_BYTES = 4 * 2**20
RECORD_SUFFIXES = (".md", ".markdown", ".mdc")
INDEX_CATALOG = "INDEX.md"
MEMORY_CATALOG = "MEMORY.md"
VERDICTS_FOLDER = "memd-verdicts/"


def is_markdown(file: str) -> bool:
    return file.lower().endswith(RECORD_SUFFIXES)


def is_record(file: str) -> bool:
    return is_markdown(file) and file.rpartition("/")[2] not in (INDEX_CATALOG, MEMORY_CATALOG)


def is_memory_catalog(file: str) -> bool:
    return file == MEMORY_CATALOG or file.endswith(f"/{MEMORY_CATALOG}")


def is_verdict(file: str) -> bool:
    return file.startswith(VERDICTS_FOLDER) and file.endswith(".json") and file.count("/") == 1


def is_store_file(file: str) -> bool:
    """Whether it is of a kind that memd follows, syncs and exports."""
    return is_markdown(file) or is_verdict(file)


def revision_of(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def inside(root: Path, file: str) -> Path:
    """The path of a store's file. It cannot leave the store, be hidden, or pass through a link."""
    path = root
    for part in file.split("/"):
        if not part or part.startswith(".") or "\0" in part:
            raise InvalidInput(
                f"{file!r} is no file inside the store: no part may be empty or start with a dot."
            )
        if len(part.encode(errors="replace")) > 255:
            raise InvalidInput(f"The name {part[:40]!r}… is over 255 bytes. Shorten it.")
        path /= part
        if os.path.islink(path):
            raise InvalidInput(f"{path} is a symbolic link, which memd does not follow.")
    return path


def read_file(path: str | Path, limit: int = MAX_RECORD_BYTES) -> bytes:
    """The bytes of a regular file, without waiting on a pipe or following a link."""
    with open(path, "rb", 0, opener=_open_unfollowed) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", str(path))
        if status.st_size > limit:
            raise TooLarge(f"The file is over the limit of {limit / 2**20:g} MiB. Split it.")
        return file.readall()


def read_if_present(path: Path, limit: int = MAX_RECORD_BYTES) -> bytes | None:
    try:
        return read_file(path, limit)
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_atomic(
    path: Path,
    data: bytes,
    *,
    exclusive: bool = False,
    expected: bytes | None = None,
    new_mode: int = 0o666,
) -> None:
    """Makes `path` hold `data` durably, or leaves it as it was. An old file's mode is kept.

    It raises `FileExistsError` for an existing file with `exclusive`, and for one that holds
    anything else than `expected`. That is checked last, after the slow work.
    """
    _make_folders(path.parent)
    draft = path.with_name(f".memd-{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, new_mode), "wb") as file:
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))
            file.write(data)
            file.flush()
            flushing.sync_file(file.fileno(), replaces=os.path.lexists(path))
        if exclusive:
            _link_new(draft, path)
        elif expected is not None and not _holds(path, expected):
            raise FileExistsError(errno.EEXIST, "File changed", str(path))
        else:
            os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """The last step of a write or a deletion in this folder, which makes it durable."""
    flushing.sync_names(folder, last=True)


def _holds(path: Path, data: bytes) -> bool:
    try:
        return read_if_present(path, len(data)) == data
    except TooLarge:
        return False


def _open_unfollowed(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOFOLLOW)


def _make_folders(folder: Path) -> None:
    if not folder.is_dir():
        _make_folders(folder.parent)
        folder.mkdir(exist_ok=True)
        flushing.sync_names(folder.parent, last=False)


def _link_new(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except FileExistsError:
        raise
    except OSError:  # FAT and some mounts have no hard links
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, "File exists", str(path)) from None
        os.replace(draft, path)
