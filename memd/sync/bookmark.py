"""A copy of the bases that lies in the store's folder, and so shares its fate.

The ledger and the folder can each be lost, or restored from a backup, without the other. The
bookmark and the ledger carry one serial number, so the next round sees which of them went back.
"""

import time
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import field, json

from memd.sync.history_index import HistoryIndex
from memd.sync.ledger import FORMAT, Id, Ledger, Stored, load, save

BOOKMARK_FILE = ".memd-bookmark"


class Bookmark(Stored):
    format: int = FORMAT
    serial: int = 0  # 0: there is none
    remote: str = ""
    tip: Id | None = None
    bases: dict[str, Id] = field(default_factory=dict)
    rewound: dict[str, Id | None] = field(default_factory=dict)

    @classmethod
    def read(cls, root: Path) -> "Bookmark":
        return load(root / BOOKMARK_FILE, cls, json)

    def is_ahead_of(self, ledger: Ledger) -> bool:
        """A ledger with a tip and no serial number is that of a release without bookmarks."""
        return self.serial > ledger.serial and bool(ledger.serial or not ledger.tip)

    def mend(
        self, ledger: Ledger, ours: Mapping[str, Id], absent: Container[str], history: HistoryIndex
    ) -> None:
        """Brings a lost or old ledger up to date. As at a first join, nothing is taken back."""
        ledger.serial, ledger.remote, ledger.tip = self.serial, self.remote, self.tip
        ledger.intent, ledger.rewound = None, dict(self.rewound)
        ledger.bases = {file: id for file, id in self.bases.items() if file not in absent}
        for file, id in ours.items():
            if id != ledger.bases.get(file) and history.had(file, id):
                ledger.bases[file] = id

    def update(self, root: Path, ledger: Ledger) -> None:
        """Call it before the ledger is saved: one that is behind is mended, and holds nothing."""
        bases = {file: id for file, id in (ledger.bases | ledger.went_back).items() if id}
        new = Bookmark(FORMAT, ledger.serial, ledger.remote, ledger.tip, bases, ledger.rewound)
        if new != self and root.is_dir() and (bases or self.serial or ledger.serial):
            new.serial = max(time.time_ns(), self.serial + 1, ledger.serial + 1)
            with suppress(OSError):  # a folder that cannot be written can still be sent
                save(root / BOOKMARK_FILE, new, json)
                ledger.serial = new.serial
