"""Where a store's deleted and replaced files go: `FOLDER/FILE/NANOSECONDS.REASON`."""

import os
import time
from pathlib import Path
from typing import Literal, NamedTuple

from memd.records.files import inside, write_atomic

# forgotten: by `memd forget`; deleted: by a teammate, through sync; replaced: by newer text
# rejected: an agent's write that a person turned down
Reason = Literal["forgotten", "deleted", "replaced", "rejected"]
KEPT_REPLACEMENTS = 50


class Version(NamedTuple):
    time_ns: int
    reason: str
    path: Path


class Trash:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, file: str, data: bytes, reason: Reason) -> None:
        write_atomic(inside(self._folder, file) / f"{time.time_ns()}.{reason}", data)
        replaced = [version for version in self.versions(file) if version.reason == "replaced"]
        for version in replaced[KEPT_REPLACEMENTS:]:
            version.path.unlink(missing_ok=True)

    def versions(self, file: str) -> list[Version]:
        """What the trash holds of a file, newest first."""
        found = []
        for path in inside(self._folder, file).glob("*.*"):
            moment, _, reason = path.name.partition(".")
            if moment.isdecimal():
                found.append(Version(int(moment), reason, path))
        return sorted(found, reverse=True)

    def files(self) -> list[str]:
        walk = os.walk(self._folder)
        return sorted(os.path.relpath(folder, self._folder) for folder, _, names in walk if names)
