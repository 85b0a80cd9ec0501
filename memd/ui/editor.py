"""Writing records. No save overwrites what its author has not seen, or drops what was typed."""

from starlette.responses import Response

from memd.api.records import Record
from memd.errors import InvalidInput, NotFound, StaleRevision
from memd.records import header, summaries
from memd.records.diffs import diff
from memd.records.merge import merge
from memd.records.privacy import marked_like
from memd.ui.inbox import Clash, clash_of
from memd.ui.templating import address
from memd.ui.visit import Offer, Visit, notice_of


def new(visit: Visit) -> Response:
    return visit.page("new.html")


def create(visit: Visit) -> Response:
    if not visit["text"].strip():
        raise InvalidInput("There is nothing to remember. Write the record's text first.")
    name, description = visit["name"].strip(), visit["description"].strip()
    if not header.split(visit["text"]).opening:
        description = description or summaries.description_of(visit["text"])
        name = name or summaries.name_from(description)
    elif description:
        raise InvalidInput("The text has a header of its own. Put the description there.")
    entry = visit.client.write(
        name or None,
        description or None,
        visit["text"],
        store=visit["store"] or None,
        cwd=visit.cwd,
        tags=visit["tags"] or None,
        priority=visit["priority"] or None,
        private=bool(visit["private"]) or None,
        by_person=True,
    )
    revision = visit.client.get(entry["id"])["revision"]
    undo = Offer("Undo", "forget", {"id": entry["id"], "revision": revision})
    notice = notice_of(f"Saved `{entry['id']}`.", entry, undo)
    return visit.done(notice, address("record", id=entry["id"]))


def edit(visit: Visit) -> Response:
    record = visit.client.get(visit["id"], text=True)
    return visit.page("edit.html", record=record, text=record["text"], race=None)


def save(visit: Visit) -> Response:
    try:
        entry = visit.client.edit(visit["id"], visit["text"], visit["revision"], by_person=True)
    except StaleRevision:
        return _after_race(visit, visit.record(visit["id"], text=True))
    return visit.done(notice_of("Saved.", entry), address("record", id=entry["id"]))


def merge_copy(visit: Visit) -> Response:
    clash = _clash(visit)
    start = (clash.current or clash.copy)["text"]
    text = marked_like(start.encode(), clash.copy["text"].encode()).decode()
    return visit.page("merge.html", clash=clash, text=text, has_changed=False)


def save_merged(visit: Visit) -> Response:
    clash, text = _clash(visit), visit["text"]
    if [clash.revision, clash.copy["revision"]] != [visit["revision"], visit["copy_revision"]]:
        return visit.page("merge.html", 409, clash=clash, text=text, has_changed=True)
    entry = visit.client.edit(clash.id, text, clash.revision, by_person=True)
    revisions = [visit.client.get(clash.id)["revision"], clash.copy["revision"]]
    visit.client.resolve(clash.copy["id"], "current", if_revisions=revisions, by_person=True)
    notice = notice_of("Settled. Both earlier versions are in the trash.", entry)
    return visit.done(notice, address("record", id=clash.id))


def _after_race(visit: Visit, record: Record | None) -> Response:
    """The editor again, now on the other's version. Nothing is saved before a second look."""
    base, typed = visit["base"].encode(), visit["text"]
    merged, difference = None, ""
    if record:
        theirs = record["text"].encode()
        merged = merge(record["file"], base, typed.encode(), theirs)
        difference = diff(record["file"], record["file"], base, theirs)
    race = {"is_merged": merged is not None, "diff": difference, "typed": typed}
    text = typed if merged is None else merged.decode()
    return visit.page("edit.html", 409, record=record, text=text, race=race)


def _clash(visit: Visit) -> Clash:
    conflicts = visit.client.conflicts()["conflicts"]
    conflict = next((each for each in conflicts if each["copy"] == visit["copy"]), None)
    if clash := conflict and clash_of(visit, conflict):
        return clash
    raise NotFound("This conflict has been settled meanwhile.")
