"""Telling an agent that a record which it was given no longer holds."""

import os
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from memd.records.verdicts import Verdict
from memd.search.doubts import marked_wrong, superseded
from memd.search.excerpts import inert
from memd.search.graph import IndexedRecord
from memd.search.succession import Succession
from memd.search.verdicts import Verdicts, latest_objection
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store

_BUDGET = 1000  # characters; the rest is told at the next events
_MAX_AT_ONCE = 30
_LINE = "Note from memd: no longer rely on {}, which you were given: {}"


class Withdrawal(NamedTuple):
    ids: list[str]
    text: str


def withdrawal(
    revisions: Mapping[str, str], stores: OpenStores, succession_here: Callable[[], Succession]
) -> Withdrawal:
    """`revisions` are those that were given, by id. Records with one cause share a line."""
    by_cause: dict[str, list[str]] = {}
    told = Withdrawal([], "")
    for id, cause in islice(_withdrawn(revisions, stores, succession_here), _MAX_AT_ONCE):
        by_cause.setdefault(cause, []).append(id)
        lines = (_LINE.format(", ".join(ids), cause) for cause, ids in by_cause.items())
        text = inert("\n".join(" ".join(line.split()) for line in lines))
        if told.ids and len(text) > _BUDGET:
            break
        told = Withdrawal([*told.ids, id], text)
    return told


def _withdrawn(
    revisions: Mapping[str, str], stores: OpenStores, succession_here: Callable[[], Succession]
) -> Iterator[tuple[str, str]]:
    # Finding out where the agent works takes longer than all the rest, and is seldom needed.
    anywhere = Succession(store.index for store in stores.all())
    for id, revision in revisions.items():
        store = stores.by_name.get(id.partition(":")[0])
        if store is None:
            continue
        index, revision = store.index, revision.partition(" ")[0]
        record = index.record_of(id)
        if record is None and not _is_surely_gone(store, id):
            continue
        if record is None:  # it may have been renamed
            record = next((each for each in index.documents() if each.revision == revision), None)
        if record is None or record.file in index.withheld:
            yield id, "deleted."
        elif verdict := _objection(index.verdicts, record, revision):
            yield id, marked_wrong(verdict)
        elif anywhere.covers(index, record) and succession_here().covers(index, record):
            yield id, superseded(succession_here().successor(index, record))


def _objection(verdicts: Verdicts, record: IndexedRecord, given_revision: str) -> Verdict | None:
    """To the record as it is or, if it has been mended since, as it was given."""
    verdict = verdicts.objection(record)
    if verdict and not verdicts.is_partly_right(record):
        return verdict
    return latest_objection(verdicts.about(given_revision))


def _is_surely_gone(store: Store, id: str) -> bool:
    """The index lacks a file for a moment while it is rebuilt, or while an editor saves it."""
    path = f"{store.path}/{id.partition(':')[2]}"
    return store.is_current and not (os.path.isfile(f"{path}.md") or os.path.isfile(path))
