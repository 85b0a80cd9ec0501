"""Passages: the pieces of a document that are scored, embedded and quoted."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from memd.search.terms import analyse

DIGEST_BYTES = 12
WHOLE_CHARACTERS = 600  # a text up to this long is one passage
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


class Analysed(NamedTuple):
    """A document, ready to index. Making one is pure, so another process may do it."""

    terms: str
    passages: list[Passage]
    passage_terms: list[str]
    digests: bytes  # of each passage's content, joined: the keys of its vectors


def analysed(terms: str, passages: list[Passage]) -> Analysed:
    """`terms` are those of the document as a whole, from `analyse`."""
    contents = [passage.content for passage in passages]
    return Analysed(terms, passages, [*map(analyse, contents)], b"".join(map(digest_of, contents)))


def digest_of(content: str) -> bytes:
    return hashlib.blake2b(content.encode(), digest_size=DIGEST_BYTES).digest()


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
        passages.append(Passage(line, "", text[begin:finish].rstrip()))
        line += text.count("\n", begin, middle)
    return passages


def _cuts(text: str, position: int, end: int) -> Iterator[int]:
    while position < end:
        low, high = position + _MIN_STEP, position + _MAX_STEP
        breaks = _BREAKS if high < end else _BREAKS[:2]
        found = next(filter(None, (b.search(text, low, min(high, end)) for b in breaks)), None)
        position = found.end() if found else min(high, end)
        yield position
