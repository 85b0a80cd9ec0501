"""A fix from another tool, as an import hands it to memd's own patterns."""

from typing import NamedTuple

from memd.api.fixes import PatternKind


class Pattern(NamedTuple):
    source: str  # where it was read
    kind: PatternKind
    problem: str
    solution: str
    occurrences: int
    confidence: float | None
    last_used: float | None
