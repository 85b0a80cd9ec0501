"""Incoming changes that wait for the user's verdict."""

import hashlib
from pathlib import Path

from msgspec import Struct, field

from memd.sync.chronicle import Chronicle
from memd.sync.contents import Contents
from memd.sync.ledger import FORMAT, Step, Stored, load, save
from memd.sync.merge import diff

REVIEW_FILE = "review"


class Incoming(Struct, array_like=True):
    step: Step
    author: str | None
    old: bytes | None
    new: bytes | None


class Queue(Stored):
    format: int = FORMAT
    changes: dict[str, Incoming] = field(default_factory=dict)


def change_id(step: Step, contents: Contents) -> str:
    """Names a change by the lines that it adds and removes, so a verdict outlasts our own edits."""
    essence = step.result or b""
    if step.ours and step.result:
        lines = diff("", "", contents[step.ours], contents[step.result], context=0).split("\n")
        essence = "\n".join(line for line in lines if not line.startswith("@@")).encode()
    return hashlib.blake2b(step.file.encode() + b"\0" + essence, digest_size=8).hexdigest()


def publish(folder: Path, waiting: dict[str, Step], contents: Contents, history: Chronicle) -> None:
    """Makes the stored queue hold these changes, by their ids."""
    path = folder / REVIEW_FILE
    if {id: change.step for id, change in load(path, Queue).changes.items()} == waiting:
        return

    def describe(step: Step) -> Incoming:
        author = next((version.author for version in history.versions(step.file)), None)
        return Incoming(step, author, contents.get(step.ours), contents.get(step.result))

    save(path, Queue(changes={id: describe(step) for id, step in waiting.items()}))
