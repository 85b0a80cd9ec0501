"""Text in the encodings and line endings that editors really write."""

import re
from typing import NamedTuple

_WINDOWS = "cp1252"
_ANY_BYTES = "l1"  # Latin-1. With it last in the list, the library never guesses
# Pages that claim one of these, and have no byte-order mark, are Windows-1252 or UTF-8.
_FALSE_CLAIMS = ["iso-8859-1", "iso8859-1", "latin1", "latin-1", "utf-16", "utf-32"]
_BARE_MARKS = (b"\xff\xfe", b"\xfe\xff")  # the library takes an empty UTF-16 file for two letters
# Windows-1252 has an accent here and there: not whole words of them, nor UTF-8's pairs of bytes.
_NOT_WINDOWS = re.compile(rb"([\xa1-\xff])(?!\1)[\x80-\x9f\xa1-\xff]{4}|\xc3[\x80-\xbf]|\xe2\x80")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")


class Decoded(NamedTuple):
    text: str
    codec: str = "utf-8"
    mark: bytes = b""
    damaged: bool = False  # `text` is not what the bytes mean, so nothing may be written from it

    def encode(self, text: str) -> bytes:
        """An edited text in the file's own encoding, or in UTF-8 if that cannot hold it."""
        try:
            return self.mark + text.encode(self.codec)
        except UnicodeEncodeError:
            return text.encode()


def decode(data: bytes, declared: str | None = None) -> Decoded:
    """Reads bytes by their byte-order mark, else as UTF-8, as `declared` or as Windows-1252."""
    import logging

    import bs4  # slow to import, and most commands decode nothing

    logging.getLogger("bs4.dammit").disabled = True  # it warns of every empty text
    encodings = ["utf-8", declared or _WINDOWS, _WINDOWS, _ANY_BYTES]
    excluded = _FALSE_CLAIMS if declared else None
    found = bs4.UnicodeDammit(data, user_encodings=encodings, exclude_encodings=excluded)
    text, codec = found.unicode_markup or "", found.original_encoding or _ANY_BYTES
    mark = data[: len(data) - len(found.markup)]
    belies_mark = found.detector.sniffed_encoding not in (None, codec) or data in _BARE_MARKS
    is_garbled = codec == _ANY_BYTES or (codec == _WINDOWS and bool(_NOT_WINDOWS.search(data)))
    return Decoded(text, codec, mark, damaged=belies_mark or is_garbled or "\0" in text)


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
