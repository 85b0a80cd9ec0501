"""Losses too big to be taken on trust: deleting or going back in bulk, and a rewound remote.

Each becomes a hold: both sides stay as they are until the user accepts the loss or restores the
files. An acceptance is recorded in a commit, and then serves every teammate.
"""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from memd.api.sync import Decision
from memd.records.files import is_record
from memd.sync import reasons
from memd.sync.history_index import HistoryIndex
from memd.sync.ledger import Id, Ledger
from memd.sync.plan import Sides
from memd.sync.trailers import acceptance, acceptance_of_return

MIN_RECORDS_FOR_HALF = 10
MIN_RECORDS = 3

# Files, each with the version that it went back to: the base from which the other side has moved.
Losses = dict[str, Id | None]


class Held(NamedTuple):
    reasons: dict[str, str]
    catalogs: set[str]  # they lose the lines of deleted records, so they stay with them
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

    def check(
        self,
        files: set[str],
        left_alone: set[str],
        their_renames: Mapping[str, str] | None,
        folder_is_missing: bool,
    ) -> Held:
        """Which of the differing `files` are held. Without `their_renames`, nothing comes in."""
        ledger, sides = self.ledger, self.sides
        rewound = self._rewound(files)
        files = files - rewound
        if folder_is_missing:
            ledger.held_deletions |= files
        here, why = self._lost_here(files, left_alone)
        there: Losses = {}
        if their_renames is not None:
            there = self._lost_there(files, left_alone, their_renames)
        catalogs = {file for file in files if not is_record(file)} if here or there else set()
        if self.decision:
            self._decide(here, there, catalogs)
            here, there, catalogs = {}, {}, set()
        ledger.held_deletions = {*here, *there}
        self._remember_old_versions(here, left_alone)
        held = dict.fromkeys(rewound, reasons.REWOUND)
        why_there = reasons.WENT_BACK_THERE if any(there.values()) else reasons.DELETED_THERE
        held |= dict.fromkeys(there, why_there)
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
        looks_like_backup = _records(set_back) > 0 and is_most_of_the_change

        losses = dict.fromkeys(gone) | self._edits_of_old_versions(edited) | back
        if not (is_massive or self.in_doubt or looks_like_backup):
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
        undone = []
        for old, new in list(self.ledger.renames.items()):
            if old in files and old in self.sides.theirs and (self.in_doubt or new in losses):
                del self.ledger.renames[old]
                undone.append(old)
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
        losses: Losses = {}
        for file in self._gone(untouched, sides.theirs, renames):
            if not history.accepts(file, acceptance(file)):
                losses[file] = None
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
                ledger.set_base(file, losses.get(file))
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
                ledger.set_base(file, id)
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
            ledger.set_base(file, fork or theirs)
            if ours:
                ledger.meant[file] = ours
            return True
        is_purged_version = base is not None and ours == base and history.has_purged(file, base)
        if self.decision == "accept":
            ledger.owed.add(acceptance(file, base or ours))
        elif not is_purged_version:
            return False
        # Our later edits stay if they can without bringing back what was removed.
        if not (base and ours and theirs and sides.merged(file, base, ours, theirs)):
            ledger.set_base(file, ours)
        ledger.deliberate.add(file)
        return True

    def _gone(self, files: set[str], side: Container[str], renamed: Container[str]) -> set[str]:
        gone = self.sides.gone(side, files) - self.ledger.deliberate
        return {file for file in gone if file not in renamed}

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


def goes_back(sides: Sides, history: HistoryIndex, file: str, id: Id) -> bool:
    return history.had(file, id) or sides.is_emptied(file, id)


def _records(files: Iterable[str]) -> int:
    return sum(map(is_record, files))
