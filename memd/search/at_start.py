"""What a conversation starts with: short rules in full, then a line each for what else exists."""

import functools
import heapq
from collections.abc import Collection, Iterable

from memd.records.blobs import readable
from memd.records.scopes import covers_folder
from memd.search import shortlist
from memd.search.engine import reading, with_repair
from memd.search.excerpts import (
    Excerpt,
    Item,
    Rendered,
    in_turns,
    inert,
    one_of_each,
    rivals_of,
    whole,
)
from memd.search.graph import IndexedRecord
from memd.search.priority import foreground
from memd.search.reader import WHOLE, Reader
from memd.search.record_index import RecordIndex
from memd.search.sentences import opening
from memd.search.snippets import clipped

_LINES_SHARE = 0.25  # of the budget, which rules leave free if the lines need it
_SHORTEST_LINE, _LONGEST_LINE = 30, 160
_LIST = "<memory-index>\nOther records, to get by their ids:\n{}</memory-index>"
_NOTICE = "({} more records are not shown here; a search finds them.)"


@foreground()
def for_start(reader: Reader, budget: int, own: Collection[RecordIndex] = ()) -> Rendered:
    """The project's `own` records and the others take turns, so neither crowds the other out."""
    most, total = budget // _SHORTEST_LINE + 1, 0
    groups: dict[bool, list[Item]] = {True: [], False: []}
    for index in reader.indexes:
        records, others = _candidates(index, most, reader)
        total += len(records) + others
        best = heapq.nlargest(most, records, key=functools.partial(_importance, index))
        groups[index in own] += [Item(index, record) for record in best]
    for group in groups.values():
        group.sort(key=lambda item: _importance(item.source, item.record), reverse=True)
    items = in_turns(*groups.values())[:most]
    distinct = one_of_each(items, reader)
    total -= len(items) - len(distinct)
    items = distinct
    lines = with_repair(reader.indexes, lambda: _lines(items, reader))
    notice_size = len(_NOTICE.format(total)) + 1
    room = budget - notice_size if budget >= 4 * notice_size else budget

    excerpts = _in_full(items, lines, room, reader)
    room -= sum(len(excerpt.block) + 1 for excerpt in excerpts) + len(_LIST)
    given = {excerpt.item.id for excerpt in excerpts}
    listed = []
    for item in items:
        if item.id not in given:
            room -= len(lines[item.id])
            if room < 0:
                break
            listed.append(item)

    blocks = [excerpt.block for excerpt in excerpts]
    if listed:
        blocks.append(_LIST.format("".join(lines[item.id] for item in listed)))
    omitted = total - len(excerpts) - len(listed)
    if blocks and omitted and budget >= 4 * notice_size:
        blocks.append(_NOTICE.format(omitted))
    return Rendered("\n".join(blocks), excerpts, listed, omitted)


def _candidates(index: RecordIndex, most: int, reader: Reader) -> tuple[list[IndexedRecord], int]:
    """The records to choose from, and how many more there are, which are only counted."""
    if most <= shortlist.OTHERS and not index.confirmed_only:
        listed = [*filter(None, map(index.by_file.get, index.shortlist.files()))]
        others = max(0, index.record_count - len(index.pattern_ids) - len(listed))
        records = _standing(index, listed, reader)
        if len(records) >= most or not others:
            return records, others
    return _standing(index, index.documents(), reader), 0


def _standing(
    index: RecordIndex, candidates: Iterable[IndexedRecord], reader: Reader
) -> list[IndexedRecord]:
    """A record for some of the folder's files is left for the moment that one of them is read."""
    accept, folder = reader.filter(), reader.folder
    records = [
        record
        for record in candidates
        if folder is None or not record.meta.paths or covers_folder(record.meta.paths, folder)
        if accept(index, record)
    ]
    if index.confirmed_only:
        records = [*filter(index.is_vouched_for, records)]
    if reader.had:
        return [r for r in records if WHOLE not in reader.had.get(index.id_of(r.file), ())]
    return records


def _importance(index: RecordIndex, record: IndexedRecord) -> tuple[float, ...]:
    header, edited = record.meta, index.edited(record)
    is_scoped, is_guidance = bool(header.paths), "guidance" in header.tags
    trust = _trust(index, record) if header.always or is_scoped or is_guidance else 0
    return header.always, trust, is_scoped, is_guidance, header.priority, edited


def _trust(index: RecordIndex, record: IndexedRecord) -> int:
    """A record that names no writer may be either's, and goes between them."""
    if index.is_vouched_for(record):
        return 3
    return 1 if record.meta.written_by == "agent" else 2


def _is_short_rule(item: Item) -> bool:
    """One that always applies counts however long it is."""
    header = item.record.meta
    return header.always or (header.is_rule and item.record.passages == 1)


def _in_full(
    items: list[Item], lines: dict[str, str], budget: int, reader: Reader
) -> list[Excerpt]:
    """The short rules that fit. If all do, then also each record that takes no line's place."""
    rules = [item for item in items if _is_short_rule(item)]
    rules.sort(key=lambda item: (not item.record.meta.always, -_trust(item.source, item.record)))
    others = [item for item in items if not _is_short_rule(item)]
    chosen: list[Excerpt] = []
    room, for_lines = budget + 1, len(_LIST) + sum(map(len, lines.values()))
    for place, item in enumerate([*rules, *others]):
        if place == len(rules) and len(chosen) < len(rules):
            break
        kept = for_lines - len(lines[item.id]) if len(chosen) < len(items) - 1 else 0
        if place < len(rules):
            kept = 0 if item.record.meta.always else min(kept, round(budget * _LINES_SHARE))
        excerpt = whole(item, room - kept - 1, reader)
        if excerpt:
            chosen.append(excerpt)
            room -= len(excerpt.block) + 1
            for_lines -= len(lines[item.id])
    return chosen


def _lines(items: list[Item], reader: Reader) -> dict[str, str]:
    with reading(reader.indexes):
        gists = [_gist(item) for item in items]
    return {item.id: _line(item, gist, reader) for item, gist in zip(items, gists, strict=True)}


def _line(item: Item, gist: str, reader: Reader) -> str:
    caveats = [*reader.caveats.about(item.source, item.record)[:1]]
    if rivals_of(item, reader):
        caveats.append("Disputed.")
    warning = f" ({' '.join(caveats)})" if caveats else ""
    return inert(f"- {_one_line(item.id)}: {gist}{warning}\n")


def _gist(item: Item) -> str:
    """Its description, and its text too if that is as short. Else its first sentence."""
    header = item.record.meta
    label = readable(header.description or (header.name if header.titled else ""))
    text = readable("".join(passage.text for passage in item.source.passages(item.record, 0, 1)))
    if not label:
        first = opening(text, 0)
        label = first.text if first else ""
    elif text and not text.startswith(label) and len(label) + len(text) < _LONGEST_LINE - 1:
        label = f"{label.rstrip('.')}. {text}"
    return clipped(_one_line(label), _LONGEST_LINE)


def _one_line(text: str) -> str:
    return " ".join(text.split())
