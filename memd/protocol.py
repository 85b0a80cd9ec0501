"""The socket's constants, and the shapes of its results."""

from typing import Any, Literal, NotRequired, TypedDict

VERSION = "0.1.0"
PROTOCOL = 1
MAX_REQUEST_BYTES = 8 * 2**20

Json = dict[str, Any]
Mode = Literal["hybrid", "keyword", "semantic", "structural"]
PatternKind = Literal["error", "code", "refactoring"]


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


class Written(Entry):
    similar: NotRequired[list[str]]
    review: NotRequired[str]
    held: NotRequired[str]  # why sync will not send it


class Link(TypedDict):
    target: str
    id: str | None


class Record(Entry):
    body: str
    revision: str
    age: str
    staleness: str | None
    links: list[Link]
    backlinks: list[str]
    withheld: bool  # the team has purged this version, so it is not for agents


class Hit(Entry):
    score: float
    snippet: str
    line: int
    staleness: str | None


class Listing(TypedDict):
    entries: list[Entry]
    total: int


class SearchResult(TypedDict):
    mode: Mode
    hits: list[Hit]
    hint_tags: NotRequired[list[str]]
    notes: NotRequired[list[str]]


class Context(TypedDict):
    text: str
    ids: list[str]
    omitted: int


class Change(TypedDict):
    store: str
    changed: list[str]
    removed: list[str]


class HeldFile(TypedDict):
    file: str
    reason: str
    undecided: bool  # it is part of a hold, which one of the warnings sums up


class SyncState(TypedDict):
    state: Literal["local", "synced", "pending", "held", "error"]
    error: str | None
    unpushed: int
    last_success: str | None
    held: list[HeldFile]
    warnings: NotRequired[list[str]]


class StoreSync(TypedDict):
    name: str
    sync: SyncState


class SyncResult(TypedDict):
    stores: list[StoreSync]


class StoreStatus(StoreSync):
    path: str
    project: str | None
    records: int
    indexing: int
    problems: list[str]


class ModelStatus(TypedDict):
    state: Literal["off", "downloading", "loading", "ready", "failed"]
    name: str
    detail: str | None
    pending: int


class Status(TypedDict):
    version: str
    protocol: int
    pid: int
    stores: list[StoreStatus]
    model: ModelStatus
    code: list["CodeRoot"]
    problems: list[str]


class Conflict(TypedDict):
    id: str
    copy: str


class Conflicts(TypedDict):
    conflicts: list[Conflict]


class Match(TypedDict):
    id: str
    solution: str
    confidence: float
    occurrences: int
    confident: bool


class Matches(TypedDict):
    matches: list[Match]


class CodeHit(TypedDict):
    file: str
    start_line: int
    end_line: int
    symbol: str | None
    score: float
    text: str


class RelatedFile(TypedDict):
    file: str
    reason: str


class CodeResult(TypedDict):
    root: str
    hits: list[CodeHit]
    related: NotRequired[list[RelatedFile]]
    notes: NotRequired[list[str]]


class CodeRoot(TypedDict):
    root: str
    files: int
    indexing: bool
    problems: list[str]


def is_newer(version: str, than: str) -> bool:
    def numbers(text: str) -> list[int]:
        return [int(part) for part in text.split(".") if part.isdecimal() and len(part) < 10]

    return numbers(version) > numbers(than)
