"""Text in the encodings and line endings that editors really write."""

import re
from typing import NamedTuple

_WINDOWS = "cp1252"
_ANY_BYTES = "l1"  # Latin-1. With it last in the list, the library never guesses
_BARE_MARKS = (b"\xff\xfe", b"\xfe\xff")  # the library takes an empty UTF-16 file for two letters
# Any bytes pass for Windows-1252. These show that they are not: a word of nothing but accents,
# or one of UTF-8's letters, other than what `ß“` and `é »` happen to spell.
_OTHER_CODE_PAGE = re.compile(rb"([\xa1-\xff])(?!\1)[\x80-\x9f\xa1-\xff]{4}")
_UTF8_LETTER = re.compile(rb"[\xc2-\xde][\x80-\xbf]|[\xe0-\xf4](?!\xa0)[\x80-\xbf]{2}")
_STRAY_BYTES = {0xDC00 + b: bytes([b]).decode(_WINDOWS, "replace") for b in range(128, 256)}
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")


class Decoded(NamedTuple):
    text: str
    codec: str = "utf-8"
    mark: bytes = b""
    damaged: bool = False  # `text` may not be what the bytes mean, so no edit may start from it

    def encode(self, text: str) -> bytes:
        """An edited text in the file's own encoding, or in UTF-8 if that cannot hold it."""
        try:
            return self.mark + text.encode(self.codec)
        except UnicodeEncodeError:
            return text.encode()


def decode(data: bytes) -> Decoded:
    """Reads bytes by their byte-order mark, else as UTF-8 or as Windows-1252."""
    import logging

    import bs4  # slow to import, and most commands decode nothing

    logging.getLogger("bs4.dammit").disabled = True  # it warns of every empty text
    found = bs4.UnicodeDammit(data, user_encodings=["utf-8", _WINDOWS, _ANY_BYTES])
    text, codec = found.unicode_markup or "", found.original_encoding or _ANY_BYTES
    mark = data[: len(data) - len(found.markup)]
    damaged = found.detector.sniffed_encoding not in (None, codec) or data in _BARE_MARKS
    if codec in (_WINDOWS, _ANY_BYTES):
        damaged = damaged or codec == _ANY_BYTES or bool(_OTHER_CODE_PAGE.search(data))
        if _UTF8_LETTER.search(data):
            # One pasted quote must not garble the rest: ignore rules and globs would not match.
            text = found.markup.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES)
            damaged = True
    return Decoded(text, codec, mark, damaged or "\0" in text)


def rules_text(data: bytes) -> str:
    """For git's rule files, which must count even in UTF-16 that lacks its mark."""
    return with_newlines(decode(data).text.replace("\0", ""))


def lines_of(text: str) -> list[str]:
    """Lines with their endings. Unlike `splitlines`, it breaks only where editors do."""
    return _LINE.findall(text)


def newline_of(text: str) -> str:
    first = _LINE_END.search(text)
    return first[0] if first else "\n"


def ended(text: str, newline: str) -> str:
    """The text with its last line ended, if it has one."""
    if text and not text.endswith(("\n", "\r")):
        return text + newline
    return text


def with_newlines(text: str, newline: str = "\n") -> str:
    return _LINE_END.sub(newline, text) if newline != "\n" or "\r" in text else text
