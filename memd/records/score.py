"""A score against a rubric, as the history and an export both store it."""

from typing import Annotated

import msgspec
from msgspec import Meta

from memd.api.rubrics import ItemResult

_YEAR_9999 = 253_370_764_800


class Outcome(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    result: ItemResult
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
