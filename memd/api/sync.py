"""Sync"""

from typing import Literal, NotRequired, TypedDict

from memd.api.base import (
    Count,
    EditParams,
    IdParams,
    Method,
    NoParams,
    PlaceParams,
    ScopeParams,
    StoreParams,
)
from memd.api.records import Conflict, TargetParams, Written

Action = Literal["added", "changed", "renamed", "deleted"]
Decision = Literal["accept", "restore"]


class HeldFile(TypedDict):
    file: str
    reason: str
    undecided: bool  # it is part of a hold, which one of the warnings sums up
    id: NotRequired[str]  # if it is a record
    allowable: NotRequired[bool]  # the `allow` of `sync` sends it all the same


class Hold(TypedDict):
    reason: str
    files: int
    accept: str  # what each decision does
    restore: str


class SyncState(TypedDict):
    state: Literal["local", "synced", "pending", "held", "error"]
    error: str | None
    unpushed: int
    last_success: str | None
    held: list[HeldFile]
    warnings: NotRequired[list[str]]
    holds: NotRequired[list[Hold]]


class SyncParams(StoreParams):
    deletions: Decision | None = None
    allow: list[str] | None = None


class StoreSync(TypedDict):
    name: str
    sync: SyncState


class Unsent(StoreSync):
    path: str
    files: list[str]  # up to 100 of those that should have gone out; `sync` has the cause


class SyncResult(TypedDict):
    stores: list[StoreSync]


SYNC = Method(
    "sync",
    SyncParams,
    SyncResult,
    "Returns after a whole round that began after the call. A failure is a state, not an error. "
    "`allow` lists ids, or files as `held` names them.",
    positional=("store",),
)


class RemoteCheck(TypedDict):
    store: str
    remote: str
    ok: bool
    error: str | None


class RemoteChecks(TypedDict):
    remotes: list[RemoteCheck]


CHECK = Method(
    "sync.check",
    NoParams,
    RemoteChecks,
    "Tries each remote with the daemon's own environment and credentials. It changes nothing.",
)


class ShareParams(PlaceParams):
    store: str | None = None
    remote: str | None = None
    branch: str | None = None


class OtherStore(TypedDict):
    """One that `.memd.toml` names. Without a remote, it is a folder that is indexed in place."""

    store: str
    path: str
    remote: str | None
    branch: str | None
    joined: bool  # before this call
    records: int
    sync: NotRequired[SyncState]


class SharePlan(TypedDict):
    store: str
    path: str
    remote: str
    branch: str
    chosen_by: str
    readers: str
    records: int
    kept: int
    share_personal: bool
    others: list[OtherStore]
    notes: list[str]
    fingerprint: str


class ConfirmedShareParams(ShareParams):
    fingerprint: str | None = None  # of the plan that was shown; it refuses any other


class Shared(SharePlan):
    sync: SyncState


SHARE_PLAN = Method(
    "share.plan",
    ShareParams,
    SharePlan,
    "Says what `share` would do. It changes nothing, and does not call the remote. `remote` "
    "is empty if only the `others` can be joined.",
)
SHARE = Method(
    "share",
    ConfirmedShareParams,
    Shared,
    "Sets sync up without asking, and returns after the first round. With a long history it "
    "returns once the team's records are here, in the state `pending`.",
)


class UnshareParams(PlaceParams):
    store: str | None = None


class Unshared(TypedDict):
    store: str
    path: str
    remote: str
    branch: str
    unpushed: int
    still_shared: list[str]  # the other synced stores that `cwd` sees
    takes_over: str | None  # the one of them that now gets new records from there


UNSHARE = Method(
    "unshare",
    UnshareParams,
    Unshared,
    "Stops syncing a store, by default that of `cwd`. The files stay on both sides.",
)


class Conflicts(TypedDict):
    conflicts: list[Conflict]


class Diff(TypedDict):
    diff: str


CONFLICTS = Method(
    "conflicts",
    StoreParams,
    Conflicts,
    "Lists the records that have a conflict copy.",
    positional=("store",),
)
CONFLICTS_DIFF = Method(
    "conflicts.diff",
    IdParams,
    Diff,
    "Compares a record with its copy. The id is the copy's, or that of a record with just one.",
)


class ResolveParams(TargetParams):
    keep: Literal["current", "copy"]
    if_revisions: list[str] | None = None  # of the record and the copy; "" for one that is missing


class Resolved(Conflict):
    review: NotRequired[str]


RESOLVE = Method(
    "resolve",
    ResolveParams,
    Resolved,
    "Leaves one version under the record's name. The other goes to the trash.",
)


class HistoryParams(IdParams):
    limit: Count = 50
    diff: bool = False


class RecordVersion(TypedDict):
    rev: str
    author: str
    time: str
    action: Action
    file: str
    subject: str
    diff: NotRequired[str]


class History(TypedDict):
    id: str
    versions: list[RecordVersion]


HISTORY = Method(
    "history", HistoryParams, History, "Lists a synced record's versions, newest first."
)


class HistoryRestoreParams(TargetParams):
    at: str


HISTORY_RESTORE = Method(
    "history.restore",
    HistoryRestoreParams,
    Written,
    "Makes a record what it was at a revision. That is a new edit, which syncs as any does.",
)


class UndoParams(ScopeParams, EditParams):
    rev: str


class NotRestored(TypedDict):
    id: str
    error: str


class Undone(TypedDict):
    restored: list[Written]
    removed: list[Written]
    failed: list[NotRestored]


HISTORY_UNDO = Method(
    "history.undo",
    UndoParams,
    Undone,
    "Takes back all that one revision changed, as new edits. Later edits stay; a record in which "
    "they clash with that is left as it is, and listed in `failed`.",
)
