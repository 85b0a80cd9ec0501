"""Deciding what becomes of each file, and where its base goes afterwards. There is no I/O here.

A file's base is the latest content that both the disk and the remote descend from.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from memd.records import header
from memd.records.encoding import decode
from memd.records.merge import merge
from memd.records.names import copy_name
from memd.sync.contents import Contents
from memd.sync.ledger import ChangeGroup, FileChange, Id, Ledger
from memd.sync.renames import find_renames


@dataclass
class Sides:
    bases: Mapping[str, Id]
    ours: dict[str, Id]
    theirs: Mapping[str, Id]
    contents: Contents
    stays_home: Callable[[str, bytes], bool]  # whether a file with this content is confined

    def differing(self) -> set[str]:
        bases = self.bases.items()
        return {file for side in (self.ours, self.theirs) for file, _ in side.items() ^ bases}

    def is_our_edit(self, file: str) -> bool:
        return self.ours.get(file) not in (None, self.bases.get(file), self.theirs.get(file))

    def is_emptied(self, file: str, id: Id) -> bool:
        """Whether this version lacks the base's body, or its header too."""
        if file not in self.bases:
            return False
        has_header, has_body = _parts_with_words(self.contents[id])
        if has_body:
            return False
        had_header, had_body = _parts_with_words(self.contents.get(self.bases[file]) or b"")
        return had_body or (had_header and not has_header)

    def gone(self, side: Container[str], files: Iterable[str]) -> set[str]:
        """Those of the files that one side has deleted or renamed."""
        return {file for file in files if file in self.bases and file not in side}

    def renames(
        self, side: Mapping[str, Id], files: set[str], deleted: Container[str] = ()
    ) -> dict[str, str]:
        """What one side renamed among `files`. Those known to be `deleted` were not."""
        gone = {file: self.bases[file] for file in self.gone(side, files) if file not in deleted}
        new = {file: side[file] for file in files if file in side and file not in self.bases}
        return find_renames(gone, new, self.contents.get)

    def change(self, file: str, result: Id | None) -> FileChange:
        return FileChange(file, self.ours.get(file), self.theirs.get(file), result)

    def merged(self, file: str, base: Id | None, ours: Id, theirs: Id) -> Id | None:
        if ours in (base, theirs):
            return theirs
        if theirs == base:
            return ours
        data = merge(file, self.contents.get(base), self.contents[ours], self.contents[theirs])
        if data is None:
            return None
        # Words typed under a private mark must not go out because a teammate's edit undid the mark.
        if self.stays_home(file, self.contents[ours]) and not self.stays_home(file, data):
            return None
        return self.contents.put(data)


@dataclass
class Planner:
    sides: Sides
    our_renames: Mapping[str, str]
    their_renames: Mapping[str, str]
    crowded_out: Container[str]  # new names that this disk takes for another file's

    def plan(self, files: set[str]) -> list[ChangeGroup]:
        """A group for each of the files. Deletions come first: they may free a name."""
        groups = list(self._renames(files))
        planned = {change.file for group in groups for change in group.changes}
        groups += map(self._file, sorted(files - planned))
        # A conflict copy that an interrupted round left behind is planned with its original.
        copies = {group.changes[0].file for group in groups if len(group.changes) > 1}
        deletions, others = [], []
        for group in groups:
            first = group.changes[0]
            if len(group.changes) == 1 and first.file in copies:
                continue
            if first.result is None:
                deletions.append(group)
            else:
                others.append(group)
        return deletions + others

    def _renames(self, files: set[str]) -> Iterator[ChangeGroup]:
        """An edit follows the rename. If it cannot, both names stay, as for any edit and delete."""
        sides, used = self.sides, set[str]()
        for old, new in [*self.our_renames.items(), *self.their_renames.items()]:
            if not {old, new} <= files or not used.isdisjoint((old, new)):
                continue
            ours = sides.ours.get(old, sides.ours.get(new))
            theirs = sides.theirs.get(old, sides.theirs.get(new))
            has_both = any(old in side and new in side for side in (sides.ours, sides.theirs))
            only_follows = old in sides.ours and ours == sides.bases[old]
            if ours is None or theirs is None or has_both or only_follows:
                continue
            if result := sides.merged(new, sides.bases[old], ours, theirs):
                used |= {old, new}
                yield ChangeGroup([sides.change(new, result), sides.change(old, None)])

    def _file(self, file: str) -> ChangeGroup:
        sides = self.sides
        base, ours, theirs = sides.bases.get(file), sides.ours.get(file), sides.theirs.get(file)
        if theirs and file in self.crowded_out:
            return ChangeGroup([self._copy(file, theirs), sides.change(file, None)])
        if ours and theirs:
            if result := sides.merged(file, base, ours, theirs):
                return ChangeGroup([sides.change(file, result)])
            return ChangeGroup([self._copy(file, ours), sides.change(file, theirs)])
        survivor = ours or theirs
        if survivor == base:  # one side has deleted it, and the other has not edited it
            return ChangeGroup([sides.change(file, None)])
        return ChangeGroup([sides.change(file, survivor)])

    def _copy(self, file: str, id: Id) -> FileChange:
        """A conflict copy, under the first name that holds nothing else on either side."""
        sides = self.sides
        for attempt in count():
            name = copy_name(file, id + b"%d" % attempt)
            if sides.ours.get(name, id) == id and sides.theirs.get(name, id) == id:
                break
        return sides.change(name, id)


def move_bases(
    ledger: Ledger, groups: Iterable[ChangeGroup], landed: bool, written: Container[str]
) -> None:
    """The last step of a round, also of one that is finished only after a crash."""
    for group in groups:
        remote_has_it = (landed and group.sent) or not group.outgoing
        disk_has_it = True
        for change in group.changes:
            if change.result != change.ours and change.file not in written:
                disk_has_it = False  # nor does any later change of the group count
            if remote_has_it and disk_has_it:
                base = change.result
            elif remote_has_it:
                base = change.ours
            elif disk_has_it:
                base = change.theirs
            else:
                continue
            ledger.set_base(change.file, base)


def _parts_with_words(data: bytes) -> tuple[bool, bool]:
    """A crash can leave a file full of zeros."""
    parts = header.split(decode(data).text.replace("\0", ""))
    return bool(parts.header.strip()), bool(parts.body.strip())
