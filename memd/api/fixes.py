"""Fixes"""

from typing import Literal, NotRequired, TypedDict

from memd.api.base import AbsolutePath, EditParams, Method, Names, Params, PlaceParams
from memd.api.records import TargetParams, Written

PatternKind = Literal["error", "code", "refactoring"]


class LearnParams(PlaceParams, EditParams):
    error: str
    solution: str
    kind: PatternKind = "error"
    store: str | None = None


LEARN = Method("learn", LearnParams, Written, "Records the fix for an error, as a pattern.")


class FixParams(PlaceParams):
    error: str


class Offer(TypedDict):
    key: str
    solution: str
    confidence: float
    author: str | None


class Match(Offer):
    id: str
    occurrences: int
    confident: bool
    kind: PatternKind
    error: str
    reviewed: bool
    alternatives: list[Offer]


class Matches(TypedDict):
    error: str
    matches: list[Match]
    notes: NotRequired[list[str]]


FIX = Method("fix", FixParams, Matches, "Looks up the fixes for an error, or for a whole log.")


class FixReportParams(TargetParams):
    worked: bool
    solution: str | None = None


class Reported(Written):
    confidence: float


REPORT = Method(
    "fix.report",
    FixReportParams,
    Reported,
    "Counts that a solution worked or failed. `solution` is a `key`; by default, that of the one "
    "which `fix` offers.",
)


class LearnFromParams(Params):
    path: AbsolutePath
    topics: Names | None = None


class Mined(TypedDict):
    transcripts: int
    learned: list[str]
    known: int
    suggestions: int  # all that now wait in `memd review`
    skipped_lines: int
    problems: list[str]


LEARN_FROM = Method(
    "learn.from",
    LearnFromParams,
    Mined,
    "Mines a transcript, or a folder of them, for fixes and rules.",
)


class LearnRanParams(Params):
    command: str
    status: int
    started: float  # Unix time
    cwd: AbsolutePath
    output: str = ""
    store_dir: str | None = None


class AfterRun(TypedDict):
    matches: list[Match]
    learned: list[str]
    unreviewed: list[str]


LEARN_RAN = Method(
    "learn.ran",
    LearnRanParams,
    AfterRun,
    "Says that a command has ended in a shell. It gives the sure fixes for a failure, or the "
    "patterns that a pass taught; of those, the `unreviewed` ones wait in `memd review`.",
)
