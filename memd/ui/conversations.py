"""What each agent was given and why, and what it would be given for a prompt."""

from itertools import groupby

from starlette.responses import Response

from memd.api.conversations import OWN_TOOL, LoggedEvent
from memd.ui.visit import Visit

_SHOWN = 30


def browse(visit: Visit) -> Response:
    most = visit.number("most", _SHOWN)
    listing = visit.client.conversations_list(all=True, limit=most)
    folders = [visit.cwd, *filter(None, (each["cwd"] for each in listing["conversations"]))]
    context = None
    if visit["prompt"].strip():
        context = visit.client.context(visit["prompt"], cwd=visit["folder"] or visit.cwd)
    return visit.page(
        "conversations.html",
        listing=listing,
        most=most,
        folders=[*dict.fromkeys(folders)],
        context=context,
        records=visit.records(context["ids"] if context else ()),
    )


def show(visit: Visit) -> Response:
    conversation = visit.client.conversations_show(visit["id"])
    events = conversation["events"]
    return visit.page(
        "conversation.html",
        conversation=conversation,
        own_tool=OWN_TOOL,
        runs=[(is_routine, [*run]) for is_routine, run in groupby(events, _is_routine)],
        records=visit.records(given["id"] for event in events for given in event["given"]),
    )


def _is_routine(event: LoggedEvent) -> bool:
    return event["kind"] == "tool_succeeded" and not event["given"]
