"""Released names for the socket's constants and results. `memd.api` declares them all."""

from memd.api import MAX_REQUEST_BYTES, PROTOCOL, VERSION, Json, is_newer
from memd.api.code import CodeHit, CodeResult, RelatedFile
from memd.api.code import CodeRootStatus as CodeRoot
from memd.api.daemon import ModelStatus, Status
from memd.api.fixes import Match, Matches, PatternKind
from memd.api.records import Conflict, Entry, Link, Listing, Record, Written
from memd.api.records import RecordsChanged as Change
from memd.api.search import Context, Hit, Mode, SearchResult
from memd.api.stores import StoreStatus
from memd.api.sync import Conflicts, HeldFile, StoreSync, SyncResult, SyncState

__all__ = [
    "MAX_REQUEST_BYTES", "PROTOCOL", "VERSION", "Change", "CodeHit", "CodeResult", "CodeRoot",
    "Conflict", "Conflicts", "Context", "Entry", "HeldFile", "Hit", "Json", "Link", "Listing",
    "Match", "Matches", "Mode", "ModelStatus", "PatternKind", "Record", "RelatedFile",
    "SearchResult", "Status", "StoreStatus", "StoreSync", "SyncResult", "SyncState", "Written",
    "is_newer",
]  # fmt: skip
