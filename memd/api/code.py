"""Code search"""

from typing import NotRequired, TypedDict

from memd.api.base import AbsolutePath, Count, Method, PlaceParams


class RootParams(PlaceParams):
    root: AbsolutePath | None = None  # without it, the project around `cwd`


class CodeIndexParams(RootParams):
    wait: bool = False


class CodeReloadParams(RootParams):
    force: bool = False


class CodeRootStatus(TypedDict):
    root: str
    files: int
    indexing: bool
    problems: list[str]


INDEX = Method(
    "code.index",
    CodeIndexParams,
    CodeRootStatus,
    "Starts indexing and watching `root`, or else the project around `cwd`. With `wait`, it "
    "returns once that is keyword-searchable.",
    positional=("root",),
)
RELOAD = Method(
    "code.reload",
    CodeReloadParams,
    CodeRootStatus,
    "Returns once the root's index is current. `force` builds it again.",
    positional=("root",),
)


class CodeSearchParams(RootParams):
    query: str
    limit: Count = 10
    expand: bool = False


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


SEARCH = Method(
    "code.search",
    CodeSearchParams,
    CodeResult,
    "Finds code. A `file` is relative to the root, and lines count from 1.",
    positional=("root", "query"),
)
