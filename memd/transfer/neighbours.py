"""What exports and imports need of the other topics, whose data they carry."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from memd.api.conversations import TurnKind
from memd.records.foreign import Pattern
from memd.records.score import Score


class Said(NamedTuple):
    time: float
    kind: TurnKind
    text: str


class Scores(Protocol):
    def oldest_first(self) -> list[Score]: ...

    def add(self, scores: Iterable[Score], dry_run: bool) -> int: ...


class Conversations(Protocol):
    def captures(self, cwd: str | None) -> bool: ...

    def adopt(self, id: str, agent: str, cwd: str | None, said: Iterable[Said]) -> bool: ...


class Fixes(Protocol):
    def identify(self, pattern: Pattern) -> tuple[str, str]: ...

    def adopt(self, pattern: Pattern, tool: str) -> bool: ...
