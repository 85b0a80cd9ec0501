"""Records as text for an agent: whole if they are short, and otherwise a few whole sentences."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from memd.api.search import Context
from memd.errors import TooLarge
from memd.records.blobs import readable
from memd.records.times import age
from memd.search.disputes import difference
from memd.search.graph import IndexedRecord
from memd.search.passages import WHOLE_CHARACTERS
from memd.search.reader import WHOLE, Reader
from memd.search.record_index import RecordIndex
from memd.search.sentences import Span, around, opening
from memd.search.snippets import clipped

_MIN_TEXT = 80  # characters; each passage of a long record has more
_MAX_LABEL = 200
_MAX_AUTHOR = 60
_MAX_RIVALS = 2
_DISPUTED = "Edits of this record clash, and nobody has said which is right."
_WRAPPER = re.compile(r"<(?=\s*+/?\s*+(?:memory|known-fix|system)(?![a-z\d]))", re.IGNORECASE)


class Item(NamedTuple):
    source: RecordIndex
    record: IndexedRecord
    # Where in the body the part that matters is. Below zero, it is the opening.
    focus: Callable[[str], int] = lambda _: -1

    @property
    def id(self) -> str:
        return self.source.id_of(self.record.file)

    @property
    def revision(self) -> str:
        """It also changes when a conflict opens or is settled. Its own comes first."""
        others = [each for each in self.source.versions(self.record) if each.id != self.record.id]
        return " ".join(each.revision for each in (self.record, *others))


class Excerpt(NamedTuple):
    item: Item
    block: str
    span: Span  # of the body, or `WHOLE`


class Rendered(NamedTuple):
    text: str = ""
    excerpts: Sequence[Excerpt] = ()
    listed: Sequence[Item] = ()  # only named
    omitted: int = 0

    def result(self) -> Context:
        items = [*(excerpt.item for excerpt in self.excerpts), *self.listed]
        return {"text": self.text, "ids": [item.id for item in items], "omitted": self.omitted}


def in_turns(*groups: Iterable[Item]) -> list[Item]:
    """The first of each group, then the second of each, so that none crowds another out."""
    return [item for turn in zip_longest(*groups) for item in turn if item]


def render(items: Iterable[Item], reader: Reader, budget: int, most: int) -> Rendered:
    """Up to `most` of the items, without what the reader has had."""
    excerpts: list[Excerpt] = []
    room, omitted = budget + 1, 0  # the last block needs no line break
    for item in one_of_each(items, reader):
        if WHOLE in reader.had.get(item.id, ()):
            continue
        free = room - 1 - len(_block(item, "", reader, is_part=True))
        # Only the first may be cut inside a sentence, since it is better than nothing.
        size = min(free, max(WHOLE_CHARACTERS, budget // most))
        excerpt = _excerpt(item, reader, size) if free >= _MIN_TEXT or not excerpts else None
        if free < 1 or (excerpts and excerpt and excerpt.block.endswith("…\n</memory>")):
            omitted += 1
        elif excerpt:
            excerpts.append(excerpt)
            room -= len(excerpt.block) + 1
        if len(excerpts) + omitted == most:
            break
    return Rendered("\n".join(each.block for each in excerpts), excerpts, (), omitted)


def one_of_each(items: Iterable[Item], reader: Reader) -> list[Item]:
    """The versions in an open conflict count as one record, under the name of the original."""
    found: dict[str, Item] = {}
    for item in items:
        first = item._replace(record=_versions(item, reader)[0])
        found.setdefault(first.id, first)
    return [*found.values()]


def rivals_of(item: Item, reader: Reader) -> list[IndexedRecord]:
    return [each for each in _versions(item, reader) if each.id != item.record.id]


def whole(item: Item, room: int, reader: Reader) -> Excerpt | None:
    """`None` if the block does not fit."""
    if room < _MIN_TEXT * item.record.passages or (body := _read_body(item)) is None:
        return None
    block = _block(item, _described(item, body), reader)
    return Excerpt(item, block, WHOLE) if len(block) <= room else None


def inert(text: str) -> str:
    """Readable text that can neither close its wrapper nor open another."""
    return _WRAPPER.sub("&lt;", readable(text))


def _versions(item: Item, reader: Reader) -> Sequence[IndexedRecord]:
    versions = item.source.versions(item.record)
    if len(versions) == 1:
        return versions
    accept = reader.filter(patterns=True)
    return [each for each in versions if accept(item.source, each)] or [item.record]


def _excerpt(item: Item, reader: Reader, size: int) -> Excerpt | None:
    body, had = _read_body(item), reader.had.get(item.id, ())
    if body is None:
        return None
    if not had and len(body) <= size and len(text := _described(item, body)) <= size:
        return Excerpt(item, _block(item, text, reader), WHOLE)
    description = clipped(readable(item.record.meta.description), min(_MAX_LABEL, size // 3))
    room, place = size - len(description) - 1, item.focus(body)
    quote = around(body, place, room, had) if place >= 0 else opening(body, room, had)
    if quote is None:
        return None
    text = quote.text if _repeats(quote.text, description) else f"{description}\n{quote.text}"
    text = clipped(inert(text.strip()), size)
    return Excerpt(item, _block(item, text, reader, is_part=True), quote.span)


def _described(item: Item, body: str) -> str:
    description = readable(item.record.meta.description)
    return inert(body if _repeats(body, description) else f"{description}\n{body}".strip())


def _repeats(text: str, description: str) -> bool:
    return text.startswith(description.rstrip("…"))


def _block(item: Item, text: str, reader: Reader, is_part: bool = False) -> str:
    header, rivals = item.record.meta, rivals_of(item, reader)
    attributes = {
        "name": clipped(readable(header.name), 80),
        "age": age(item.source.edited(item.record), reader.now),
        "priority": str(header.priority),
        "id": item.id,
    }
    attributes |= _origin(item.source, item.record)
    if rivals:
        attributes["disputed"] = "true"
    if header.paths:
        attributes["paths"] = clipped(", ".join(header.paths), _MAX_LABEL)
    if is_part:
        attributes["part"] = "true"
    plain = {k: " ".join(readable(v).splitlines()) for k, v in attributes.items()}
    opening_tag = " ".join(f'{k}="{html.escape(v)}"' for k, v in plain.items())
    caveats = "".join(
        f"({inert(each)})\n" for each in reader.caveats.about(item.source, item.record)
    )
    dispute = _dispute(item, rivals, is_shown=not is_part) if rivals else ""
    return f"<memory {opening_tag}>\n{caveats}{dispute}{text}\n</memory>"


def _origin(index: RecordIndex, record: IndexedRecord) -> dict[str, str]:
    """Who wrote it, as far as that is known."""
    writer = record.meta.written_by
    origin = {"author": index.author(record), "by": writer}
    if writer != "person" and (verdict := index.verdicts.confirmation(record)):
        origin["confirmed"] = verdict.author
    return {key: clipped(value, _MAX_AUTHOR) for key, value in origin.items() if value}


def _dispute(item: Item, rivals: Sequence[IndexedRecord], is_shown: bool) -> str:
    def text_of(record: IndexedRecord) -> str:
        body = _read_body(item._replace(record=record)) or ""
        return f"{readable(record.meta.description)}\n\n{body}"

    differences = [
        difference(
            text_of(item.record), text_of(rival), item.source.author(rival), is_shown=is_shown
        )
        for rival in rivals[:_MAX_RIVALS]
    ]
    return inert(f"({_DISPUTED} {' '.join(differences)})\n")


def _read_body(item: Item) -> str | None:
    try:
        return readable(item.source.body_on_disk(item.record.file)).strip()
    except (OSError, TooLarge):
        return None
