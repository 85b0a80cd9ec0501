"""A change to a store that waits for a person's verdict, whatever made it."""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from memd.api.policy import ReviewKind
from memd.errors import MemdError


class ReviewItem(NamedTuple):
    key: str  # unique in its source, and different once the content is
    kind: ReviewKind
    store: str
    file: str
    author: str | None
    old: bytes | None
    new: bytes | None

    @property
    def id(self) -> str:
        return hashlib.sha256(f"{self.kind}\0{self.store}\0{self.key}".encode()).hexdigest()[:10]


class ReviewSource(Protocol):
    def waiting(self) -> Sequence[ReviewItem]: ...

    def decide(self, keys: Sequence[str], approved: bool) -> dict[str, str]:
        """Gives the cause for each that failed, and so still waits."""


def decide_each(keys: Sequence[str], decide: Callable[[str], None]) -> dict[str, str]:
    """One that is stuck must not hold up the rest."""
    failures = {}
    for key in keys:
        try:
            decide(key)
        except (MemdError, OSError) as error:
            failures[key] = str(error)
    return failures
