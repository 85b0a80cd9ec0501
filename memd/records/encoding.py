"""Text in the encodings and line endings that editors really write."""

import codecs
import re
from typing import NamedTuple

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_WINDOWS_CHARACTERS = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}
# Windows-1252 has an accent here and there. Whole words of such bytes are another code page's.
_OTHER_CODE_PAGE = re.compile(r"([\udca1-\udcff])(?!\1)[\udc80-\udc9f\udca1-\udcff]{4}")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")


class Decoded(NamedTuple):
    text: str
    codec: str = "utf-8"
    mark: bytes = b""
    damaged: bool = False  # `text` lacks something that the bytes hold

    def encode(self, text: str) -> bytes:
        """An edited text in the file's own encoding, or in UTF-8 if that cannot hold it."""
        try:
            return self.mark + text.encode(self.codec)
        except UnicodeEncodeError:
            return text.encode()


def decode(data: bytes) -> Decoded:
    """Decodes any bytes. Line endings stay as they are."""
    mark, codec = next(((m, c) for m, c in _MARKS if data.startswith(m)), (b"", _guess(data)))
    content = data[len(mark) :]
    try:
        return Decoded(content.decode(codec), codec, mark)
    except UnicodeDecodeError:
        if codec != "utf-8":
            return Decoded(content.decode(codec, "replace"), codec, mark, damaged=True)
    # Byte by byte, so that one pasted Windows quote does not garble a UTF-8 file.
    escaped = content.decode("utf-8", "surrogateescape")
    text, garbled = escaped.translate(_WINDOWS_CHARACTERS), bool(_OTHER_CODE_PAGE.search(escaped))
    return Decoded(text, "cp1252" if len(text) == len(data) else "utf-8", mark, garbled)


def lines_of(text: str) -> list[str]:
    """Lines with their endings. Unlike `splitlines`, it breaks only where editors do."""
    return _LINE.findall(text)


def newline_of(text: str) -> str:
    first = _LINE_END.search(text)
    return first[0] if first else "\n"


def with_newlines(text: str, newline: str = "\n") -> str:
    return _LINE_END.sub(newline, text) if newline != "\n" or "\r" in text else text


def _guess(data: bytes) -> str:
    """UTF-16 without a mark shows as a zero in most of every other byte."""
    start = data[:256]
    if b"\0" in start:
        even, odd = start[::2].count(0), start[1::2].count(0)
        if max(even, odd) > len(start) / 4 and min(even, odd) < len(start) / 16:
            return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"
