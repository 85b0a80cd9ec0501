"""Which records a query may return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import cast

from memd.api.records import Scalar
from memd.records.record import Header, pattern_kind, strings_in
from memd.records.scopes import reaches_into
from memd.search.collection import Collection
from memd.search.graph import IndexedRecord
from memd.search.record_index import RecordIndex
from memd.search.succession import Succession

Where = Mapping[str, Scalar | list[Scalar]]


@dataclass(frozen=True)
class Filter:
    tags: tuple[str, ...] = ()  # all of them
    where: Where = field(default_factory=dict)  # all keys; of a list of values, any
    exclude: frozenset[str] = frozenset()
    current_at: float | None = None  # leaves out what is superseded, or has expired by then
    folder: str | None = None  # leaves out what applies only elsewhere in the project
    patterns: bool = True  # whether fix patterns pass
    as_fact: bool = False  # leaves out what is marked wrong, or lacks the word of a person
    succession: Succession | None = None  # without one, that within each record's own store
    author: str | None = None
    catalogs: bool = False  # whether the facts of a `MEMORY.md` pass, which is no record

    def __call__(self, collection: Collection[Header], record: IndexedRecord) -> bool:
        index, header = cast(RecordIndex, collection), record.meta
        now = self.current_at
        if record.file in index.withheld or (not self.catalogs and record.file in index.catalogs):
            return False
        if now is not None:
            succession = self.succession or Succession([index])
            if header.is_expired(now) or succession.covers(index, record):
                return False
        if self.as_fact and not _counts_as_fact(index, record):
            return False
        if self.exclude and index.id_of(record.file) in self.exclude:
            return False
        if header.paths and self.folder is not None and not reaches_into(header.paths, self.folder):
            return False
        if not self.patterns and pattern_kind(record.file, header):
            return False
        if self.author is not None and index.author(record) != self.author:
            return False
        if self.tags and not all(tag in header.filter_tags for tag in self.tags):
            return False
        return not self.where or all(_holds(header, *test) for test in self.where.items())


def _counts_as_fact(index: RecordIndex, record: IndexedRecord) -> bool:
    # Agents keep rules in a `MEMORY.md` too, and nobody can confirm those.
    may_be_rule = index.confirmed_only and (record.meta.is_rule or record.file in index.catalogs)
    if may_be_rule and not index.is_vouched_for(record):
        return False
    return not (index.verdicts and index.verdicts.objection(record))


def _holds(header: Header, key: str, wanted: Scalar | list[Scalar]) -> bool:
    """`None` asks for a key that is missing or empty."""
    values = {_plain(text) for text in strings_in(header.get(key))} or {""}
    return any(_plain(one) in values for one in (wanted if isinstance(wanted, list) else [wanted]))


def _plain(value: Scalar) -> str:
    text = "" if value is None else str(value).strip().casefold()
    text = text.removeprefix("[[").removesuffix("]]")
    return {"yes": "true", "no": "false"}.get(text, text)
