"""What the daemon tells of a synced store: its state, and whether a write will be held back."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memd.api.sync import HeldFile, SyncState
from memd.errors import MemdError
from memd.records.ignoring import IgnoredRecords
from memd.sync import guards, reasons
from memd.sync.addresses import masked
from memd.sync.jobs import Target
from memd.sync.ledger import LEDGER_FILE, Ledger, Summary, load

MAX_LISTED = 100


def state_of(summary: Summary, target: Target, unpushed: int, has_run: bool) -> SyncState:
    held: list[HeldFile] = [
        {"file": file, "reason": reason, "undecided": reasons.awaits_decision(reason)}
        for file, reason in summary.held.items()
    ]
    for each in held:
        each["allowable"] = reasons.can_be_allowed(each["reason"])
    held.sort(key=lambda each: each["undecided"])  # a warning counts those that do not fit
    state: SyncState = {
        "state": "synced",
        "error": None,
        "unpushed": unpushed,
        "last_success": None,
        "held": held[:MAX_LISTED],
    }
    if summary.undecided or summary.stopped:
        state["state"] = "held"
    elif (unpushed and target.config.push) or summary.open or not has_run:
        state["state"] = "pending"
    holds: dict[str, list[str]] = {}
    for file, reason in summary.held.items():
        if reasons.awaits_decision(reason):
            holds.setdefault(reason, []).append(file)
    if holds:
        state["holds"] = [reasons.choice(reason, len(files)) for reason, files in holds.items()]
    if warnings := list(_warnings(summary, holds, target, unpushed)):
        state["warnings"] = warnings
    return state


def reason_to_hold(file: str, data: bytes, summary: Summary, target: Target) -> str | None:
    """Why the next round will not send a file, unless that is because it is marked to stay."""
    seen = guards.inspect(file, data)
    if guards.is_confined(seen.mark, bool(target.config.share_personal)):
        return None
    if guards.is_ignored(file, IgnoredRecords(Path(target.root))):
        return reasons.IGNORED
    if seen.secrets and (new := seen.secrets.keys() - _known_secrets(file, target)):
        return reasons.credential(seen.secrets[min(new)])
    if summary.attributes:
        from memd.sync.encryption import Encrypted  # it needs dulwich, which is slow to import

        with suppress(MemdError):  # they are past a limit, which the next round reports
            if file in Encrypted(summary.attributes):
                return reasons.ENCRYPTED
    if reasons.awaits_decision(reason := summary.held.get(file, "")):
        return reason
    return summary.stopped or None


def _known_secrets(file: str, target: Target) -> set[str]:
    """Those that the user has allowed, and those of a version that the team has."""
    with suppress(MemdError, OSError):
        ledger = load(Path(target.state) / LEDGER_FILE, Ledger)
        known, seen = ledger.allowed.get(file, set()), ledger.seen.get(file)
        if seen and seen.id == ledger.bases.get(file):
            known.update(seen.secrets or ())
        return known
    return set()


def _warnings(
    summary: Summary, holds: dict[str, list[str]], target: Target, unpushed: int
) -> Iterator[str]:
    for reason, files in holds.items():
        yield reasons.hold(reason, files)
    if summary.stopped and not holds:
        yield summary.stopped
    if (held_back := len(summary.held) - summary.undecided) > MAX_LISTED:
        yield f"Only {MAX_LISTED} of {held_back} files that are held back are listed."
    if summary.open:
        count, first = len(summary.open), summary.open[0]
        yield f"{count} file(s) wait until a program has finished writing them, such as {first}."
    if summary.in_review:
        yield f"{summary.in_review} incoming change(s) wait in `memd review`."
    if unpushed and not target.config.push:
        yield "This store has `push = false`, so its own changes stay here."
    if masked(target.remote) != target.remote:
        yield "The remote's address holds a password. A credential helper would keep it safer."
    yield from summary.warnings[:MAX_LISTED]
