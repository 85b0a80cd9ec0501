"""Listing, comparing and editing trees. Whatever memd does not manage keeps its bytes."""

import bisect
import stat
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dulwich.objects import S_ISGITLINK, parse_tree

from memd.records.scan import ancestors
from memd.sync.git.objects import TREE, Objects, Raw
from memd.sync.git.tree_entries import differing_entries, entries_of
from memd.sync.guards import MAX_FOLDER_DEPTH
from memd.sync.ledger import Id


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


@dataclass
class Listing:
    files: dict[str, Id] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    others: set[str] = field(default_factory=set)  # links and submodules

    def has_room_for(self, file: str) -> bool:
        """Whether a regular file can go there without displacing something of another kind."""
        above = ancestors(file)
        is_taken = file in self.folders or file in self.others
        return not is_taken and not any(p in self.files or p in self.others for p in above)


def list_tree(objects: Objects, tree: Id | None) -> Listing:
    """What a tree holds outside hidden folders. The names are as yet unchecked."""
    listing = Listing()
    pending = [("", tree)] if tree else []
    while pending:
        prefix, id = pending.pop()
        for name, mode, child in parse_tree(objects.read(id), 20):
            path = prefix + name.decode(errors="surrogateescape")
            if stat.S_ISREG(mode):
                listing.files[path] = child
            elif not stat.S_ISDIR(mode):
                listing.others.add(path)
            elif not name.startswith(b".") and path.count("/") < MAX_FOLDER_DEPTH:
                listing.folders.add(path)
                pending.append((f"{path}/", child))
    return listing


def differences(objects: Objects, old: Id | None, new: Id | None) -> Iterator[Difference]:
    """Every entry that differs, folders included. A submodule counts as nothing."""
    pending = [("", old, new)] if old != new else []
    while pending:
        prefix, old, new = pending.pop()
        before, after = differing_entries(_read(objects, old), _read(objects, new))
        gone, come = dict(map(_parse, before)), dict(map(_parse, after))
        for name in sorted(gone.keys() | come.keys()):
            path = prefix + name.decode(errors="surrogateescape")
            sides = [side.get(name) for side in (gone, come)]
            was, now = (None if e is None or S_ISGITLINK(e.mode) else e for e in sides)
            yield Difference(path, was, now)
            below = [entry.id if entry and entry.is_folder else None for entry in (was, now)]
            if any(below):
                pending.append((f"{path}/", below[0], below[1]))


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
    return objects.read(tree) if tree else b""


def _parse(entry: bytes) -> tuple[bytes, Entry]:
    mode, _, name = entry[:-21].partition(b" ")
    return name, Entry(int(mode, 8), entry[-20:].hex().encode())


def _sort_key(entry: bytes) -> bytes:
    name, parsed = _parse(entry)
    return name + b"/" if parsed.is_folder else name
