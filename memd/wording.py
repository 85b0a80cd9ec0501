"""Sentences that several clients print."""

from collections.abc import Iterator

from memd.api.records import GivenVerdict
from memd.api.sync import SyncState

_NAMED_FILES = 5


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def verdict_line(verdict: GivenVerdict) -> str:
    who = verdict["author"]
    if verdict["by"] == "agent":
        who += "'s agent"
    return ": ".join(filter(None, (f"{who}, {verdict['time'][:10]}", verdict["why"])))


def sync_notes(state: SyncState) -> Iterator[str]:
    """A sentence for each cause."""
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
