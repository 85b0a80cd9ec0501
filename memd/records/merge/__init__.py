"""Merging two versions of a file, as bytes in and bytes out.

The rules it keeps:
- No word of either side is dropped unless the other side deleted it, and no marker is added.
- What a side adds stays in one piece, and under the heading, fence, table or item it was given.
- A change of encoding or of line endings is a change like any other, and clashes with no edit.
- Where a merge could not keep every byte, there is none: the caller keeps both versions.
"""

import re
from contextlib import suppress
from typing import TypeVar

from memd.records import header
from memd.records.encoding import Decoded, decode, ended, lines_of, newline_of, with_newlines
from memd.records.files import MAX_RECORD_BYTES, MEMORY_CATALOG
from memd.records.merge.catalog import merge_catalog
from memd.records.merge.headers import merge_headers
from memd.records.merge.lines import Clash, merge_lines, pick
from memd.records.merge.repeats import sections_once

_T = TypeVar("_T")
_SIGNATURE = re.compile(r"^signature: *(\S[^\r\n]*)", re.MULTILINE)
_PATTERNS = "patterns/"


def merge(file: str, base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """Both sides' changes in one file, or `None` if they clash."""
    with suppress(Clash):
        return pick(base or b"", ours, theirs)
    # Without a base, ours stands in for it in matters of form, so that the team's form stays.
    old, mine, other = versions = decode(base or ours), decode(ours), decode(theirs)
    if not (_is_faithful(mine, ours) and _is_faithful(other, theirs)):
        return None
    texts = [version.text for version in versions]
    newline = _prefer(*map(newline_of, texts))
    if len({newline_of(text) for text in texts if "\n" in text or "\r" in text}) > 1:
        texts = [with_newlines(text, newline) for text in texts]
    open_ends = [ended(text, newline) != text for text in texts]
    texts = [ended(text, newline) for text in texts]
    if not base:
        texts[0] = ""
    try:
        if file.rpartition("/")[2] == MEMORY_CATALOG:
            text = "".join(merge_catalog(*map(lines_of, texts)))
        else:
            text = _merge_record(file, None if base is None else texts[0], texts[1], texts[2])
    except Clash:
        return None
    if _prefer(*open_ends):
        text = text.removesuffix(newline)
    merged = _prefer(*(version._replace(text="") for version in (old, mine, other))).encode(text)
    return merged if len(merged) <= MAX_RECORD_BYTES else None


def _merge_record(file: str, base: str | None, ours: str, theirs: str) -> str:
    mine, other = header.split(ours), header.split(theirs)
    if base is None and mine.body != other.body:
        if not _are_one_pattern(file, mine.header, other.header):
            raise Clash  # two different new files of one name
        base = ""
    old = header.split(mine.body if base is None else base)
    if old.problem or mine.problem or other.problem:
        return "".join(merge_lines(*map(lines_of, (base or "", ours, theirs))))
    keys = merge_headers(old.header, mine.header, other.header)
    bodies = [lines_of(part.body) for part in (old, mine, other)]
    body = merge_lines(*bodies)
    if file.startswith(_PATTERNS):
        body = sections_once(bodies, body)
    opening, closing = _prefer(*((part.opening, part.closing) for part in (old, mine, other)))
    if keys and not opening:  # one side removed the header to which the other added
        raise Clash
    return opening + keys + closing + "".join(body)


def _are_one_pattern(file: str, ours: str, theirs: str) -> bool:
    """Teammates who learn a fix for one error at once each make the same record, not a rival."""
    mine, other = (_SIGNATURE.search(keys) for keys in (ours, theirs))
    return file.startswith(_PATTERNS) and bool(mine and other and mine[1] == other[1])


def _is_faithful(version: Decoded, data: bytes) -> bool:
    return not version.damaged and "\0" not in version.text and version.encode(version.text) == data


def _prefer(base: _T, ours: _T, theirs: _T) -> _T:
    """For matters of form, which never clash: the side that changed, and else theirs."""
    return ours if theirs == base else theirs
