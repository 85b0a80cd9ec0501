"""Incoming changes that wait for the user's verdict."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct, field

from memd.records.diffs import diff_lines
from memd.records.encoding import decode
from memd.records.names import is_conflict_copy
from memd.sync.contents import Contents
from memd.sync.history_index import HistoryIndex
from memd.sync.jobs import Restriction
from memd.sync.ledger import FORMAT, ChangeGroup, FileChange, Stored, load, save

REVIEW_FILE = "review"


class Incoming(Struct, array_like=True):
    change: FileChange
    author: str | None
    old: bytes | None
    new: bytes | None


class Queue(Stored):
    format: int = FORMAT
    changes: dict[str, Incoming] = field(default_factory=dict)


def change_id(change: FileChange, contents: Contents) -> str:
    """Names a change by the lines that it adds and removes, so a verdict outlasts our own edits."""
    essence = change.result or b""
    if change.ours and change.result:
        # Verdicts are stored under these ids, so the lines must be split and joined just so.
        old, new = (decode(contents[id]).text.splitlines() for id in (change.ours, change.result))
        lines = [line for line in diff_lines("", "", old, new, 0) if not line.startswith("@@")]
        essence = "".join(f"{line}\n" for line in lines).encode()
    return hashlib.blake2b(change.file.encode() + b"\0" + essence, digest_size=8).hexdigest()


def cleared(
    groups: list[ChangeGroup],
    restricted: Mapping[str, Restriction],
    verdicts: Mapping[str, bool],
    contents: Contents,
) -> tuple[list[list[FileChange]], dict[str, FileChange]]:
    """For each group the changes that may be written, and those that need a verdict by their id."""
    rejected = {id for id, approved in verdicts.items() if not approved}
    writable, asked = [], {}
    for group in groups:
        changes, is_cleared = [], True  # once it is not, the rest of the group stays out too
        for change in group.incoming:
            if _needs_approval(change, group, restricted):
                id = change_id(change, contents)
                asked[id] = change
                if not verdicts.get(id):
                    is_cleared = False
            elif rejected:  # a rejection outlasts the strict policy
                id = change_id(change, contents)
                if id in rejected:
                    asked[id] = change
                    is_cleared = False
            if is_cleared:
                changes.append(change)
        if changes:
            writable.append(changes)
    return writable, asked


def _needs_approval(
    change: FileChange, group: ChangeGroup, restricted: Mapping[str, Restriction]
) -> bool:
    last = group.changes[-1]
    if change is not last and is_conflict_copy(change.file):
        # It holds our own words, unless it is of a file that was crowded out.
        return restricted.get(last.file) == "ask" and change.result != last.ours
    return restricted.get(change.file) == "ask"


def publish(
    folder: Path, waiting: dict[str, FileChange], contents: Contents, history: HistoryIndex
) -> None:
    """Makes the stored queue hold these changes, by their ids."""
    path = folder / REVIEW_FILE
    if {id: each.change for id, each in load(path, Queue).changes.items()} == waiting:
        return

    def describe(change: FileChange) -> Incoming:
        author = next((version.author for version in history.versions(change.file)), None)
        return Incoming(change, author, contents.get(change.ours), contents.get(change.result))

    save(path, Queue(changes={id: describe(change) for id, change in waiting.items()}))
