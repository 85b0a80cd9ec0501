"""What an import did, and what it remembers for the next one."""

import hashlib
from pathlib import Path

import msgspec

from memd.records import state

_VERSION = 1


class Tally(msgspec.Struct):
    name: str
    path: str | None = None
    added: int = 0
    present: int = 0
    differing: int = 0  # yours stayed, and the other version was kept too


class Report(msgspec.Struct):
    parts: list[Tally] = []
    settings: list[str] = []
    skipped: list[str] = []
    notes: list[str] = []

    def part(self, name: str, path: Path | None = None) -> Tally:
        wanted = Tally(name, str(path) if path else None)
        for part in self.parts:
            if (part.name, part.path) == (wanted.name, wanted.path):
                return part
        self.parts.append(wanted)
        return wanted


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
