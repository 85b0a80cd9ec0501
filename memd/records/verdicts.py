"""A verdict on a record, as a file in the record's store.

The rules it keeps, so that teammates' verdicts never clash:
- Each verdict is a new file, which is never changed. A later one names those that it takes back.
- It speaks of content, not of a name. So it follows a rename, and an edit ends it.
- It is no markdown, so a release that knows no verdicts leaves it alone.
"""

import os
from contextlib import suppress
from typing import Literal

import msgspec

from memd.api.records import VerdictKind, Writer
from memd.records.encoding import decode, with_newlines
from memd.records.files import VERDICTS_FOLDER, revision_of
from memd.records.privacy import Privacy

FORMAT = 1


class Verdict(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    format: int
    record: str  # its file at the time
    about: tuple[str, ...]  # revisions, or the keys of a pattern's solutions
    verdict: Literal[VerdictKind, "clear"]
    author: str
    by: Writer
    time: str
    why: str = ""
    takes_back: tuple[str, ...] = ()  # the files of earlier verdicts
    privacy: Privacy = ""  # the record's

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def parse_verdict(data: bytes) -> Verdict | None:
    """`None` for one that is damaged, or of a later format."""
    with suppress(msgspec.DecodeError, RecursionError):
        verdict = msgspec.json.decode(decode(data).text, type=Verdict)
        if verdict.format <= FORMAT:
            return verdict
    return None


def new_file() -> str:
    return f"{VERDICTS_FOLDER}{os.urandom(6).hex()}.json"


def revisions_of(data: bytes) -> tuple[str, ...]:
    """With either line ending, since a teammate's git may check the record out with the other."""
    source = decode(data)
    others = [source.encode(with_newlines(source.text, newline)) for newline in ("\n", "\r\n")]
    return tuple(dict.fromkeys(map(revision_of, (data, *others))))
