"""The difference between two versions of a file, as people read it."""

import difflib

from memd.records.encoding import decode


def diff(
    old_name: str, new_name: str, old: bytes | None, new: bytes | None, context: int = 3
) -> str:
    """A unified diff, in which neither the encoding nor the kind of line ending shows."""
    before = decode(old or b"").text.splitlines()
    after = decode(new or b"").text.splitlines()
    lines = difflib.unified_diff(before, after, old_name, new_name, n=context, lineterm="")
    return "".join(f"{line}\n" for line in lines)
