"""What a folder holds, by `stat` alone."""

import os
import stat
import time
from array import array
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

# The stamp of a file too fresh to trust: another write could leave the same times behind.
UNSURE = 0
_CLOCK_TICK_NS = 20 * 10**6
_COARSE_CLOCK_TICK_NS = 2 * 10**9


class Rules(Protocol):
    """Which part of a folder matters. Paths are relative to its root, with `/`."""

    def enters(self, folder: str) -> bool: ...

    def takes(self, file: str) -> bool: ...


class FileState(NamedTuple):
    stamp: int  # differs whenever the content may have
    modified: float


@dataclass
class Scan:
    files: dict[str, FileState] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)  # "" is the root
    # With the cause. Nothing at or under these paths may be taken for deleted.
    skipped: dict[str, str] = field(default_factory=dict)


class Backlog:
    """Files with their states, first in, first out. It holds no object but their names."""

    def __init__(self) -> None:
        self._files: list[str] = []
        self._stamps, self._times = array("q"), array("d")

    def __len__(self) -> int:
        return len(self._files)

    def add(self, file: str, state: FileState) -> None:
        self._files.append(file)
        self._stamps.append(state.stamp)
        self._times.append(state.modified)

    def take(self, count: int) -> dict[str, FileState]:
        states = map(FileState, self._stamps[:count], self._times[:count])
        taken = dict(zip(self._files[:count], states, strict=True))
        del self._files[:count], self._stamps[:count], self._times[:count]
        return taken


def state_of(status: os.stat_result) -> FileState:
    tick = _CLOCK_TICK_NS if status.st_ctime_ns % 10**7 else _COARSE_CLOCK_TICK_NS
    fresh = abs(time.time_ns() - status.st_ctime_ns) < tick
    stamp = hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))
    return FileState(UNSURE if fresh else stamp, status.st_mtime)


def covers(rules: Rules, file: str) -> bool:
    """Whether a scan would take this file."""
    return _reaches(rules, file) and rules.takes(file)


def is_under(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def is_under_any(path: str, folders: Container[str]) -> bool:
    return "" in folders or path in folders or has_ancestor_in(path, folders)


def has_ancestor_in(path: str, folders: Container[str]) -> bool:
    while path := path.rpartition("/")[0]:
        if path in folders:
            return True
    return False


def scan(root: Path, rules: Rules, part: str = "", into: Scan | None = None) -> Scan:
    """Scans one file or folder under `root`, by default all of it. No link is followed."""
    found = Scan() if into is None else into
    found.files.update(walk(root, rules, part, found))
    return found


def walk(root: Path, rules: Rules, part: str, found: Scan) -> Iterator[tuple[str, FileState]]:
    """As `scan`, but it gives the files one by one, and keeps only the rest in `found`."""
    pending = []
    if not part:
        pending.append("")
    elif not _reaches(rules, part) or _is_behind_link(root, part):
        return
    elif state := _visit(found, rules, part, f"{root}/{part}", pending):
        yield part, state
    while pending:
        folder = pending.pop()
        prefix = f"{folder}/" if folder else ""
        try:
            names = os.listdir(f"{root}/{folder}")
        except OSError as error:
            if not folder or not isinstance(error, FileNotFoundError):
                found.skipped[folder] = f"The folder cannot be read: {error.strerror}."
            continue
        found.folders.append(folder)
        base = f"{root}/{prefix}"
        for name in names:
            if state := _visit(found, rules, prefix + name, base + name, pending):
                yield prefix + name, state


def _visit(found: Scan, rules: Rules, part: str, path: str, pending: list[str]) -> FileState | None:
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        found.skipped[part] = f"It cannot be read: {error.strerror}."
        return None
    mode = status.st_mode
    is_folder = stat.S_ISDIR(mode) or (stat.S_ISLNK(mode) and os.path.isdir(path))
    if not (rules.enters(part) if is_folder else rules.takes(part)):
        return None
    if not part.isascii() and printable(part) != part:
        found.skipped[part] = "Its name is not UTF-8. Rename it."
    elif stat.S_ISREG(mode):
        return state_of(status)
    elif stat.S_ISDIR(mode):
        pending.append(part)
    else:
        found.skipped[part] = "It is a link or a special file, which memd does not follow."
    return None


def printable(path: str) -> str:
    """A path with the bytes that are not UTF-8 spelled out."""
    return os.fsencode(path).decode(errors="backslashreplace")


def ancestors(path: str) -> list[str]:
    return [path[:end] for end, character in enumerate(path) if character == "/"]


def _is_behind_link(root: Path, path: str) -> bool:
    return any(os.path.islink(f"{root}/{folder}") for folder in ancestors(path))


def _reaches(rules: Rules, path: str) -> bool:
    return all(map(rules.enters, ancestors(path)))
