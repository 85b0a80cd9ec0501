"""The marks that keep a record on its machine. In doubt, a mark counts."""

import re
from typing import Literal

from memd.records import header, record
from memd.records.encoding import decode, with_newlines
from memd.records.record import Header

Privacy = Literal["", "private", "personal"]

# After any comments: the lines between two rules of any kind, or those right above a first rule.
_RULE = r"[-+–—]{2,}+[ \t]*+(?:\n|\Z)"
_ATTEMPTED_HEADER = re.compile(
    rf"(?:[\s\ufeff]|<!--(?s:.*?)-->)*+"
    rf"(?:{_RULE}((?:(?!{_RULE}).*\n?)*+)|((?:(?!{_RULE}|```|~~~).+\n)++){_RULE})"
)
_INLINE_KEY = re.compile(r"""(?:^|[{,])[ \t"']*+(\w++)["' \t]*+[:=]|\}""", re.MULTILINE)
_MARK_WORD = re.compile("private|personal|user", re.IGNORECASE)
_OPENING_RULE = re.compile(r"[\s\ufeff]*+[-+]++[ \t]*+(?:[\r\n]|\Z)")


def privacy_of(data: bytes) -> Privacy:
    headers = _headers(data)
    if any(each.private for each in headers):
        return "private"
    if any(each.personal for each in headers):
        return "personal"
    return ""


def is_whole(data: bytes) -> bool:
    """Whether a lack of marks means anything: not in a file that is blank, cut off or garbled."""
    source = decode(data)
    if source.damaged or not source.text.strip():
        return False
    return bool(header.split(source.text).opening) or not _OPENING_RULE.match(source.text)


def marked_like(
    data: bytes, *others: bytes | None, private: bool | None = None, personal: bool | None = None
) -> bytes:
    """`data` with the marks that `others` have. A mark that is given as true or false is so."""
    theirs = [each for other in others if other for each in _headers(other)]
    if private is None:
        private = any(each.private for each in theirs)
    if personal is None:
        personal = any(each.personal for each in theirs)
    own = _headers(data)
    fields: dict[str, object] = {}
    if private and not any(each.private for each in own):
        fields["private"] = True
    if personal and not any(each.personal for each in own):
        fields["tags"] = (*record.parse("", data).header.tags, "personal")
    if not fields:
        return data
    source = decode(data)
    return source.encode(header.patch(source.text, fields, header.split(source.text).body))


def _headers(data: bytes) -> list[Header]:
    """The header as it is read and, if that is in doubt, what was meant as one."""
    text = decode(data).text
    if "\0" in text:  # UTF-16 that lacks its mark or is cut off has one beside each letter
        text = text.replace("\0", "")
        data = text.encode()
    if not _MARK_WORD.search(text):
        return []
    headers = [record.parse("", data).header]
    if headers[0].problems or not header.split(text).opening:
        headers.append(record.parse("", _attempted_header(text)).header)
    return headers


def _attempted_header(text: str) -> bytes:
    """What was meant as a header, however it was written, as a broken one of a key a line."""
    found = _ATTEMPTED_HEADER.match(with_newlines(text[: header.MAX_HEADER_BYTES]))
    keys = _INLINE_KEY.sub(r"\n\1: ", (found[1] or found[2] or "") if found else "")
    return f"---\nunclosed: yes\n{keys}".encode(errors="replace")
