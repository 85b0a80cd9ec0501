"""Scores against rubrics, and their history."""

import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from memd.errors import InvalidInput
from memd.records import state

_VERSION = 1
_YEAR_9999 = 253_370_764_800


class Outcome(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    result: Literal["pass", "fail", "skip"]
    weight: Annotated[int, Meta(ge=1)] = 1


class Score(msgspec.Struct, frozen=True):
    time: Annotated[float, Meta(ge=0, le=_YEAR_9999)]
    project: str | None  # a slug; a score without one shows in every project
    rubric: str
    score: Annotated[float, Meta(ge=0, le=100)]
    issues: int = 0
    commit: str | None = None
    dirty: bool = False  # the work tree differed from the commit
    note: str = ""
    items: tuple[Outcome, ...] = ()


def percentage(outcomes: Sequence[Outcome]) -> float:
    """The share that passed, by weight. Skipped items count for neither side."""
    total = sum(outcome.weight for outcome in outcomes if outcome.result != "skip")
    if not total:
        raise InvalidInput("Every item was skipped, so there is no score. Answer at least one.")
    return round(100 * sum(o.weight for o in outcomes if o.result == "pass") / total, 1)


class History:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()

    def oldest_first(self) -> list[Score]:
        return state.load(self._path, _VERSION, list[Score]) or []

    def add(self, scores: Iterable[Score], dry_run: bool = False) -> int:
        """Returns how many of them were new."""
        with self._lock:
            known = self.oldest_first()
            united = sorted(dict.fromkeys([*known, *scores]), key=lambda score: score.time)
            if len(united) > len(known) and not dry_run:
                state.save(self._path, _VERSION, united)
            return len(united) - len(known)
