"""The difference between two versions of a file, as people read it."""

import difflib

from memd.records.encoding import decode, lines_of, with_newlines


def diff(old_name: str, new_name: str, old: bytes | None, new: bytes | None) -> str:
    """Neither the encoding nor the kind of line ending shows in it."""
    before, after = (lines_of(with_newlines(decode(data or b"").text)) for data in (old, new))
    return "".join(f"{line}\n" for line in diff_lines(old_name, new_name, before, after))


def diff_lines(
    old_name: str, new_name: str, before: list[str], after: list[str], context: int = 3
) -> list[str]:
    lines = difflib.unified_diff(before, after, old_name, new_name, n=context)
    return [line.removesuffix("\n") for line in lines]
