"""What waits for a person, as far as the daemon can say it without reading any record."""

from typing import NamedTuple

from memd.api.daemon import Status
from memd.api.records import Doubts
from memd.api.sync import HeldFile, Hold


class HeldFiles(NamedTuple):
    store: str
    reason: str
    files: list[HeldFile]
    hold: Hold | None  # they are decided on all at once


def held_files(status: Status) -> list[HeldFiles]:
    groups = []
    for store in status["stores"]:
        holds = {hold["reason"]: hold for hold in store["sync"].get("holds", ())}
        by_reason: dict[str, list[HeldFile]] = {reason: [] for reason in holds}
        for file in store["sync"]["held"]:
            by_reason.setdefault(file["reason"], []).append(file)
        for reason, files in by_reason.items():
            groups.append(HeldFiles(store["name"], reason, files, holds.get(reason)))
    return groups


def count(status: Status, doubts: Doubts) -> int:
    decisions = status.get("review", 0) + status.get("conflicts", 0) + len(held_files(status))
    return decisions + len(doubts["wrong"]) + len(doubts["outgrown"])
