"""The header key that says on which branch a record was written, and how to recognise its work.

    unmerged_work: {"2026-03-09-5d1c": "use-postgres at:3f2a1b9c0d +1a2b3c4d5e +6f7a8b9c0d"}

It is a map, with the day and a digest of the value for its key, since every release merges maps
entry by entry. So two people who overwrite a record at once do not clash here.
"""

import hashlib
import re
import time
from typing import NamedTuple

from memd.records.record import BRANCH_KEY
from memd.search.graph import IndexedRecord
from memd.search.record_index import RecordIndex

DETACHED = "HEAD"  # no branch can have this name
_LIFETIME_SECONDS = 21 * 86400
COMMIT_DIGITS = 10
_MAX_MARKS = 3
_MARK = re.compile(
    r"(?P<branch>[^\s~^:?*\[\\\x00-\x1f\x7f]{1,200}) (?P<kind>at|after):(?P<commit>[0-9a-f]{10})"
    r"(?P<samples>(?: [+-][0-9a-f]{10}){0,8})"
)


class Sample(NamedTuple):
    """A line that the work adds to a file, or takes from it. Both are digests."""

    is_added: bool
    file: str
    line: str


class Mark(NamedTuple):
    branch: str
    commit: str
    is_committed: bool  # otherwise `commit` is only where the branch starts
    samples: tuple[Sample, ...] = ()

    def __str__(self) -> str:
        words = [self.branch, f"{'at' if self.is_committed else 'after'}:{self.commit}"]
        words += [f"{'+' if s.is_added else '-'}{s.file}{s.line}" for s in self.samples]
        return " ".join(words)

    def as_value(self) -> dict[str, str]:
        return {f"{_day(time.time())}-{_digest(str(self).encode(), 4)}": str(self)}


def live_marks(index: RecordIndex, record: IndexedRecord, now: float) -> list[Mark]:
    """The newest. A later edit revives no old one, and whatever has another form is no mark."""
    value = record.meta.extra.get(BRANCH_KEY) if record.meta.extra else None
    if not isinstance(value, dict) or now - index.edited(record) > _LIFETIME_SECONDS:
        return []
    marks, oldest = [], _day(now - _LIFETIME_SECONDS)
    for key, text in list(value.items())[-_MAX_MARKS:]:
        if key >= oldest and isinstance(text, str) and (found := _MARK.fullmatch(text)):
            samples = tuple(Sample(w[0] == "+", w[1:5], w[5:]) for w in found["samples"].split())
            marks.append(Mark(found["branch"], found["commit"], found["kind"] == "at", samples))
    return marks


def file_digest(path: str) -> str:
    return _digest(path.encode(), 4)


def line_digest(line: bytes) -> str:
    """A formatter may change the spaces before the work is merged."""
    return _digest(b"".join(line.split()), 6)


def _day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(moment))


def _digest(data: bytes, digits: int) -> str:
    return hashlib.sha256(data).hexdigest()[:digits]
