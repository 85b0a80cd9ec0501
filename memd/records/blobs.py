"""Encoded data in a text, such as an inline image. It has no words, and would fill a context."""

import re
import string
from collections.abc import Callable, Iterator

from memd.invisible import visible

MARK = "[…]"  # no word, so that no query finds it

_LINE = 60  # the narrowest that encoders wrap to
_LONGEST_DIGEST = 128
_DIGEST_LENGTHS = {64, 96, 128}  # in hex: such lines are a list of hashes
_MIN_BASE64_URI, _MIN_OTHER_URI = 32, 200  # a shorter one is likely an example
_MIN_PIECE = 12  # on average, between the separators of a path or a name
_MIN_CAPITALS = 0.15

_ALPHABET = f"{string.ascii_letters}{string.digits}+/_-"
_IN_ALPHABET = bytes(chr(byte) in _ALPHABET for byte in range(256))
_DIGIT = f"[{_ALPHABET}]"
# Between two lines of it: in prose, in a quotation, or in the strings of a program or of JSON.
_BREAK = (
    r"""(?:(?:\\r)?\\n)?+["']?+[ \t]*+[,+.\\]?+[ \t]*+\r?\n[ \t>]*+(?:[+#*] )?+(?:b?["'])?+"""
    r"|(?:\\r)?\\n"
)
_FULL_LINES = rf"(?:(?:{_BREAK}){_DIGIT}{{{_LINE},}}+)++"
# Without its padding, a short last line may as well be the next word.
_LAST_LINE = rf"""(?:{_BREAK})(?:{_DIGIT}++(?==)|{_DIGIT}{{16,}}+)(?==*+(?:["')\\\r\n]|\Z))"""
_WRAPPED = rf"{_FULL_LINES}(?:{_LAST_LINE})?+"
_IN_URI = rf"(?:[%{_ALPHABET}]|\\/)"
_DATA = r"data:(?:[a-z]{1,20}+\\?/[\w.+-]{1,100}+)?+(?:;[\w.=-]{1,100}+){0,5}+"
_CANDIDATE = re.compile(
    rf"""(?P<url>://(?:(?!data:)[^\s"'<>()\\])*+)"""
    rf"|(?P<uri>{_DATA}(?<=;base64),"
    rf"(?:{_IN_URI}*+{_WRAPPED}|{_IN_URI}{{{_MIN_BASE64_URI},}}+)=*+"
    rf"""|(?<="){_DATA},(?:[^"\\\n]|\\.){{{_MIN_OTHER_URI},}}+"""
    rf"""|(?<='){_DATA},(?:[^'\\\n]|\\.){{{_MIN_OTHER_URI},}}+"""
    rf"""|(?<=\(){_DATA},(?:[^()\n]|\([^()\n]{{0,100}}+\)){{{_MIN_OTHER_URI},}}+"""
    rf"""|{_DATA},[^\s"'()<>]{{{_MIN_OTHER_URI},}}+)"""
    rf"|{_DIGIT}{{{_LINE},}}+(?:{_WRAPPED})?+=*+"
)
_BREAKS = re.compile(rf"(?<![ \t])(?:{_BREAK})")
_HEX = re.compile(r"(?:0?x)?(?=[a-f]*+\d)[\da-f]++", re.IGNORECASE)


def without_blobs(text: str, keep_lines: bool = False) -> str:
    """With `keep_lines`, all else stays on its line, and a program's strings stay closed."""
    return with_blobs_as(_emptied if keep_lines else lambda _: MARK, text)


def readable(text: str) -> str:
    """What an agent is given of a text."""
    return without_blobs(visible(text))


def with_blobs_as(replace: Callable[[str], str], text: str) -> str:
    if len(text) <= _LONGEST_DIGEST and "data:" not in text:  # as most names and descriptions
        return text
    parts: list[str] = []
    position = 0
    for start in _starts(text):
        if start >= position and (found := _CANDIDATE.match(text, start)):
            parts += text[position:start], replace(found[0]) if _is_blob(found) else found[0]
            position = found.end()
    return "".join(parts) + text[position:]


def _starts(text: str) -> list[int]:
    """Where a candidate may start. A search with its pattern would double the time of indexing."""
    starts = [*_places("\0" + "\1" * _LINE, _shape(f" {text}")), *_places("data:", text)]
    return sorted([*starts, *_places("://", text)]) if starts else []


def _shape(text: str) -> str:
    """A one for each character of the alphabet, and a zero for any other."""
    return text.encode("ascii", "replace").translate(_IN_ALPHABET).decode()


def _places(part: str, text: str) -> Iterator[int]:
    place = -1
    while (place := text.find(part, place + 1)) >= 0:
        yield place


def _emptied(blob: str) -> str:
    return MARK + "".join(each for each in _BREAKS.findall(blob) if "\n" in each)


def _is_blob(candidate: re.Match[str]) -> bool:
    if candidate.lastgroup:
        return candidate.lastgroup == "uri"
    lines = _BREAKS.split(candidate[0].rstrip("="))
    data = "".join(lines)
    if len(data) <= _LONGEST_DIGEST:
        return False
    if _HEX.fullmatch(data):
        return len(lines[0]) not in _DIGEST_LENGTHS
    return not _is_name(data)


def _is_name(run: str) -> bool:
    """Whether it is a path, an identifier or a ruled line. Base64 is two fifths capitals."""
    pieces = re.findall(r"[^/_+-]+", run)
    letters = sum(map(len, pieces))
    return (
        len(run) < _MIN_PIECE * len(pieces)
        or sum(map(str.isupper, run)) <= _MIN_CAPITALS * letters
        or 2 * sum(map(len, re.findall("[a-z]{3,}", run))) > letters
    )
