"""The policy and review"""

from typing import Literal, NotRequired, TypedDict

from memd.api.base import EditParams, Method, NoParams, Params, PlaceParams

PolicyLevel = Literal["disabled", "enabled", "strict"]
Verdict = Literal["allow", "ask", "block"]
ReviewKind = Literal["write", "incoming", "pattern", "suggestion"]


class PolicySettings(TypedDict):
    level: PolicyLevel
    auto_approve: list[str]
    always_block: list[str]


GET = Method("policy.get", NoParams, PolicySettings, "Gives the policy in force.")


class PolicySetParams(Params):
    level: PolicyLevel | None = None
    auto_approve: list[str] | None = None
    always_block: list[str] | None = None
    remove: list[str] | None = None


SET = Method(
    "policy.set",
    PolicySetParams,
    PolicySettings,
    "Sets the level, adds globs to the lists, or removes globs from both. It returns once the "
    "stores' indexes follow that.",
)


class PolicyCheckParams(PlaceParams):
    path: str


class PathVerdict(TypedDict):
    verdict: Verdict
    path: str


CHECK = Method(
    "policy.check",
    PolicyCheckParams,
    PathVerdict,
    "Says what the policy does with a path, or with a record's id.",
)


class WaitingChange(TypedDict):
    id: str
    kind: ReviewKind
    action: Literal["add", "change", "delete"]
    store: str
    file: str
    author: str | None


class Suggested(TypedDict):
    text: str  # the person's own words
    count: int  # how often they were said
    may_replace: list[str]  # ids; approving leaves those records as they are


class ShownChange(WaitingChange):
    diff: str
    suggestion: NotRequired[Suggested]


class ReviewListing(TypedDict):
    items: list[ShownChange]


REVIEW_LIST = Method("review.list", NoParams, ReviewListing, "Lists the changes that wait.")


class ReviewParams(Params):
    ids: list[str]


class ApproveParams(ReviewParams, EditParams):
    text: str | None = None
    supersedes: list[str] | None = None


class FailedChange(WaitingChange):
    error: str


class Reviewed(TypedDict):
    done: list[WaitingChange]
    failed: list[FailedChange]


APPROVE = Method(
    "review.approve",
    ApproveParams,
    Reviewed,
    "Lets changes happen. One that fails still waits. An unknown id fails the call before "
    "anything is decided. With one suggestion's id, `text` is saved in place of its words, as an "
    "agent's write unless `by_person`, and its record `supersedes` those ids.",
)
REJECT = Method(
    "review.reject", ReviewParams, Reviewed, "Turns changes down, and fails as approving does."
)
