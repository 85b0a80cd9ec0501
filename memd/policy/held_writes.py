"""Agents' writes that wait for review, and what each does to a file that has moved on."""

import hashlib
from pathlib import Path

import msgspec

from memd.records import editing, state
from memd.records.encoding import decode
from memd.records.files import sync_folder
from memd.records.privacy import marked_like, privacy_of

_VERSION = 1


class HeldWrite(msgspec.Struct, frozen=True):
    store: str
    file: str
    old: bytes | None  # what the agent saw
    new: bytes | None  # what it wanted instead
    time_ns: int

    @property
    def key(self) -> str:
        """Alike for a retry of the same write, so that it waits only once."""
        essence = msgspec.msgpack.encode((self.store, self.file, self.old, self.new))
        return hashlib.sha256(essence).hexdigest()[:32]


class HeldWrites:
    """A file for each write, so that a damaged one costs no other."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, write: HeldWrite) -> None:
        if not self._path(write.key).exists():
            state.save(self._path(write.key), _VERSION, write)

    def get(self, key: str) -> HeldWrite | None:
        return state.load(self._path(key), _VERSION, HeldWrite)

    def oldest_first(self) -> list[HeldWrite]:
        writes = (self.get(path.stem) for path in self._folder.glob("*.json"))
        return sorted(filter(None, writes), key=lambda write: write.time_ns)

    def remove(self, write: HeldWrite) -> None:
        self._path(write.key).unlink(missing_ok=True)
        sync_folder(self._folder)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"


def rebased(
    file: str, old: bytes | None, new: bytes | None, current: bytes | None
) -> tuple[str, bytes | None]:
    """The file to write and its bytes, for a change to `old` now that the record holds `current`.

    If it clashes with what has changed since, that file is a conflict copy.
    """
    from memd.records.merge import merge  # slow to import, and rarely needed
    from memd.records.names import copy_name

    if new is None or current is None or current in (old, new):
        return file, new
    # A merge would take two appends of the same words for one.
    if (addition := _addition(old, new)) and not decode(current).damaged:
        merged: bytes | None = editing.appended(current, addition)
    else:
        merged = merge(file, old, new, current)
    if merged is not None and privacy_of(new) in ("", privacy_of(merged)):
        return file, merged
    copy = marked_like(new, current)  # it must not sync in place of a record that does not
    return copy_name(file, copy), copy


def _addition(old: bytes | None, new: bytes) -> str | None:
    """The lines that `new` adds at the end, if it does nothing else."""
    before, after = decode(old or b"").text, decode(new).text
    if old is None or not after.startswith(before):
        return None
    rest = after.removeprefix(before)
    if not before or before.endswith(("\n", "\r")):
        return rest
    return rest.removeprefix("\r").removeprefix("\n") if rest.startswith(("\n", "\r")) else None
