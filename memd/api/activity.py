"""Activity"""

from typing import Annotated, NotRequired, TypedDict

from memd.api.base import Bounds, Count, Method, ScopeParams
from memd.api.records import TargetParams, Writer
from memd.api.sync import Action, Undone

MOST_IN_A_DAY = 999


class ActivityParams(ScopeParams):
    since: str | None = None  # a date, `today`, `yesterday`, or a span such as `7d`
    author: str | None = None  # a whole name, or else a part of names
    limit: Count = 50
    id: str | None = None  # only this record, back through its renames
    rev: str | None = None  # with `id`: only this change, and with its `diff`
    days: Annotated[int, Bounds(ge=0, le=366)] = 0


class RecordChange(TypedDict):
    id: str
    action: Action
    author: str | None
    time: str
    store: str
    rev: str
    shared: bool  # it is in the team's history
    undoable: bool  # memd has both versions
    was: NotRequired[str]  # the id before a rename
    description: NotRequired[str]  # of the record as it is now
    written_by: NotRequired[Writer]  # if the record is still as this change left it
    diff: NotRequired[str]


class Day(TypedDict):
    day: str
    changes: int


class Activity(TypedDict):
    changes: list[RecordChange]
    more: bool
    authors: list[str]
    days: list[Day]
    notes: list[str]


ACTIVITY = Method(
    "activity",
    ActivityParams,
    Activity,
    "Lists who changed which record, newest first, in local stores too. `authors` are all who "
    "have changed these stores. `days` counts the changes of so many last days, by the local "
    "clock and up to 999 each.",
)


class ChangeParams(TargetParams):
    rev: str


UNDO = Method(
    "activity.undo",
    ChangeParams,
    Undone,
    "Takes back one change to one record, as `history.undo` does for a whole revision.",
)
