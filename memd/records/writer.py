"""The one way in which memd changes a store's files.

The rules it keeps:
- A change is made from the file as it is, under the store's lock, so that no two of memd's writers
  undo each other. If an editor saves in between, the change is made again.
- What a file held goes to the trash first.
- A program that had the file open goes on writing to the one that was replaced. That one is
  watched, and `recover` brings the late words back.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from memd.errors import StaleRevision
from memd.records.files import MAX_RECORD_BYTES, inside, read_if_present, sync_folder, write_atomic
from memd.records.flushing import Bulk
from memd.records.open_files import has_writer, is_being_written, open_to_read
from memd.records.trash import Reason, Trash

# From what a file holds to what it should hold. `None` stands for no file. It may run again.
Transform = Callable[[bytes | None], bytes | None]
# From a file, its content before and after late words, and its content now, to a file and content.
Rebase = Callable[[str, bytes, bytes, bytes | None], tuple[str, bytes | None]]

_ATTEMPTS = 5
_MAX_GENERATED_BYTES = 2**30
# Where there is no telling whether a replaced file has a writer, so many are watched, for so long.
_MAX_WATCHED, _WATCH_SECONDS = 32, 600.0


class Edited(NamedTuple):
    old: bytes | None
    new: bytes | None


@dataclass
class _Replaced:
    file: str
    descriptor: int
    content: bytes  # as far as it is accounted for
    since: float


def holding(new: bytes | None) -> Transform:
    """A change to `new`, whatever the file holds."""
    return lambda _: new


def replacing(old: bytes | None, new: bytes | None, file: str) -> Transform:
    """A change that is good only for a file that holds `old`."""

    def change(current: bytes | None) -> bytes | None:
        if current != old:
            raise StaleRevision(
                f"{file} changed in the meantime. Read it again, then repeat the change."
            )
        return new

    return change


class StoreWriter:
    def __init__(self, root: Path, trash: Trash) -> None:
        self.root = root
        self.trash = trash
        self._lock = threading.RLock()
        self._replaced: list[_Replaced] = []

    def edit(self, file: str, change: Transform, *, generated: bool = False) -> Edited:
        """A `generated` file holds nobody's words: it may be large, and stays out of the trash."""
        with self._lock:
            return self._edit(file, change, "forgotten", generated)

    @contextmanager
    def batch(self) -> Iterator[Callable[[str, Transform], Edited]]:
        """Gives an `edit` for teammates' changes, which several threads may call at once."""

        def edit(file: str, change: Transform) -> Edited:
            with bulk.joined():
                return self._edit(file, change, "deleted", generated=False)

        with self._lock, closing(Bulk()) as bulk:
            yield edit

    def unfinished(self) -> set[str]:
        """The files to whose predecessors some program is still writing."""
        with self._lock:
            return {old.file for old in self._replaced if has_writer(old.descriptor)}

    def recover(self, rebase: Rebase) -> list[str]:
        """Carries over what was written to replaced files, and names the files that got it."""
        if not self._replaced:
            return []
        with self._lock:
            return [file for old in list(self._replaced) if (file := self._recover(old, rebase))]

    def close(self) -> None:
        """Waits for a write that is under way."""
        with self._lock:
            while self._replaced:
                os.close(self._replaced.pop().descriptor)

    def _edit(self, file: str, change: Transform, deletion: Reason, generated: bool) -> Edited:
        path = inside(self.root, file)
        for _ in range(_ATTEMPTS):
            old = read_if_present(path, _MAX_GENERATED_BYTES if generated else MAX_RECORD_BYTES)
            new = change(old)
            if new == old:
                return Edited(old, new)
            if old == b"" and is_being_written(path):  # what it will hold may be private
                raise StaleRevision(f"Another program is writing {file}. Try again afterwards.")
            try:
                if old is None or generated:
                    _put(path, old, new)
                else:
                    self.trash.keep(file, old, deletion if new is None else "replaced")
                    self._replace(file, old, new)
            except (FileExistsError, FileNotFoundError):
                if read_if_present(path, _MAX_GENERATED_BYTES) == old:  # so no editor is at fault
                    raise
            else:
                return Edited(old, new)
        raise StaleRevision(f"{path} keeps changing. Try again.")

    def _replace(self, file: str, old: bytes, new: bytes | None) -> None:
        descriptor = open_to_read(self.root / file)
        try:
            _put(self.root / file, old, new)
        except BaseException:
            os.close(descriptor)
            raise
        if has_writer(descriptor) is False and _content(descriptor) == old:
            os.close(descriptor)
            return
        self._replaced.append(_Replaced(file, descriptor, old, time.monotonic()))
        if len(self._replaced) > _MAX_WATCHED:
            oldest = self._replaced.pop(0)
            if has_writer(oldest.descriptor) or _content(oldest.descriptor) != oldest.content:
                self._replaced.append(oldest)
            else:
                os.close(oldest.descriptor)

    def _recover(self, old: _Replaced, rebase: Rebase) -> str | None:
        is_open = has_writer(old.descriptor)
        if is_open is None:
            is_open = time.monotonic() - old.since < _WATCH_SECONDS
        late, written = _content(old.descriptor), None

        def change(current: bytes | None) -> bytes | None:
            nonlocal written
            written, new = rebase(old.file, old.content, late, current)
            if written == old.file:
                return new
            self.edit(written, holding(new))
            return current

        if late != old.content and (late.endswith(b"\n") or not is_open):
            self.edit(old.file, change)
            old.content, old.since = late, time.monotonic()
        if not is_open:
            self._replaced.remove(old)
            os.close(old.descriptor)
        return written


def _put(path: Path, old: bytes | None, new: bytes | None) -> None:
    """Raises `FileExistsError` unless the file holds `old`."""
    if new is not None:
        write_atomic(path, new, exclusive=old is None, expected=old)
        return
    if read_if_present(path) != old:
        raise FileExistsError
    path.unlink()
    sync_folder(path.parent)


def _content(descriptor: int) -> bytes:
    return os.pread(descriptor, os.fstat(descriptor).st_size, 0)
