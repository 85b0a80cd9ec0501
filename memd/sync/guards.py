"""What must not leave the machine, and what must not come onto it. All of it fails closed."""

import posixpath
import re
from collections.abc import Callable, Container

from memd.records import header, record
from memd.records.catalogs import is_generated_index, mentioned_files
from memd.records.encoding import decode, lines_of, newline_of, with_newlines
from memd.records.files import INDEX_CATALOG, MEMORY_CATALOG
from memd.records.secrets import fingerprints
from memd.sync.ledger import Mark, Seen, blob_id
from memd.sync.lines import merge_lines

CATALOGS = (INDEX_CATALOG, MEMORY_CATALOG)
MAX_FOLDER_DEPTH = 40
MIN_RECORDS_FOR_HALF = 10
MIN_RECORDS_FOR_ALL = 3
_MAX_PATH_BYTES = 800  # macOS allows 1,024, of which the store's own path needs some
# Besides `..` and hidden names: control characters, bytes that are not UTF-8, and what Windows or
# macOS would take for `.git`.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]|//|^/"
    r"|(?:^|[/\\])[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]*(?:\.|git~1[. ]*[/\\:])",
    re.IGNORECASE,
)
# After any comments: the lines between two rules of any kind, or those right above a first rule.
_RULE = r"[-+–—]{2,}+[ \t]*+(?:\n|\Z)"
_ATTEMPTED_HEADER = re.compile(
    rf"(?:[\s\ufeff]|<!--(?s:.*?)-->)*+"
    rf"(?:{_RULE}((?:(?!{_RULE}).*\n?)*+)|((?:(?!{_RULE}|```|~~~).+\n)++){_RULE})"
)
_INLINE_KEY = re.compile(r"""(?:^|[{,])[ \t"']*+(\w++)["' \t]*+[:=]|\}""", re.MULTILINE)


def is_safe(file: str) -> bool:
    """Whether every teammate's disk and every git server can take a file of this name."""
    if _UNSAFE.search(file) or file.count("/") > MAX_FOLDER_DEPTH:
        return False
    encoded = file.encode()
    return len(encoded) <= _MAX_PATH_BYTES and max(map(len, encoded.split(b"/"))) <= 255


def inspect(file: str, data: bytes, stamp: int = 0) -> Seen:
    text = decode(data).text
    mark: Mark = ""
    name = ""
    if is_generated(file, data):
        mark = "generated"
    elif re.search("private|personal|user", text, re.IGNORECASE):  # else no need to parse
        headers = [record.parse(file, data).header]
        if headers[0].problems or not header.split(text).opening:
            headers.append(record.parse(file, _attempted_header(text)).header)
        if any(each.private for each in headers):
            mark = "private"
        elif any(each.personal for each in headers):
            mark = "personal"
        name = headers[0].name if mark else ""
    return Seen(stamp, blob_id(data), mark, name, fingerprints(f"{file}\n{text}") or None)


def _attempted_header(text: str) -> bytes:
    """What was meant as a header, however it was written, as a broken one of a key a line."""
    found = _ATTEMPTED_HEADER.match(with_newlines(text[: header.MAX_HEADER_BYTES]))
    keys = _INLINE_KEY.sub(r"\n\1: ", (found[1] or found[2] or "") if found else "")
    return f"---\nunclosed: yes\n{keys}".encode(errors="replace")


def is_generated(file: str, data: bytes) -> bool:
    is_index = file.rpartition("/")[2] == INDEX_CATALOG
    return is_index and is_generated_index(decode(data).text)


def is_confined(seen: Seen, share_personal: bool) -> bool:
    return seen.mark == "private" or (seen.mark == "personal" and not share_personal)


def is_mass_deletion(deleted: int, known: int, remaining: int) -> bool:
    """Counts are of records: those in question, those before, and those that are there now."""
    if deleted and deleted == known:
        return not remaining or known >= MIN_RECORDS_FOR_ALL
    return known >= MIN_RECORDS_FOR_HALF and deleted > known / 2


def targets_of(catalog: str, line: str) -> set[str]:
    """The files that a line of a catalog may mean."""
    folder = posixpath.dirname(catalog)
    spelled = (name + suffix for name in mentioned_files(line) for suffix in ("", ".md"))
    return {posixpath.normpath(posixpath.join(folder, name)).lstrip("/") for name in spelled}


def hide_lines(
    data: bytes, shared: Container[str], confined_target: Callable[[str], str | None]
) -> tuple[bytes, dict[str, str]]:
    """A catalog without the lines about confined records, and those lines with their record.

    A line that the team has already, being in `shared`, stays.
    """
    decoded = decode(data)
    kept, hidden = [], {}
    target: str | None = None
    margin = 0
    for line in lines_of(decoded.text):
        indent = len(line) - len(line.lstrip())
        continues = bool(target and line.strip()) and indent > margin
        if not continues:
            target, margin = confined_target(line), indent
        if target and line.strip() not in shared:
            hidden[line.strip()] = target
        else:
            kept.append(line)
    return (decoded.encode("".join(kept)) if hidden else data), hidden


def with_hidden_lines(on_disk: bytes, ours: bytes, result: bytes) -> bytes:
    """The catalog `result`, with the lines put back that `on_disk` has more than `ours`."""
    decoded = decode(result or on_disk)  # in any other form, it would seem to be edited
    newline = newline_of(decoded.text)
    texts = (decode(data).text for data in (ours, on_disk, result))
    sides = ([line.rstrip("\r\n") + newline for line in lines_of(text)] for text in texts)
    return decoded.encode("".join(merge_lines(*sides, keep_both=True)))
