"""The Inbox: all that waits for a person, and the actions that settle it."""

from typing import NamedTuple

from starlette.responses import Response

from memd.api.records import Conflict, Record
from memd.api.sync import Decision, SyncState
from memd.errors import InvalidInput, StaleRevision, Unavailable
from memd.records import header
from memd.records.diffs import diff
from memd.ui import waiting
from memd.ui.visit import Notice, Visit, notice_of

_SHOWN = 25  # of each kind


class Clash(NamedTuple):
    id: str
    current: Record | None
    copy: Record

    @property
    def revision(self) -> str:
        return self.current["revision"] if self.current else ""

    @property
    def diff(self) -> str:
        current = self.current["text"] if self.current else ""
        return diff(self.id, self.copy["id"], current.encode(), self.copy["text"].encode())


def clash_of(visit: Visit, conflict: Conflict) -> Clash | None:
    """Each version's text and revision come from one read, so a choice is on what was shown."""
    current, copy = (visit.record(id, text=True) for id in (conflict["id"], conflict["copy"]))
    return Clash(conflict["id"], current, copy) if copy else None


def show(visit: Visit) -> Response:
    most = visit.number("most", _SHOWN)
    reviews, conflicts = visit.client.review_list()["items"], visit.client.conflicts()["conflicts"]
    held, wrong = waiting.held_files(visit.status), visit.doubts["wrong"]
    outgrown = visit.doubts["outgrown"]
    return visit.page(
        "inbox.html",
        clashes=[*filter(None, (clash_of(visit, conflict) for conflict in conflicts[:most]))],
        reviews=reviews[:most],
        held=held[:most],
        held_records=_held_records(visit, held[:most]),
        wrong=[*filter(None, (visit.record(entry["id"]) for entry in wrong[:most]))],
        outgrown=outgrown[:most],
        most=most,
        has_more=any(kind[most:] for kind in (reviews, conflicts, held, wrong, outgrown)),
    )


def review(visit: Visit) -> Response:
    ids = [visit["id"]]
    if visit["verdict"] == "approve":
        text = visit["text"] if visit["text"] != visit["offered"] else None
        replaced = visit.all("supersedes") or None
        result = visit.client.review_approve(ids, text=text, supersedes=replaced, by_person=True)
    else:
        result = visit.client.review_reject(ids)
    if result["failed"]:
        raise InvalidInput(f"It still waits: {result['failed'][0]['error']}")
    verb = "Approved" if visit["verdict"] == "approve" else "Rejected"
    return visit.done(Notice(f"{verb}: `{result['done'][0]['file']}`."))


def resolve(visit: Visit) -> Response:
    result = visit.client.resolve(
        visit["copy"],
        "copy" if visit["keep"] == "copy" else "current",
        if_revisions=[visit["revision"], visit["copy_revision"]],
        by_person=True,
    )
    return visit.done(Notice(f"Settled `{result['id']}`. The other version is in the trash."))


def allow(visit: Visit) -> Response:
    store, file = visit.required("store"), visit["file"]
    visit.require_as_shown()
    state = visit.client.sync(store, allow=[f"{store}:{file}"])["stores"][0]["sync"]
    if still := next((held for held in state["held"] if held["file"] == file), None):
        raise InvalidInput(f"It is still held. {still['reason']}")
    return visit.done(Notice(f"`{file}` may go to the team.", _errors(state)))


def keep_private(visit: Visit) -> Response:
    record = visit.client.get(visit["id"], text=True)
    text = header.patch(record["text"], {"private": True})
    entry = visit.client.edit(record["id"], text, record["revision"], by_person=True)
    visit.client.sync(entry["store"])  # only a round takes it off the list
    told = f"`{entry['id']}` stays on this machine. Any version that the team has stays there."
    return visit.done(notice_of(told, entry))


def decide_hold(visit: Visit) -> Response:
    """A decision covers all that its store holds, so that must be what was shown."""
    store = visit.required("store")
    holds = [group.hold for group in waiting.held_files(visit.status) if group.store == store]
    if str(sum(hold["files"] for hold in holds if hold)) != visit["files"]:
        raise StaleRevision("Other files are held by now. Look at them again.")
    decision: Decision = "accept" if visit["decision"] == "accept" else "restore"
    state = visit.client.sync(store, deletions=decision)["stores"][0]["sync"]
    if state["error"] and state.get("holds"):
        raise Unavailable(f"They are still held. {state['error']}")
    return visit.done(Notice("Accepted." if decision == "accept" else "Restored.", _errors(state)))


def _held_records(visit: Visit, groups: list[waiting.HeldFiles]) -> dict[str, Record | None]:
    files = (file for group in groups if not group.hold for file in group.files)
    return visit.records((file["id"] for file in files if "id" in file), text=True)


def _errors(state: SyncState) -> list[str]:
    return [state["error"]] if state["error"] else []
