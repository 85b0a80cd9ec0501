"""A change to a store that waits for a person's verdict, whatever made it."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

import msgspec

from memd.api.policy import ApproveParams, ReviewKind, Suggested
from memd.api.records import Written
from memd.errors import MemdError
from memd.paths import Paths
from memd.records import state

WRITES_VERSION = 1


class ReviewItem(NamedTuple):
    key: str  # unique in its source, and different once the content is
    kind: ReviewKind
    store: str
    file: str
    author: str | None
    old: bytes | None
    new: bytes | None
    suggested: Suggested | None = None

    @property
    def id(self) -> str:
        return hashlib.sha256(f"{self.kind}\0{self.store}\0{self.key}".encode()).hexdigest()[:10]


class ReviewSource(Protocol):
    def waiting(self) -> Sequence[ReviewItem]: ...

    def decide(self, keys: Sequence[str], approved: bool) -> dict[str, str]:
        """Gives the cause for each that failed, and so still waits."""


@runtime_checkable
class EditableSource(Protocol):
    """A source whose items may be approved in other words, or in place of a record."""

    def approve_edited(self, key: str, params: ApproveParams) -> Written: ...


class WaitingWrite(msgspec.Struct, frozen=True):
    store: str
    file: str
    old: bytes | None  # what the agent saw
    new: bytes | None  # what it wanted instead
    time_ns: int

    @property
    def key(self) -> str:
        """Alike for a retry of the same write, so that it waits only once."""
        essence = msgspec.msgpack.encode((self.store, self.file, self.old, self.new))
        return hashlib.sha256(essence).hexdigest()[:32]


def writes_folder(paths: Paths) -> Path:
    return paths.state / "held-writes"


def waiting_writes(paths: Paths) -> list[WaitingWrite]:
    """Agents' writes that wait for review, the oldest first."""
    files = writes_folder(paths).glob("*.json")
    writes = [state.load(file, WRITES_VERSION, WaitingWrite) for file in files]
    return sorted(filter(None, writes), key=lambda write: write.time_ns)


def decide_each(keys: Sequence[str], decide: Callable[[str], object]) -> dict[str, str]:
    """One that is stuck must not hold up the rest."""
    failures = {}
    for key in keys:
        try:
            decide(key)
        except (MemdError, OSError) as error:
            failures[key] = str(error)
    return failures
