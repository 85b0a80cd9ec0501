"""Losses too big to be taken on trust: mass deletions, and a remote that was rewound.

Each is held, on both sides as it is, until the user accepts it or restores the files. An
acceptance is recorded in a commit, and then serves every teammate.
"""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from memd.records.files import is_record
from memd.sync.chronicle import Chronicle
from memd.sync.guards import is_mass_deletion
from memd.sync.jobs import Decision
from memd.sync.ledger import Id, Ledger
from memd.sync.plan import Sides
from memd.sync.trailers import acceptance

DELETED_HERE = "It is gone from the folder, with most or all of the store."
DELETED_THERE = "The remote deleted it, with most or all of the store."
REWOUND = "The remote's history was rewritten, and no longer has this version."


class Held(NamedTuple):
    reasons: dict[str, str]
    catalogs: set[str]  # they lose the lines of deleted records, so they wait with them
    folder_is_gone: bool  # perhaps an unmounted disk, whose empty mount point must stay empty


@dataclass
class Holds:
    ledger: Ledger
    sides: Sides
    history: Chronicle
    decision: Decision | None

    def review(
        self,
        files: set[str],
        left_alone: set[str],
        our_renames: Mapping[str, str],
        their_renames: Mapping[str, str] | None,
        folder_is_missing: bool,
    ) -> Held:
        """What of the differing `files` must wait. Without `their_renames`, nothing comes in."""
        ledger, sides = self.ledger, self.sides
        rewound = self._rewound(files, our_renames)
        files = files - rewound
        if folder_is_missing:
            ledger.held_deletions |= files
        gone = {file for file in self._gone(files, sides.ours, our_renames) if file in sides.theirs}
        here = self._massive(gone, left_alone, sides.ours)
        there: set[str] = set()
        if their_renames is not None:
            gone = {
                file
                for file in self._gone(files, sides.theirs, their_renames)
                if sides.ours.get(file) == sides.bases[file]
                and not self.history.accepts(file, acceptance(file))
            }
            there = self._massive(gone, left_alone, sides.theirs)
        catalogs = {file for file in files if not is_record(file)} if here or there else set()
        if self.decision == "accept":
            ledger.deliberate |= here | there
            ledger.owed.update(map(acceptance, there))
        elif self.decision == "restore":
            for file in here | there | catalogs:
                self._rebase(file, None)  # the side that has it now seems to have just made it
        if self.decision:
            here, there, catalogs = set(), set(), set()
        ledger.held_deletions = here | there
        reasons = dict.fromkeys(rewound, REWOUND) | dict.fromkeys(here, DELETED_HERE)
        is_gone = bool(here) and not any(is_record(f) and f in sides.bases for f in sides.ours)
        return Held(reasons | dict.fromkeys(there, DELETED_THERE), catalogs, is_gone)

    def _rewound(self, files: Container[str], renames: Mapping[str, str]) -> set[str]:
        ledger, sides = self.ledger, self.sides
        for old, new in renames.items():
            if old in ledger.rewound and new not in sides.theirs:
                ledger.rewound[new] = None
        for file, fork in list(ledger.rewound.items()):
            base, ours, theirs = (
                side.get(file) for side in (sides.bases, sides.ours, sides.theirs)
            )
            token = acceptance(file, base)
            if file not in files:
                if not base == ours == theirs:
                    continue  # it cannot be read just now
            elif ours == theirs or (base and self.history.had(file, base)):
                pass  # the user has followed suit, or a teammate has restored it
            elif self.decision == "restore":
                self._rebase(file, fork or theirs)
            elif self.decision or (ours == base and self.history.accepts(file, token)):
                # Our later edits stay if they can without bringing back what was removed.
                if not (base and ours and theirs and sides.merged(file, base, ours, theirs)):
                    self._rebase(file, ours)
                ledger.deliberate.add(file)
                ledger.owed.update([token] if self.decision else [])
            else:
                continue
            del ledger.rewound[file]
        return set(ledger.rewound)

    def _gone(self, files: set[str], side: Container[str], renamed: Container[str]) -> list[str]:
        missing = (file for file in files if file in self.sides.bases and file not in side)
        return [f for f in missing if f not in renamed and f not in self.ledger.deliberate]

    def _massive(self, gone: set[str], left_alone: set[str], remaining: Iterable[str]) -> set[str]:
        if gone:
            sides = self.sides
            known = (
                f for f in sides.bases.keys() - left_alone if f in sides.ours or f in sides.theirs
            )
            if is_mass_deletion(_records(gone), _records(known), _records(remaining)):
                return gone
        # A hold does not lapse because the store has grown since, or a part has come back.
        return gone & self.ledger.held_deletions

    def _rebase(self, file: str, base: Id | None) -> None:
        if base is None:
            self.ledger.bases.pop(file, None)
        else:
            self.ledger.bases[file] = base


def _records(files: Iterable[str]) -> int:
    return sum(map(is_record, files))
