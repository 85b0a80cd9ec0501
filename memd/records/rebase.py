"""Applying a change to a record that has moved on since the change was made."""

from memd.records import editing
from memd.records.encoding import decode
from memd.records.names import copy_name
from memd.records.privacy import marked_like, privacy_of


def rebased(
    file: str, old: bytes | None, new: bytes | None, current: bytes | None
) -> tuple[str, bytes | None]:
    """The file to write and its bytes, for a change to `old` now that the record holds `current`.

    If it clashes with what has changed since, that file is a conflict copy.
    """
    from memd.records.merge import merge  # slow to import, and rarely needed

    if new is None or current is None or current in (old, new):
        return file, new
    # A merge would take two appends of the same words for one.
    if (addition := _addition(old, new)) and not decode(current).damaged:
        merged: bytes | None = editing.appended(current, addition)
    else:
        merged = merge(file, old, new, current)
    if merged is not None and privacy_of(new) in ("", privacy_of(merged)):
        return file, merged
    copy = marked_like(new, current)  # it must not sync in place of a record that does not
    return copy_name(file, copy), copy


def _addition(old: bytes | None, new: bytes) -> str | None:
    """The lines that `new` adds at the end, if it does nothing else."""
    before, after = decode(old or b"").text, decode(new).text
    if old is None or not after.startswith(before):
        return None
    rest = after.removeprefix(before)
    if not before or before.endswith(("\n", "\r")):
        return rest
    return rest.removeprefix("\r").removeprefix("\n") if rest.startswith(("\n", "\r")) else None
