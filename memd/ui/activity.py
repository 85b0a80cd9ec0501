"""The team's changes, each with its diff and a way to take it back."""

from starlette.responses import Response

from memd.api.activity import MOST_IN_A_DAY
from memd.errors import StaleRevision
from memd.ui import scopes
from memd.ui.visit import Notice, Visit, notice_of

_SHOWN = 40
_DAYS = 14


def show(visit: Visit) -> Response:
    most = visit.number("most", _SHOWN)
    activity = visit.client.activity(
        stores=scopes.chosen(visit), author=visit["author"] or None, limit=most, days=_DAYS
    )
    return visit.page(
        "activity.html",
        activity=activity,
        most=most,
        most_in_a_day=MOST_IN_A_DAY,
        scopes=scopes.choices(visit),
    )


def show_change(visit: Visit) -> Response:
    [change] = visit.client.activity(id=visit["id"], rev=visit["rev"])["changes"]
    return visit.page("change.html", change=change)


def undo(visit: Visit) -> Response:
    result = visit.client.activity_undo(visit["id"], visit["rev"], by_person=True)
    if result["failed"]:
        failed = result["failed"][0]
        raise StaleRevision(f"`{failed['id']}` was not set back. {failed['error']}")
    if result["restored"]:
        entry = result["restored"][0]
        return visit.done(notice_of(f"The change to `{entry['id']}` is undone.", entry))
    if result["removed"]:
        return visit.done(Notice(f"`{result['removed'][0]['id']}` is in the trash."))
    return visit.done(Notice("That change has been undone already."))
