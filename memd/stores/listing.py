"""A page of the records of some stores, newest first."""

import heapq
from collections import Counter
from collections.abc import Sequence

from memd.api.records import Counted, Listing, ListParams
from memd.records.record import parse_tags
from memd.search.engine import reading
from memd.search.filters import Filter
from memd.search.newest import ALL, Group, Row
from memd.search.record_index import RecordIndex

_MAX_FACETS = 200


def listing(indexes: Sequence[RecordIndex], params: ListParams) -> Listing:
    accept = Filter(parse_tags(params.tags or ""), params.where or {}, author=params.author)
    end, total = params.offset + params.limit, 0
    found: list[tuple[Row, RecordIndex]] = []
    for index in indexes:
        rows, count = _newest(index, accept, end)
        found += [(row, index) for row in rows]
        total += count
    page = heapq.nsmallest(end, found, key=lambda each: each[0][:2])[params.offset :]
    entries = [
        index.entry(record) for row, index in page if (record := index.by_file.get(row.file))
    ]
    result: Listing = {"entries": entries, "total": total}
    if params.facets:
        result["tags"], result["authors"] = _facets(indexes, "tag"), _facets(indexes, "author")
    return result


def _newest(index: RecordIndex, accept: Filter, most: int) -> tuple[list[Row], int]:
    """The first rows that pass, and how many pass in all."""
    wanted: list[Group] = [("tag", tag) for tag in accept.tags]
    if accept.author is not None:
        wanted.append(("author", accept.author))
    with index.lock:
        groups = index.newest.groups()
        rows = min((groups.get(group, []) for group in wanted or [ALL]), key=len)
        if len(wanted) <= 1 and not accept.where and not index.withheld:
            return rows[:most], len(rows)
        rows = rows.copy()  # queries need not wait for the look at each
    records = ((row, index.by_file.get(row.file)) for row in rows)
    rows = [row for row, record in records if record and accept(index, record)]
    return rows[:most], len(rows)


def _facets(indexes: Sequence[RecordIndex], kind: str) -> list[Counted]:
    counts: Counter[str] = Counter()
    with reading(indexes):
        for index in indexes:
            for (its_kind, name), rows in index.newest.groups().items():
                if its_kind == kind:
                    counts[name] += len(rows)
    return [{"name": name, "records": count} for name, count in counts.most_common(_MAX_FACETS)]
