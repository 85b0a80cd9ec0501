"""Raised and lowered text, written so that it keeps its meaning on the line: 2^10, not 210."""

import re

from bs4 import BeautifulSoup, Tag
from bs4.element import PageElement

from memd.transfer.markup import BLOCKS

_SHIFTED = re.compile(r"vertical-align: ?(sup|sub)")  # as word processors write it
_MATH_PARTS = {"msup": ["sup"], "msub": ["sub"], "msubsup": ["sub", "sup"]}
_READS_AS_IT_IS = re.compile(r"st|nd|rd|th|er|re|ère|[èe]me|[ºª®™©℠°*†‡§¶]+|\[.*\]")
_FOOTNOTE = re.compile(r"[0-9]+(?:, ?[0-9]+)*")
_ONE_TERM = re.compile(r"[-+−]?(?:\d+|\w)?")
_LOW_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_APART = BLOCKS | {"br", "td", "th"}


def spell_out(page: BeautifulSoup) -> None:
    for formula in page.find_all("math"):
        source = formula.find("annotation", encoding="application/x-tex")
        if tex := formula.get("alttext") or (source and source.get_text()):
            formula.name, formula.string = "code", str(tex)
    for fraction in page.find_all("mfrac"):
        _spell_fraction(fraction)
    for tag in page.find_all():
        if names := _MATH_PARTS.get(tag.name):
            for name, part in zip(names, tag.find_all(recursive=False)[1:], strict=False):
                part.name = name
        elif tag.name == "span" and (shifted := _SHIFTED.search(str(tag.get("style")))):
            tag.name = shifted[1]
    for tag in reversed(page.find_all(["sup", "sub"])):  # the innermost first
        _spell(tag)


def _spell_fraction(fraction: Tag) -> None:
    for place, part in enumerate(fraction.find_all(recursive=False)):
        if part.name not in ("mn", "mi"):
            part.insert(0, "(")
            part.append(")")
        if place:
            part.insert(0, "/")


def _spell(tag: Tag) -> None:
    text = tag.get_text().strip()
    link = tag.a or (tag.parent if tag.parent and tag.parent.name == "a" else None)
    is_note = _FOOTNOTE.fullmatch(text.strip("[]"))
    if link and is_note and "#" in str(link.get("href")) and link.get_text().strip() == text:
        del link["href"]  # or it would be `[[1]](#note)`, which reads as a link to a record
        tag.string = f"[{text.strip('[]')}]"
    elif not text or _READS_AS_IT_IS.fullmatch(text):
        return
    elif tag.name == "sub" and text.isdecimal() and text.isascii():
        tag.string = text.translate(_LOW_DIGITS)
    elif _ONE_TERM.fullmatch(text) or _beside(tag, after=False)[-1:].strip():  # else small print
        is_clear = _ONE_TERM.fullmatch(text) and not _beside(tag, after=True)[:1].isalnum()
        sign = "^" if tag.name == "sup" else "_"
        tag.insert(0, sign if is_clear else f"{sign}(")
        tag.append("" if is_clear else ")")


def _beside(node: PageElement, after: bool) -> str:
    """The text that touches it on its line."""
    while (other := node.next_sibling if after else node.previous_sibling) is None:
        if node.parent is None or node.parent.name in _APART:
            return ""
        node = node.parent
    return "" if isinstance(other, Tag) and other.name in _APART else other.get_text()
