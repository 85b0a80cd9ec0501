"""A store's sync state as sentences, one for each cause."""

from collections.abc import Iterator

from memd.protocol import SyncState

_NAMED_FILES = 5


def sync_notes(state: SyncState) -> Iterator[str]:
    if state["error"]:
        yield state["error"]
    by_reason: dict[str, list[str]] = {}
    for held in state["held"]:
        if not held.get("undecided"):
            by_reason.setdefault(held["reason"], []).append(held["file"])
    for reason, files in by_reason.items():
        if len(files) == 1:
            yield f"{files[0]} is held back: {reason}"
        else:
            names = ", ".join(files[:_NAMED_FILES]) + (", …" if files[_NAMED_FILES:] else "")
            yield f"{len(files)} files are held back ({names}). For each: {reason}"
    yield from state.get("warnings", ())
