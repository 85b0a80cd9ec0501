"""Finding and reading records, and the actions on one that need no editor."""

from typing import Literal

from starlette.responses import Response

from memd.errors import InvalidInput, NotFound, StaleRevision
from memd.records.files import is_memory_catalog
from memd.ui import markdown, scopes
from memd.ui.templating import address
from memd.ui.visit import Offer, Visit, notice_of

_PAGE = 30
_HISTORY = 10
_VERDICTS: dict[str, tuple[Literal["helpful", "wrong", "clear"], str]] = {
    "helpful": ("helpful", "`{}` is marked as helpful."),
    "wrong": ("wrong", "`{}` is marked as wrong. Agents no longer get it."),
    "clear": ("clear", "`{}` is no longer marked as wrong."),
}


def browse(visit: Visit) -> Response:
    stores, query, page = scopes.chosen(visit), visit["q"], visit.number("page", 1)
    tags, author = [visit["tag"]] if visit["tag"] else None, visit["author"] or None
    is_search, start = bool(query.strip()), (page - 1) * _PAGE
    listing = visit.client.list(
        stores=stores,
        tags=tags,
        author=author,
        limit=0 if is_search else _PAGE,
        offset=start,
        facets=True,
    )
    found = None
    if is_search:
        found = visit.client.search(
            query,
            stores=stores,
            cwd=visit.cwd,
            tags=tags,
            author=author,
            limit=_PAGE,
            include_expired=True,
            typing=True,
        )
    return visit.page(
        "records.html",
        listing=listing,
        found=found,
        page=page,
        start=start,
        scopes=scopes.choices(visit),
    )


def trash(visit: Visit) -> Response:
    entries, most = visit.client.trash(all=True)["entries"], visit.number("most", _PAGE)
    return visit.page("trash.html", entries=entries, most=most)


def show(visit: Visit) -> Response:
    id, most = visit["id"], visit.number("most", _HISTORY)
    record = visit.record(id, text=True)
    is_catalog = record is not None and is_memory_catalog(record["file"])
    history = None if is_catalog else visit.client.activity(id=id, limit=most)
    if record is None and not (history and history["changes"]):
        raise NotFound(f"There is no record `{id}`. It may be in the trash.")
    return visit.page(
        "record.html",
        record=record,
        body=markdown.rendered(record["body"], record["links"]) if record else "",
        is_catalog=is_catalog,
        history=history,
        most=most,
        outgrown=[entry for entry in visit.doubts["outgrown"] if entry["id"] == id],
    )


def feedback(visit: Visit) -> Response:
    if visit["verdict"] not in _VERDICTS:
        raise InvalidInput("The verdict must be helpful, wrong or clear.")
    verdict, sentence = _VERDICTS[visit["verdict"]]
    visit.require_as_shown()
    entry = visit.client.feedback(visit["id"], verdict, visit["why"] or None, by_person=True)
    undo = Offer("Undo", "feedback", {"id": entry["id"], "verdict": "clear"})
    offer = undo if verdict == "wrong" else None
    return visit.done(notice_of(sentence.format(entry["id"]), entry, offer))


def forget(visit: Visit) -> Response:
    visit.require_as_shown()
    entry = visit.client.delete(visit["id"], by_person=True)
    undo = Offer("Undo", "restore", {"id": entry["id"]})
    return visit.done(notice_of(f"`{entry['id']}` is in the trash.", entry, undo))


def restore(visit: Visit) -> Response:
    if visit.record(visit["id"]):
        raise StaleRevision(f"`{visit['id']}` is there again, and is left as it is.")
    entry = visit.client.restore(visit["id"], by_person=True)
    return visit.done(notice_of("It is back.", entry), address("record", id=entry["id"]))
