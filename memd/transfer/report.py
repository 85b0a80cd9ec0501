"""What an import did, and what it remembers for the next one."""

import hashlib
from pathlib import Path

import msgspec

from memd.api.transfer import TransferPart, TransferReport
from memd.records import state

_VERSION = 1


class Report(msgspec.Struct):
    parts: list[TransferPart] = []
    settings: list[str] = []
    skipped: list[str] = []
    notes: list[str] = []

    def part(self, name: str, folder: Path | None = None) -> TransferPart:
        path = str(folder) if folder else None
        for part in self.parts:
            if (part["name"], part["path"]) == (name, path):
                return part
        self.parts.append({"name": name, "path": path, "added": 0, "present": 0, "differing": 0})
        return self.parts[-1]

    def result(self) -> TransferReport:
        return TransferReport(
            parts=self.parts, settings=self.settings, skipped=self.skipped, notes=self.notes
        )


class Receipts:
    """What was imported before, so that a second run does not undo what the user did since."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._known = state.load(path, _VERSION, set[str]) or set()

    def has(self, *facts: object) -> bool:
        return _digest(facts) in self._known

    def add(self, *facts: object) -> None:
        self._known.add(_digest(facts))

    def save(self) -> None:
        state.save(self._path, _VERSION, sorted(self._known))


def _digest(facts: tuple[object, ...]) -> str:
    return hashlib.blake2b(msgspec.msgpack.encode(facts), digest_size=8).hexdigest()
