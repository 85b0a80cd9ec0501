"""Sentences that several clients print."""

from collections.abc import Iterator
from datetime import UTC, datetime

from memd.api.daemon import Status
from memd.api.records import GivenVerdict
from memd.api.sync import SyncState, Unsent

_NAMED_FILES = 5
_DAY = 86400
_UNITS = (
    ("year", 365 * _DAY),
    ("month", 365 * _DAY / 12),
    ("day", _DAY),
    ("hour", 3600),
    ("minute", 60),
)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def ago(time: str, now: float | None = None) -> str:
    """An ISO time as "5 minutes ago" or "in 3 days". Any other text comes back as it is."""
    try:
        moment = datetime.fromisoformat(time)
    except ValueError:
        return time
    if now is None:
        now = datetime.now(UTC).timestamp()
    seconds = now - moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    for unit, length in _UNITS:
        number = int(abs(seconds) // length)
        if number == 1 and unit == "day":
            return "yesterday" if seconds > 0 else "tomorrow"
        if number:
            span = counted(number, unit)
            return f"{span} ago" if seconds > 0 else f"in {span}"
    return "just now"


def verdict_line(verdict: GivenVerdict, when: str) -> str:
    who = verdict["author"]
    if verdict["by"] == "agent":
        who += "'s agent"
    return ": ".join(filter(None, (f"{who}, {when}", verdict["why"])))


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
            yield f"{len(files)} files are held back ({_named(files)}). For each: {reason}"
    yield from state.get("warnings", ())


def unsent_notes(unsent: Unsent) -> Iterator[str]:
    if files := unsent["files"]:
        count = max(len(files), unsent["sync"]["unpushed"])
        yield (
            f"{counted(count, 'file')} did not go out ({_named(files)}). "
            f"All is kept in {unsent['path']}, and sent when memd next runs."
        )
    yield from sync_notes(unsent["sync"])


def waiting_notes(status: Status) -> Iterator[tuple[str, str]]:
    """What waits for a person, each kind with the command that deals with it."""
    for count, noun, command in (
        (status.get("conflicts"), "open conflict", "memd conflicts"),
        (status.get("review"), "waiting review", "memd review"),
        (status.get("held"), "held file", "memd sync"),
    ):
        if count:
            yield counted(count, noun), command


def _named(files: list[str]) -> str:
    return ", ".join(files[:_NAMED_FILES]) + (", …" if files[_NAMED_FILES:] else "")
