"""Records"""

from typing import Literal, NotRequired, TypedDict

from memd.api.base import (
    Count,
    EditParams,
    IdParams,
    Method,
    Names,
    Params,
    PlaceParams,
    ScopeParams,
)
from memd.api.checkout import Finding

Scalar = str | int | float | bool | None
Writer = Literal["person", "agent"]
VerdictKind = Literal["helpful", "wrong"]


class GivenVerdict(TypedDict):
    verdict: VerdictKind
    why: str
    author: str
    by: Writer
    time: str


class Entry(TypedDict):
    id: str
    store: str
    file: str
    path: str
    name: str
    description: str
    tags: list[str]
    priority: int
    expires_at: str | None
    modified: str
    author: str | None
    problems: list[str]
    written_by: Writer | None
    verdicts: list[GivenVerdict]  # those that stand on this version, the oldest first


class NearRecord(TypedDict):
    id: str
    description: str
    text: str
    doubts: list[str]  # it is marked wrong or disputed


class Written(Entry):
    similar: NotRequired[list[str]]
    near: NotRequired[list[NearRecord]]
    review: NotRequired[str]  # the change is not made yet, and waits under this id
    held: NotRequired[str]  # why sync will not send it
    notes: NotRequired[list[str]]  # what else the writer should know


class FilterParams(ScopeParams):
    tags: Names | None = None
    where: dict[str, Scalar | list[Scalar]] | None = None
    author: str | None = None  # of the last edit, spelled as in an entry


class ListParams(FilterParams):
    limit: Count = 200
    offset: Count = 0
    facets: bool = False


class Counted(TypedDict):
    name: str
    records: int


class Listing(TypedDict):
    entries: list[Entry]
    total: int
    tags: NotRequired[list[Counted]]
    authors: NotRequired[list[Counted]]


LIST = Method(
    "list",
    ListParams,
    Listing,
    "Lists records, newest first, expired ones too. `facets` adds the 200 commonest `tags` and "
    "`authors` of the stores.",
)


class Link(TypedDict):
    target: str
    id: str | None


class Use(TypedDict):
    count: int
    last: str | None


class GetParams(IdParams):
    text: bool = False


class Record(Entry):
    body: str
    revision: str
    age: str
    staleness: str | None
    links: list[Link]
    backlinks: list[str]
    withheld: bool
    doubts: list[str]  # it is marked wrong, superseded or disputed
    paths: list[str]
    given: Use  # to agents on this machine
    text: NotRequired[str]


GET = Method(
    "get",
    GetParams,
    Record,
    "Reads a record from disk. `withheld` is true for a version that the team has purged. `text` "
    "adds the whole file, header and all.",
)


class NameParams(ScopeParams):
    name: str


class Location(TypedDict):
    id: str
    store: str
    file: str


LOOKUP = Method("lookup", NameParams, Location, "Finds the one record with this id, path or name.")


class WriteParams(PlaceParams, EditParams):
    name: str | None = None
    description: str | None = None
    body: str
    store: str | None = None
    tags: Names | None = None
    priority: int | str | None = None
    expires: str | None = None
    private: bool | None = None
    personal: bool | None = None
    overwrite: bool = False
    if_revision: str | None = None
    paths: Names | None = None  # globs from the project's root; the record applies only there
    supersedes: Names | None = None  # ids, in any store


WRITE = Method(
    "write",
    WriteParams,
    Written,
    "Saves a record, which is then on disk and keyword-searchable. `similar` lists "
    "near-duplicates in its store, and `near` the records here that are on the same subject. "
    "With `overwrite` or `if_revision`, fields that are not given stay, the `description` too.",
    positional=("name", "description", "body"),
)


class TargetParams(IdParams, EditParams):
    pass


class AppendParams(PlaceParams, TargetParams):
    text: str


class TextParams(TargetParams):
    text: str
    if_revision: str


EDIT = Method(
    "edit",
    TextParams,
    Written,
    "Replaces the whole `text` of a record that is still at `if_revision`, or is missing if that "
    "is empty. The file keeps its encoding and line endings. A description that only repeated "
    "the old first line follows the text.",
)
APPEND = Method("append", AppendParams, Written, "Adds text to the end of a record, on a new line.")
DELETE = Method("delete", TargetParams, Written, "Moves a record to the trash.")
RESTORE = Method(
    "restore",
    TargetParams,
    Written,
    "Brings back the newest version in the trash. A record that is there goes to the trash.",
)


class FeedbackParams(TargetParams):
    verdict: Literal[VerdictKind, "clear"]
    why: str | None = None


FEEDBACK = Method(
    "feedback",
    FeedbackParams,
    Written,
    "Marks a record or a fix as helpful or wrong, for the whole team. `clear` takes back all marks "
    "as wrong.",
    positional=("id", "verdict", "why"),
)


class Trashed(Location):
    reason: str
    time: str


class TrashListing(TypedDict):
    entries: list[Trashed]


TRASH = Method(
    "trash",
    ScopeParams,
    TrashListing,
    "Lists the records that are gone and can be restored, newest first.",
)


class Expired(TypedDict):
    id: str
    expires_at: str


class DeadLink(TypedDict):
    id: str
    target: str


class Conflict(TypedDict):
    id: str
    copy: str


class MarkedWrong(GivenVerdict):
    id: str


class Findings(TypedDict):
    duplicates: list[list[str]]  # pairs of ids
    expired: list[Expired]
    dead_links: list[DeadLink]
    conflicts: list[Conflict]
    outdated: list[Finding]  # as `check` finds them
    wrong: list[MarkedWrong]
    twins: list[list[str]]  # ids, or folders, that differ only in case or Unicode form


TIDY = Method(
    "tidy", ScopeParams, Findings, "Reports what a person may want to clean up. It changes nothing."
)


class Outgrown(Entry):
    revision: str
    checkout: str
    cause: str


class Doubts(TypedDict):
    wrong: list[Entry]
    outgrown: list[Outgrown]


DOUBTS = Method(
    "doubts",
    ScopeParams,
    Doubts,
    "Lists the records that are marked wrong, and those that the code had outgrown at the last "
    "look at each checkout, unless a person has since found them helpful. It runs no git.",
)


class SubscribeParams(Params):
    stores: Names | None = None


class RecordsChanged(TypedDict):
    store: str
    changed: list[str]
    removed: list[str]


SUBSCRIBE = Method(
    "subscribe",
    SubscribeParams,
    RecordsChanged,
    "Answers `{}`, and from then on sends a `changed` notification with the ids of each change. "
    "The Python client yields those.",
    positional=("stores",),
)
