"""What an agent is told with a record, from what is known of its checkout. No git runs here."""

import time
from collections.abc import Collection, Mapping

import msgspec

from memd.checkout.arrivals import Arrival
from memd.checkout.checkout import Report
from memd.checkout.inspector import Loss
from memd.checkout.marks import DETACHED, Mark, live_marks
from memd.repositories import WorkTree
from memd.search.graph import IndexedRecord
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


def caveats_of(
    conclusions: Conclusions,
    tree: WorkTree,
    own: Collection[RecordIndex],
    index: RecordIndex,
    record: IndexedRecord,
) -> list[str]:
    caveats = []
    revision, sentence = conclusions.outdated.get(index.id_of(record.file), ("", ""))
    if revision == record.revision:
        caveats.append(sentence)
    for mark in live_marks(index, record, time.time()) if index in own else ():
        branch = tree.branch()
        # What was found on another branch says nothing of this one.
        arrival = conclusions.arrivals.get(str(mark)) if branch == conclusions.branch else None
        if mark.branch != branch and arrival != "here":
            caveats.append(_unmerged(mark, is_sure=arrival == "lacking"))
    return list(dict.fromkeys(caveats))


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
