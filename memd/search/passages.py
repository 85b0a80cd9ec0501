"""Passages: the pieces of a document that are scored, embedded and quoted."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from memd.search.terms import analyse

WHOLE_CHARACTERS = 600  # a text up to this long is one passage
_DIGEST_BYTES = 12
_MIN_STEP = 120
_MAX_STEP = 360
_BREAKS = [re.compile(p) for p in (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？]", r"\s")]


class Passage(NamedTuple):
    line: int  # of the file, from 1
    heading: str  # searched and embedded with the text, but no part of it
    text: str

    @property
    def content(self) -> str:
        return f"{self.heading}\n{self.text}" if self.heading else self.text

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")


class Piece(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A text that is embedded. A passage's vector is the mean of its pieces', if it has any."""

    digest: bytes  # the key of its vector
    passage: int
    start: int  # in that passage's content
    size: int
    gist: str = ""  # stands in for the content

    def text_in(self, passage: Passage) -> str:
        return self.gist or passage.content[self.start : self.start + self.size]


class Analysed(NamedTuple):
    """A document, ready to index. Making one is pure, so another process may do it."""

    terms: str
    passages: list[Passage]
    passage_terms: list[str]
    digests: bytes  # its pieces, `packed`. The first says most about it


packed = msgspec.msgpack.encode
unpacked = msgspec.msgpack.Decoder(list[Piece]).decode


def analysed(terms: str, passages: list[Passage]) -> Analysed:
    """Of prose. `terms` are those of the document as a whole, from `analyse`."""
    pieces = []
    for number, passage in enumerate(passages):
        is_window = len(passages) > 1 and not passage.heading
        for start, text in _halves(passage.text) if is_window else [(0, passage.content)]:
            pieces.append(Piece(digest_of(text), number, start, len(text)))
    return Analysed(terms, passages, [analyse(p.content) for p in passages], packed(pieces))


def digest_of(content: str) -> bytes:
    return hashlib.blake2b(content.encode(), digest_size=_DIGEST_BYTES).digest()


def prose_passages(heading: str, text: str, first_line: int) -> list[Passage]:
    """Short windows that overlap by half.

    They break where the text does, so an edit changes only the passages around it.
    """
    end = len(text.rstrip())
    start = min(len(text) - len(text.lstrip()), end)
    line = first_line + text.count("\n", 0, start)
    if end - start <= WHOLE_CHARACTERS:
        return [Passage(line, heading, text[start:end])]
    cuts = [start, *_cuts(text, start, end)]
    passages = [Passage(line, heading, "")] if heading else []
    for begin, middle, finish in zip(cuts, cuts[1:], cuts[2:], strict=False):
        if window := text[begin:finish].rstrip():
            passages.append(Passage(line, "", window))
        line += text.count("\n", begin, middle)
    return passages


def _halves(window: str) -> Iterator[tuple[int, str]]:
    """A window shares each with a neighbour, so that no text is embedded twice."""
    middle = _cut(window, 0, len(window), _BREAKS)
    for start, half in ((0, window[:middle]), (middle, window[middle:])):
        if text := half.strip():
            yield start + len(half) - len(half.lstrip()), text


def _cuts(text: str, position: int, end: int) -> Iterator[int]:
    while position < end:
        is_last = position + _MAX_STEP >= end
        position = _cut(text, position, end, _BREAKS[:2] if is_last else _BREAKS)
        yield position


def _cut(text: str, position: int, end: int, breaks: list[re.Pattern[str]]) -> int:
    low, high = position + _MIN_STEP, min(position + _MAX_STEP, end)
    found = next(filter(None, (each.search(text, low, high) for each in breaks)), None)
    return found.end() if found else high
