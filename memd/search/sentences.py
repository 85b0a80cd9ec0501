"""Cutting a record's text at its sentences, so that what is quoted keeps its meaning."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

Span = tuple[int, int]

_ENOUGH = 200  # characters, beyond which no further paragraph is added
_LONGEST = 500
_REACH = 3000  # how far from a place the text is read
_TRIMMED, _LINE = re.compile(r"\S.*", re.DOTALL), re.compile(r"\S.*")
_ITEM = r"[ \t]*(?:[-*+]|\d+[.)])[ \t]"
_BLOCK = re.compile(
    r"^[ \t]*(?P<fence>```|~~~)(?s:.*?)(?:^[ \t]*(?P=fence).*|\Z)"
    r"|^(?P<heading>#{1,6}[ \t].*)"
    rf"|^(?P<item>(?={_ITEM}))?.*\S.*(?:\n(?!{_ITEM}|[ \t]*(?:#{{1,6}}[ \t]|```|~~~|\||$)).+)*",
    re.MULTILINE,
)
_ABBREVIATIONS = r"(?<!\b[a-z]\.[a-z])(?<!\bvs)(?<!\bcf)(?<!\betc)(?<!\.\.)"
_END = re.compile(
    rf"`[^`\n]*`|(?P<end>{_ABBREVIATIONS}[.!?][\"'”’)*_]*(?=\s)|[。！？][」』）]?)|^{_ITEM}"
)


class Sentence(NamedTuple):
    start: int
    end: int
    block: int  # the number of its paragraph, list item, table row, heading or code block
    kind: str  # "heading", "item", "fence" or ""


class Quote(NamedTuple):
    text: str  # under its section's heading
    span: Span


def sentences_of(text: str) -> list[Sentence]:
    """A heading or a short block of code counts as one."""
    return [*_sentences(text, 0, len(text))]


def around(text: str, place: int, size: int, avoid: Sequence[Span] = ()) -> Quote | None:
    """The sentence at a place with those that belong to it, within `size` if that one fits.

    It stays in its section and out of `avoid`. `None` if the sentence is to be avoided itself.
    """
    sentences = [*_sentences(text, _start_before(text, place), place + size + _REACH)]
    if not sentences:
        return None
    key = max(bisect_right(sentences, place, key=lambda s: s.start) - 1, 0)
    while sentences[key].kind == "heading" and key + 1 < len(sentences):
        key += 1
    if _is_in(sentences[key], avoid):
        return None
    headings = [text[s.start : s.end] + "\n" for s in sentences[:key] if s.kind == "heading"]
    heading = headings[-1] if headings and len(headings[-1]) <= size // 4 else ""
    start, end = _widened(text, sentences, key, size - len(heading), avoid)
    return Quote(heading + text[start:end], (start, end))


def opening(text: str, size: int, avoid: Sequence[Span] = ()) -> Quote | None:
    """The first sentences outside `avoid`: as many as fit, and at least one. Else `None`."""
    start, end = None, 0
    for sentence in _sentences(text, 0, sum(b - a for a, b in avoid) + size + _REACH):
        if _is_in(sentence, avoid):
            if end:
                break
            start = None
            continue
        if start is None:
            start = sentence.start
        if end and sentence.end - start > size:
            break
        if sentence.kind != "heading":
            end = sentence.end
    if start is not None and end:
        return Quote(text[start:end], (start, end))
    return None if avoid else Quote(text[:_REACH], (0, min(len(text), _REACH)))


def _widened(
    text: str, sentences: list[Sentence], key: int, size: int, avoid: Sequence[Span]
) -> Span:
    """The rest of the key's paragraph, what leads up to it, and what follows if it is short."""
    first = last = key

    def may_add(index: int) -> bool:
        if not 0 <= index < len(sentences) or sentences[index].kind == "heading":
            return False
        length = sentences[max(index, last)].end - sentences[min(index, first)].start
        return length <= size and not _is_in(sentences[index], avoid)

    def is_beside(index: int) -> bool:
        return may_add(index) and sentences[index].block == sentences[key].block

    def leads_on(index: int) -> bool:
        return text[sentences[index].end - 1] in ":："

    while is_beside(last + 1):
        last += 1
        if is_beside(first - 1):
            first -= 1
    while is_beside(first - 1) or (may_add(first - 1) and leads_on(first - 1)):
        first -= 1
    is_list = False  # that the quoted text has announced
    while may_add(last + 1):
        following = sentences[last + 1]
        if following.block != sentences[last].block:
            is_list = leads_on(last) or (is_list and following.kind == "item")
            is_sibling = following.kind == sentences[key].kind == "item"
            is_short = sentences[last].end - sentences[first].start < _ENOUGH
            if not (is_list or (is_short and not is_sibling)):
                break
        last += 1
    return sentences[first].start, sentences[last].end


def _start_before(text: str, place: int) -> int:
    """Where to begin reading a long text: at a line, and outside a block of code."""
    start = text.rfind("\n", 0, max(place - _REACH, 0)) + 1
    if text.count("```", 0, start) % 2:
        start = text.rfind("\n", 0, text.rfind("```", 0, start)) + 1
    return start


def _sentences(text: str, begin: int, stop: int) -> Iterator[Sentence]:
    for number, block in enumerate(_BLOCK.finditer(text, begin, stop)):
        kind, content = block.lastgroup or "", block[0].rstrip()
        ends = []
        if kind not in ("heading", "fence"):
            ends = [mark.end() for mark in _END.finditer(content) if mark["end"]]
        for start, end in _spans(content, ends):
            yield Sentence(block.start() + start, block.start() + end, number, kind)


def _spans(content: str, ends: list[int]) -> Iterator[Span]:
    """What is too long for a sentence, such as a list without full stops, goes by lines."""
    for start, end in pairwise(dict.fromkeys([0, *ends, len(content)])):
        pieces = _LINE if end - start > _LONGEST else _TRIMMED
        yield from (piece.span() for piece in pieces.finditer(content, start, end))


def _is_in(sentence: Sentence, spans: Sequence[Span]) -> bool:
    return any(start <= sentence.start < end for start, end in spans)
