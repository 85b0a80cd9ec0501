"""Rules for the names of files, which every part of memd must read alike."""

import hashlib
import re
import unicodedata

_CONFLICT_COPY = re.compile(r"(.*)\.conflict-[0-9a-f]{8}(\.\w+)", re.DOTALL)
_MAX_STEM_BYTES = 220


def fold(name: str) -> str:
    """Names that differ in case or Unicode form are the same file on some systems."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())


def copy_name(file: str, content: bytes) -> str:
    """Where a version that lost its name goes. The same version always gets the same name."""
    folder, slash, name = (original_of(file) or file).rpartition("/")
    stem, _, suffix = name.rpartition(".")
    stem = stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    mark = hashlib.blake2b(content, digest_size=4).hexdigest()
    return f"{folder}{slash}{stem}.conflict-{mark}.{suffix}"


def original_of(file: str) -> str | None:
    """The file of which this is a conflict copy, if it is one."""
    if ".conflict-" not in file:  # far quicker than the pattern, and asked of every file
        return None
    found = _CONFLICT_COPY.fullmatch(file)
    return found[1] + found[2] if found else None


def is_conflict_copy(file: str) -> bool:
    return original_of(file) is not None


def digest(text: str, length: int) -> str:
    """A name for a text. It starts with a letter, so that YAML takes it for no number."""
    hashed = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return "abcdef"[int(hashed[-4:], 16) % 6] + hashed[: length - 1]
