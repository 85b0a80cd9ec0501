"""Losses too big to be taken on trust: deleting or going back in bulk, and a rewound remote.

Each is held, on both sides as it is, until the user accepts it or restores the files. An
acceptance is recorded in a commit, and then serves every teammate.
"""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from memd.records.files import is_record
from memd.sync import reasons
from memd.sync.history_index import HistoryIndex
from memd.sync.jobs import Decision
from memd.sync.ledger import Id, Ledger
from memd.sync.plan import Sides
from memd.sync.trailers import acceptance, acceptance_of_return

MIN_RECORDS_FOR_HALF = 10
MIN_RECORDS = 3

# Files, each with the version that it went back to: the base from which the other side has moved.
Losses = dict[str, Id | None]


class Held(NamedTuple):
    reasons: dict[str, str]
    catalogs: set[str]  # they lose the lines of deleted records, so they wait with them
    folder_is_gone: bool  # perhaps an unmounted disk, whose empty mount point must stay empty
    branch_is_gone: bool  # which is how people take records back, so nothing may seed it again


@dataclass
class Holds:
    ledger: Ledger
    sides: Sides
    history: HistoryIndex
    decision: Decision | None
    # The folder was replaced or rewritten, or was no store for a while. Then any loss is held.
    in_doubt: bool
    # What a folder from a backup descends from, if it says.
    older_bases: Mapping[str, Id] | None

    def review(
        self,
        files: set[str],
        left_alone: set[str],
        their_renames: Mapping[str, str] | None,
        folder_is_missing: bool,
    ) -> Held:
        """What of the differing `files` must wait. Without `their_renames`, nothing comes in."""
        ledger, sides = self.ledger, self.sides
        rewound = self._rewound(files)
        files = files - rewound
        if folder_is_missing:
            ledger.held_deletions |= files
        here, why = self._lost_here(files, left_alone)
        there = {} if their_renames is None else self._lost_there(files, left_alone, their_renames)
        catalogs = {file for file in files if not is_record(file)} if here or there else set()
        if self.decision:
            self._decide(here, there, catalogs)
            here, there, catalogs = {}, {}, set()
        ledger.held_deletions = {*here, *there}
        self._remember_old_versions(here, left_alone)
        held = dict.fromkeys(rewound, reasons.REWOUND)
        held |= dict.fromkeys(there, reasons.DELETED_THERE)
        if any(there.values()):
            held |= dict.fromkeys(there, reasons.WENT_BACK_THERE)
        branch_is_gone = bool(held) and not _records(sides.theirs)
        if branch_is_gone:
            held = dict.fromkeys(held, reasons.BRANCH_GONE)
        folder_is_gone = bool(here) and not _records(sides.ours.keys() & sides.bases.keys())
        return Held(held | dict.fromkeys(here, why), catalogs, folder_is_gone, branch_is_gone)

    def _lost_here(self, files: set[str], left_alone: set[str]) -> tuple[Losses, str]:
        ledger, sides = self.ledger, self.sides
        gone = self._gone(files, sides.ours, ledger.renames) & sides.theirs.keys()
        edited = set(filter(sides.is_our_edit, files))
        back: Losses = {}
        for file in edited:
            id = sides.ours[file]
            if ledger.meant.get(file) != id and goes_back(sides, self.history, file, id):
                back[file] = id
        lost = gone | back.keys()
        set_back = back.keys() & sides.bases.keys()  # the others are deleted ones that are back
        is_massive = self._is_massive(gone | set_back, left_alone, sides.ours)
        is_most_of_the_change = _records(lost) >= max(MIN_RECORDS, _records(gone | edited) / 2)

        losses = dict.fromkeys(gone) | self._edits_of_old_versions(edited) | back
        if not (is_massive or self.in_doubt or (_records(set_back) and is_most_of_the_change)):
            # A hold does not lapse because the store has grown since, or a part has come back.
            earlier = ledger.held_deletions | ledger.went_back.keys()
            losses = {file: id for file, id in losses.items() if file in earlier}
        losses |= dict.fromkeys(self._take_back_renames(files, losses))
        if is_massive and not _records(losses.keys() - gone):
            return losses, reasons.DELETED_HERE
        return losses, reasons.WENT_BACK_HERE

    def _edits_of_old_versions(self, edited: set[str]) -> Losses:
        """They would take the team back just as far as the old versions themselves."""
        known = {file: id for file, id in self.ledger.went_back.items() if file in edited}
        return self._from_the_backup(edited) | known

    def _from_the_backup(self, files: set[str]) -> Losses:
        older, bases = self.older_bases, self.sides.bases
        if older is None:
            return {}
        return {file: older.get(file) for file in files if older.get(file) != bases.get(file)}

    def _take_back_renames(self, files: set[str], losses: Losses) -> list[str]:
        """The old names of renames that may only undo the team's. They count as deleted."""
        renames = self.ledger.renames
        undone = [
            old
            for old, new in renames.items()
            if old in files and old in self.sides.theirs and (self.in_doubt or new in losses)
        ]
        for old in undone:
            del renames[old]
        return undone

    def _remember_old_versions(self, held: Losses, left_alone: set[str]) -> None:
        """An old version stays held when it is edited. A file that is back or refilled does not."""
        ledger, sides = self.ledger, self.sides
        old = self._from_the_backup(left_alone)  # they are judged once they can be read
        old |= {file: id for file, id in ledger.went_back.items() if file in left_alone}
        for file, id in held.items():
            if file in sides.ours and not sides.is_emptied(file, sides.ours[file]):
                old[file] = id
        ledger.went_back = old

    def _lost_there(self, files: set[str], left_alone: set[str], renames: Container[str]) -> Losses:
        sides, history = self.sides, self.history
        untouched = {f for f in files if f in sides.bases and sides.ours.get(f) == sides.bases[f]}
        gone = self._gone(untouched, sides.theirs, renames)
        losses: Losses = {
            file: None for file in gone if not history.accepts(file, acceptance(file))
        }
        for file in untouched & sides.theirs.keys():
            id = sides.theirs[file]
            if history.came_before(file, id, sides.bases[file]) or sides.is_emptied(file, id):
                is_meant = self.ledger.meant.get(file) == id
                if not (is_meant or history.accepts(file, acceptance_of_return(file, id))):
                    losses[file] = id
        if self._is_massive(losses, left_alone, sides.theirs):
            return losses
        return {file: id for file, id in losses.items() if file in self.ledger.held_deletions}

    def _decide(self, here: Losses, there: Losses, catalogs: set[str]) -> None:
        ledger, sides = self.ledger, self.sides
        losses = here | there
        if self.decision == "restore":
            for file in catalogs | losses.keys():
                self._rebase(file, losses.get(file))
            ledger.meant |= {file: sides.ours[file] for file in there}
            return
        for side, files in ((sides.ours, here), (sides.theirs, there)):
            ledger.deliberate.update(file for file in files if file not in side)
            ledger.meant |= {file: side[file] for file in files if file in side}
        for file, id in there.items():
            ledger.owed.add(acceptance_of_return(file, id) if id else acceptance(file))

    def _rewound(self, files: set[str]) -> set[str]:
        ledger, sides, history = self.ledger, self.sides, self.history
        for old, new in ledger.renames.items():
            if old in ledger.rewound and new not in sides.theirs:
                ledger.rewound[new] = None
        for file in list(filter(sides.is_our_edit, files)):  # it may be back from a backup
            id = sides.ours[file]
            if ledger.meant.get(file) != id and history.has_purged(file, id):
                ledger.rewound.setdefault(file, sides.bases.get(file))
                self._rebase(file, id)
        for file, fork in list(ledger.rewound.items()):
            if self._ends_rewind(file, fork, differs=file in files):
                del ledger.rewound[file]
        return set(ledger.rewound)

    def _ends_rewind(self, file: str, fork: Id | None, differs: bool) -> bool:
        """Whether the hold is over. If someone has decided, this carries it out."""
        ledger, sides, history = self.ledger, self.sides, self.history
        base, ours, theirs = sides.bases.get(file), sides.ours.get(file), sides.theirs.get(file)
        if base and history.had(file, base):  # a teammate has restored it
            return True
        if not differs:  # it is gone everywhere, or cannot be read just now
            return not (base or ours or theirs)
        if ours == theirs:  # the user has followed suit
            return True
        if self.decision == "restore":
            self._rebase(file, fork or theirs)
            if ours:
                ledger.meant[file] = ours
            return True
        if self.decision:
            ledger.owed.add(acceptance(file, base or ours))
        elif not (base and ours == base and history.has_purged(file, base)):
            return False
        # Our later edits stay if they can without bringing back what was removed.
        if not (base and ours and theirs and sides.merged(file, base, ours, theirs)):
            self._rebase(file, ours)
        ledger.deliberate.add(file)
        return True

    def _gone(self, files: set[str], side: Container[str], renamed: Container[str]) -> set[str]:
        missing = (file for file in files if file in self.sides.bases and file not in side)
        return {f for f in missing if f not in renamed and f not in self.ledger.deliberate}

    def _is_massive(self, lost: Iterable[str], left_alone: set[str], side: Iterable[str]) -> bool:
        sides, count = self.sides, _records(lost)
        if not count:
            return False
        known = _records(
            f for f in sides.bases.keys() - left_alone if f in sides.ours or f in sides.theirs
        )
        if count == known:
            return known >= MIN_RECORDS or not _records(side)
        return known >= MIN_RECORDS_FOR_HALF and count > known / 2

    def _rebase(self, file: str, base: Id | None) -> None:
        """With `None`, the side that has the file seems to have just made it."""
        if base is None:
            self.ledger.bases.pop(file, None)
        else:
            self.ledger.bases[file] = base


def goes_back(sides: Sides, history: HistoryIndex, file: str, id: Id) -> bool:
    return history.had(file, id) or sides.is_emptied(file, id)


def _records(files: Iterable[str]) -> int:
    return sum(map(is_record, files))
