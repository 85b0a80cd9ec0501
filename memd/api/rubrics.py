"""Rubrics"""

from typing import Annotated, Literal, NotRequired, TypedDict

from memd.api.base import Bounds, IdParams, Method, PlaceParams, ScopeParams
from memd.api.records import NameParams

ItemResult = Literal["pass", "fail", "skip"]


class RubricItem(TypedDict):
    text: str
    command: str | None
    weight: int
    approved: bool


class Rubric(TypedDict):
    id: str
    name: str
    description: str
    items: list[RubricItem]


class RubricListing(TypedDict):
    rubrics: list[Rubric]


LIST = Method("rubric.list", ScopeParams, RubricListing, "Lists rubrics, read from disk.")
GET = Method(
    "rubric.get",
    NameParams,
    Rubric,
    "Finds a rubric by id or name. A project's rubric hides a global one of the same name.",
)


class RubricApproveParams(IdParams):
    commands: list[str]


APPROVE = Method(
    "rubric.approve",
    RubricApproveParams,
    type(None),
    "Lets a rubric run exactly these commands on this machine. The daemon never runs one.",
)


class Answer(TypedDict):
    text: str
    result: ItemResult
    weight: NotRequired[Annotated[int, Bounds(ge=1)]]


class QualityAddParams(PlaceParams):
    rubric: str
    items: list[Answer]
    commit: str | None = None
    dirty: bool = False
    note: str = ""


class ScoreEntry(TypedDict):
    time: str
    project: str | None
    rubric: str
    score: float
    issues: int
    commit: str | None
    dirty: bool
    note: str
    items: list[Answer]


QUALITY_ADD = Method(
    "quality.add", QualityAddParams, ScoreEntry, "Scores a rubric's answers, and keeps the score."
)


class QualityListParams(PlaceParams):
    rubric: str | None = None
    all: bool = False
    limit: Annotated[int, Bounds(ge=1)] = 30


class ScoreListing(TypedDict):
    scores: list[ScoreEntry]


QUALITY_LIST = Method(
    "quality.list",
    QualityListParams,
    ScoreListing,
    "Lists the latest scores, oldest first. The limit is for each rubric and project.",
)
