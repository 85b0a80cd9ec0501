"""Listing, comparing and editing trees. Whatever memd does not manage keeps its bytes."""

import bisect
import stat
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dulwich.objects import S_ISGITLINK, parse_tree

from memd.records.scan import ancestors
from memd.sync.git import limits
from memd.sync.git.limits import MAX_TREE_BYTES, MIB, Oversized, PastLimit, size_of
from memd.sync.git.objects import Objects, Raw
from memd.sync.git.tree_entries import differing_entries, each_entry, entries_of
from memd.sync.git.unpacking import TREE
from memd.sync.guards import MAX_FOLDER_DEPTH
from memd.sync.ledger import Id

LIMIT = f"the limit of {limits.MAX_PATHS:,} paths, or {size_of(MAX_TREE_BYTES)} for their list"
_ENTRY_BYTES = 28  # beside its name
_UNMEASURED_BYTES = MIB  # of paths that a comparison gives before it looks at what may follow


class TooManyPaths(PastLimit):
    def __init__(self) -> None:
        super().__init__(f"it passes {LIMIT}")


class Entry(NamedTuple):
    mode: int
    id: Id

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


class Difference(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None


class Extent(NamedTuple):
    """What a listing takes."""

    paths: int = 0
    size: int = 0  # of the entries, had each its whole path for a name

    @property
    def is_past_limit(self) -> bool:
        return self.paths > limits.MAX_PATHS or self.size > MAX_TREE_BYTES


@dataclass
class Listing:
    files: dict[str, Id] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    others: set[str] = field(default_factory=set)  # links and submodules
    extent: Extent = field(default_factory=Extent)

    def extent_with(self, added: Collection[str], removed: Collection[str]) -> Extent:
        folders = {folder for file in added for folder in ancestors(file) if folder} - self.folders
        come, gone = [*added, *folders], removed
        size = sum(map(_entry_bytes, come)) - sum(map(_entry_bytes, gone))
        return Extent(self.extent.paths + len(come) - len(gone), self.extent.size + size)

    def has_room_for(self, file: str) -> bool:
        """Whether a regular file can go there without displacing something of another kind."""
        above = ancestors(file)
        is_taken = file in self.folders or file in self.others
        return not is_taken and not any(p in self.files or p in self.others for p in above)


def list_tree(objects: Objects, tree: Id | None) -> Listing:
    """What a tree holds outside hidden folders. The names are as yet unchecked."""
    listing = Listing(extent=measure(objects, tree))
    pending = [("", tree)] if tree else []
    while pending:
        prefix, id = pending.pop()
        for name, mode, child in parse_tree(_read(objects, id), 20):
            path = prefix + name.decode(errors="surrogateescape")
            if stat.S_ISREG(mode):
                listing.files[path] = child
            elif not stat.S_ISDIR(mode):
                listing.others.add(path)
            elif _is_entered(name, prefix.count("/")):
                listing.folders.add(path)
                pending.append((f"{path}/", child))
    return listing


def measure(objects: Objects, tree: Id | None) -> Extent:
    """Refuses a tree that is past a limit. One that stands in many places is read once."""
    known: dict[tuple[Id | None, int], Extent] = {}

    def extent_of(tree: Id | None, depth: int) -> Extent:
        if (tree, depth) not in known:
            data, folders, paths = _read(objects, tree), [], 0
            for entry in each_entry(data):
                paths += 1
                if not entry.startswith(b"100644 ") and paths <= limits.MAX_PATHS:
                    name, (mode, id) = _parse(entry)
                    if stat.S_ISDIR(mode) and _is_entered(name, depth):
                        folders.append((len(name) + 1, id))
            extent = _checked(Extent(paths, len(data)))
            del data
            for prefix, id in folders:
                paths, size = extent_of(id, depth + 1)
                extent = _checked(Extent(extent.paths + paths, extent.size + size + prefix * paths))
            known[tree, depth] = extent
        return known[tree, depth]

    return extent_of(tree, 0)


def differences(objects: Objects, old: Id | None, new: Id | None) -> Iterator[Difference]:
    """Every entry that differs, as far as a listing would go. A submodule counts as nothing.

    It refuses trees that are past a limit, unless they differ little.
    """
    unmeasured, size = [old, new], 0
    pending = [("", old, new)] if old != new else []
    while pending:
        prefix, old, new = pending.pop()
        before, after = differing_entries(_read(objects, old), _read(objects, new))
        size += sum(len(prefix) + len(entry) for side in (before, after) for entry in side)
        while size > _UNMEASURED_BYTES and unmeasured:
            measure(objects, unmeasured.pop())
        gone, come = dict(map(_parse, before)), dict(map(_parse, after))
        for name in sorted(gone.keys() | come.keys()):
            path = prefix + name.decode(errors="surrogateescape")
            sides = [side.get(name) for side in (gone, come)]
            was, now = (None if e is None or S_ISGITLINK(e.mode) else e for e in sides)
            yield Difference(path, was, now)
            below = [entry.id if entry and entry.is_folder else None for entry in (was, now)]
            if any(below) and _is_entered(name, prefix.count("/")):
                pending.append((f"{path}/", below[0], below[1]))


def additions(
    objects: Objects, old: Id | None, new: Id, is_known: Callable[[Id], bool]
) -> Iterator[tuple[Id | None, Entry]]:
    """Each object of the tree `new` that `old` lacks at its path, after what `old` has there.

    What `is_known` is passed over with all below it, so the cost is that of the objects, however
    many paths lead to them.
    """
    pending = [(old, Entry(0o40000, new))] if old != new else []
    while pending:
        old, entry = pending.pop()
        if is_known(entry.id):
            continue
        yield old, entry
        if entry.is_folder:
            trees = (objects.raw(id, TREE).data if id else b"" for id in (old, entry.id))
            before, after = differing_entries(*trees)
            gone = dict(map(_parse, before)) if after else {}
            queued: set[Id] = set()
            for name, now in map(_parse, sorted(after, reverse=True)):
                was = gone.get(name)
                if was and (was.is_folder != now.is_folder or S_ISGITLINK(was.mode)):
                    was = None
                if not S_ISGITLINK(now.mode) and now.id not in queued:
                    queued.add(now.id)
                    pending.append((was.id if was else None, now))


def edit_tree(objects: Objects, tree: Id | None, files: Mapping[str, Id | None]) -> list[Raw]:
    """The trees that result when each file is set or removed. The root comes last."""
    made: list[Raw] = []
    if _edit(objects, tree, files, made) is None:
        made.append(Raw.of(TREE, b""))
    return made


def _edit(
    objects: Objects, tree: Id | None, files: Mapping[str, Id | None], made: list[Raw]
) -> Id | None:
    entries = entries_of(_read(objects, tree))
    changes: dict[bytes, Id | None] = {}
    folders: defaultdict[str, dict[str, Id | None]] = defaultdict(dict)
    for file, id in files.items():
        name, slash, rest = file.partition("/")
        if slash:
            folders[name][rest] = id
        else:
            changes[name.encode()] = id
    for key in sorted([*changes, *(f"{name}/".encode() for name in folders)]):
        place = bisect.bisect_left(entries, key, key=_sort_key)
        is_there = place < len(entries) and _sort_key(entries[place]) == key
        old = _parse(entries.pop(place))[1] if is_there else None
        if key.endswith(b"/"):
            mode = 0o40000
            id = _edit(objects, old.id if old else None, folders[key[:-1].decode()], made)
        else:
            mode, id = old.mode if old else 0o100644, changes[key]
        if id is not None:
            entries.insert(
                place, b"%o %s\0%s" % (mode, key.rstrip(b"/"), bytes.fromhex(id.decode()))
            )
    if not entries:
        return None
    made.append(Raw.of(TREE, b"".join(entries)))
    return made[-1].id


def _read(objects: Objects, tree: Id | None) -> bytes:
    try:
        return objects.read(tree, TREE) if tree else b""
    except Oversized:
        raise TooManyPaths from None


def _checked(extent: Extent) -> Extent:
    if extent.is_past_limit:
        raise TooManyPaths
    return extent


def _is_entered(folder: bytes, depth: int) -> bool:
    return not folder.startswith(b".") and depth < MAX_FOLDER_DEPTH


def _entry_bytes(path: str) -> int:
    return len(path.encode()) + _ENTRY_BYTES


def _parse(entry: bytes) -> tuple[bytes, Entry]:
    mode, _, name = entry[:-21].partition(b" ")
    return name, Entry(int(mode, 8), entry[-20:].hex().encode())


def _sort_key(entry: bytes) -> bytes:
    name, parsed = _parse(entry)
    return name + b"/" if parsed.is_folder else name
