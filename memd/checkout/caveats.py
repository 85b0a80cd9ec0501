"""What an agent is told with a record, from what is known of its checkout. No git runs here."""

import time
from collections.abc import Collection, Mapping
from functools import cached_property

import msgspec

from memd.checkout.arrivals import Arrival
from memd.checkout.checkout import Report
from memd.checkout.inspector import Loss
from memd.checkout.marks import DETACHED, Mark, live_marks
from memd.repositories import WorkTree
from memd.search.graph import IndexedRecord
from memd.search.reader import Caveats
from memd.search.record_index import RecordIndex
from memd.search.snippets import clipped

_MAX_NAMED = 3
_MAX_NAME = 150


class Conclusions(msgspec.Struct, frozen=True):
    """The outcome of a look at a checkout."""

    outdated: dict[str, tuple[str, str]] = {}  # a record's revision and its sentence, by id
    branch: str | None = None
    arrivals: dict[str, Arrival] = {}  # by a mark's text


def conclusions_of(report: Report, branch: str | None) -> Conclusions:
    outdated = {s.id: (s.revision, _outdated(losses)) for s, losses in report.outdated}
    return Conclusions(
        outdated, branch, {str(m): arrival for m, arrival in report.arrivals.items()}
    )


class CheckoutCaveats(Caveats):
    def __init__(
        self, conclusions: Conclusions, tree: WorkTree, own: Collection[RecordIndex]
    ) -> None:
        self._last, self._tree, self._own = conclusions, tree, own

    def about(self, index: RecordIndex, record: IndexedRecord) -> list[str]:
        revision, sentence = self._conclusions.outdated.get(index.id_of(record.file), ("", ""))
        caveats = [sentence] if revision == record.revision else []
        for mark in self._unmerged_marks(index, record):
            caveats.append(_unmerged(mark, self._conclusions.arrivals.get(str(mark)) == "lacking"))
        return list(dict.fromkeys(caveats))

    def is_unmerged(self, index: RecordIndex, record: IndexedRecord) -> bool:
        return bool(self._unmerged_marks(index, record))

    def _unmerged_marks(self, index: RecordIndex, record: IndexedRecord) -> list[Mark]:
        marks = live_marks(index, record, time.time()) if index in self._own else []
        return [
            mark
            for mark in marks
            if mark.branch != self._branch and self._conclusions.arrivals.get(str(mark)) != "here"
        ]

    @cached_property
    def _branch(self) -> str | None:
        return self._tree.branch()

    @cached_property
    def _conclusions(self) -> Conclusions:
        """What was found on another branch says nothing of this one."""
        return self._last if self._last.branch == self._branch else Conclusions()


def _outdated(losses: Mapping[str, Loss]) -> str:
    parts = []
    for name, loss in list(losses.items())[:_MAX_NAMED]:
        fate = f"has moved to {_quoted(loss.to)}" if loss.to else "is gone"
        parts.append(f"{_quoted(name)} {fate}")
    if len(losses) > _MAX_NAMED:
        parts.append(f"and {len(losses) - _MAX_NAMED} more")
    return f"May be outdated: in this checkout, {', '.join(parts)}."


def _unmerged(mark: Mark, is_sure: bool) -> str:
    place = "a detached HEAD" if mark.branch == DETACHED else f"the branch {_quoted(mark.branch)}"
    if is_sure:
        return f"Written on {place}, whose work this checkout does not seem to have."
    return f"Written on {place}. It is not known whether this checkout has that work."


def _quoted(name: str) -> str:
    return f"`{clipped(' '.join(name.replace('`', ' ').split()), _MAX_NAME)}`"
