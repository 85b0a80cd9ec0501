"""What must not leave the machine, and what must not come onto it. All of it fails closed."""

import re

from memd.records import record
from memd.records.catalogs import is_generated_index
from memd.records.encoding import decode
from memd.records.files import INDEX_CATALOG, MEMORY_CATALOG
from memd.records.ignoring import IgnoredRecords
from memd.records.names import original_of
from memd.records.privacy import is_whole, privacy_of
from memd.records.secrets import fingerprints
from memd.sync.ledger import Mark, Seen, blob_id

INSPECTION = 1  # raise it when `inspect` finds more, and every file is read again
CATALOGS = (INDEX_CATALOG, MEMORY_CATALOG)
MAX_FOLDER_DEPTH = 40
_MAX_PATH_BYTES = 800  # macOS allows 1,024, of which the store's own path needs some
# Besides `..` and hidden names: control characters, bytes that are not UTF-8, and what Windows or
# macOS would take for `.git`.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]|//|^/"
    r"|(?:^|[/\\])[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]*(?:\.|git~1[. ]*[/\\:])",
    re.IGNORECASE,
)


def is_safe(file: str) -> bool:
    """Whether every teammate's disk and every git server can take a file of this name."""
    if _UNSAFE.search(file) or file.count("/") > MAX_FOLDER_DEPTH:
        return False
    encoded = file.encode()
    return len(encoded) <= _MAX_PATH_BYTES and max(map(len, encoded.split(b"/"))) <= 255


def inspect(file: str, data: bytes, stamp: int = 0) -> Seen:
    mark: Mark = "generated" if is_generated(file, data) else privacy_of(data)
    header = record.parse(file, data).header
    others = [name for key in ("title", "aliases") for name in record.strings_in(header.get(key))]
    return Seen(
        stamp,
        blob_id(data),
        mark,
        name="" if header.name == record.stem_of(file) else header.name,
        secrets=fingerprints(f"{file}\n{decode(data).text}") or None,
        aliases=tuple(others),
        is_whole=is_whole(data),
    )


def is_generated(file: str, data: bytes) -> bool:
    is_index = file.rpartition("/")[2] == INDEX_CATALOG
    return is_index and is_generated_index(decode(data).text)


def is_confined(mark: Mark, share_personal: bool) -> bool:
    return mark == "private" or (mark == "personal" and not share_personal)


def is_ignored(file: str, ignored: IgnoredRecords) -> bool:
    """A conflict copy holds its original's words, under a name that no pattern foresees."""
    original = original_of(file)
    return file in ignored or (original is not None and original in ignored)
