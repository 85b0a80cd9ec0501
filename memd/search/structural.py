"""The `structural` mode: bee's ranking, which looks at headers alone."""

import heapq
import re
from collections.abc import Collection, Sequence

from memd.records.record import Header
from memd.search.engine import Accept, Candidate, load_passages
from memd.search.ranking import Ranked
from memd.search.record_index import RecordIndex

MAX_HITS = 5
_RUN = re.compile(r"[A-Za-z0-9_-]+")


def tokens(text: str) -> set[str]:
    runs = [run.lower() for run in _RUN.findall(text)]
    parts = (part for run in runs for part in run.replace("_", "-").split("-"))
    return {token for token in (*runs, *parts) if len(token) >= 3}


def score(header: Header, asked: set[str], hint_tags: Collection[str]) -> int:
    total = header.priority + (2 if "guidance" in header.tags else int("personal" in header.tags))
    total += sum(2 * (tag in hint_tags) + bool(_shared(asked, tag)) for tag in header.tags)
    return total + 2 * _shared(asked, header.name) + _shared(asked, header.description)


def rank(
    indexes: Sequence[RecordIndex],
    query: str,
    hint_tags: Collection[str],
    limit: int,
    accept: Accept[Header],
) -> list[Ranked]:
    asked = tokens(query)
    scored = (
        (score(record.meta, asked, hint_tags), index.edited(record), index, record)
        for index in indexes
        for record in index.documents()
        if accept(index, record)
    )
    best = heapq.nlargest(min(limit, MAX_HITS), scored, key=lambda row: row[:2])
    ranked = [Candidate(index, record, score=points) for points, _, index, record in best]
    load_passages(ranked)
    return ranked


def _shared(asked: set[str], text: str) -> int:
    lowered = text.lower()
    # Most texts share nothing, and this test is far cheaper than cutting them up.
    return len(asked & tokens(text)) if any(token in lowered for token in asked) else 0
