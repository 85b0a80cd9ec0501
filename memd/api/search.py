"""Search"""

from typing import Literal, NotRequired, TypedDict

from memd.api.base import Count, Method, Names, ScopeParams
from memd.api.records import Entry, FilterParams

Mode = Literal["hybrid", "keyword", "semantic", "structural"]


class SearchParams(FilterParams):
    query: str
    limit: Count = 5
    mode: Mode = "hybrid"
    hint_tags: Names | None = None
    exclude: Names | None = None
    include_expired: bool = False
    now: str | None = None
    typing: bool = False  # the last word may be unfinished


class Hit(Entry):
    score: float
    snippet: str
    line: int
    staleness: str | None
    weak: bool
    doubts: list[str]  # as of `get`, and what the checkout at `cwd` says against it


class SearchResult(TypedDict):
    mode: Mode
    hits: list[Hit]
    hint_tags: NotRequired[list[str]]
    notes: NotRequired[list[str]]


SEARCH = Method(
    "search",
    SearchParams,
    SearchResult,
    "Finds records, the best first. A `weak` hit is only the nearest, and may be beside the point.",
)


class ContextParams(ScopeParams):
    query: str = ""
    budget: Count = 2000
    exclude: Names | None = None


class Context(TypedDict):
    text: str
    ids: list[str]
    omitted: int


CONTEXT = Method(
    "context",
    ContextParams,
    Context,
    "Gives the records that bear on a prompt, as text of at most `budget` characters. Without a "
    "query, it gives the standing guidance.",
    positional=("query",),
)
