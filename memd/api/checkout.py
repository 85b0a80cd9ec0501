"""Checking records against the code"""

from typing import Literal, NotRequired, TypedDict

from memd.api.base import Method, ScopeParams


class CheckParams(ScopeParams):
    since: str | None = None  # a revision; only what has changed after it counts


class Finding(TypedDict):
    id: str
    anchor: str
    state: Literal["moved", "gone"]
    to: NotRequired[str]


class Checked(TypedDict):
    findings: list[Finding]
    notes: NotRequired[list[str]]  # why something may have been missed, such as a shallow clone


CHECK = Method(
    "check",
    CheckParams,
    Checked,
    "Finds the records that name a path or symbol which the repository at `cwd` once had, and "
    "its checkout no longer has.",
)
