"""Incoming changes that wait for the user's verdict."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct, field

from memd.records.diffs import diff
from memd.records.names import original_of
from memd.sync.contents import Contents
from memd.sync.history_index import HistoryIndex
from memd.sync.jobs import Restriction
from memd.sync.ledger import FORMAT, ChangeGroup, FileChange, Stored, load, save

REVIEW_FILE = "review"


class Incoming(Struct, array_like=True):
    step: FileChange
    author: str | None
    old: bytes | None
    new: bytes | None


class Queue(Stored):
    format: int = FORMAT
    changes: dict[str, Incoming] = field(default_factory=dict)


def change_id(step: FileChange, contents: Contents) -> str:
    """Names a change by the lines that it adds and removes, so a verdict outlasts our own edits."""
    essence = step.result or b""
    if step.ours and step.result:
        lines = diff("", "", contents[step.ours], contents[step.result], context=0).split("\n")
        essence = "\n".join(line for line in lines if not line.startswith("@@")).encode()
    return hashlib.blake2b(step.file.encode() + b"\0" + essence, digest_size=8).hexdigest()


def cleared(
    moves: list[ChangeGroup],
    restricted: Mapping[str, Restriction],
    verdicts: Mapping[str, bool],
    contents: Contents,
) -> tuple[list[list[FileChange]], dict[str, FileChange]]:
    """For each move the steps that may be written, and those that need a verdict by their id."""
    rejected = {id for id, approved in verdicts.items() if not approved}
    takes, asked = [], {}
    for move in moves:
        steps, is_open = [], True
        for step in move.incoming:
            # A conflict copy holds our own words, unless it is of a file that was crowded out.
            is_copy = step is not move.steps[-1] and original_of(step.file)
            about = move.steps[-1].file if is_copy else step.file
            is_ours = is_copy and step.result == move.steps[-1].ours
            if restricted.get(about) == "ask" and not is_ours:
                id = change_id(step, contents)
                asked[id] = step
                is_open &= verdicts.get(id, False)
            elif rejected and (id := change_id(step, contents)) in rejected:
                asked[id], is_open = step, False  # that outlasts the strict policy
            if is_open:
                steps.append(step)
        if steps:
            takes.append(steps)
    return takes, asked


def publish(
    folder: Path, waiting: dict[str, FileChange], contents: Contents, history: HistoryIndex
) -> None:
    """Makes the stored queue hold these changes, by their ids."""
    path = folder / REVIEW_FILE
    if {id: change.step for id, change in load(path, Queue).changes.items()} == waiting:
        return

    def describe(step: FileChange) -> Incoming:
        author = next((version.author for version in history.versions(step.file)), None)
        return Incoming(step, author, contents.get(step.ours), contents.get(step.result))

    save(path, Queue(changes={id: describe(step) for id, step in waiting.items()}))
