"""Which function answers which address. Only a POST changes anything."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import parse_qs

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from memd.errors import MemdError, NotFound
from memd.ui import activity, conversations, editor, health, inbox, records
from memd.ui.visit import Site, Visit

Handler = Callable[[Visit], Response]

SCREENS: dict[str, Handler] = {
    "": inbox.show,
    "pulse": lambda visit: visit.page("base.html"),
    "records": records.browse,
    "trash": records.trash,
    "record": records.show,
    "new": editor.new,
    "edit": editor.edit,
    "merge": editor.merge_copy,
    "activity": activity.show,
    "change": activity.show_change,
    "conversations": conversations.browse,
    "conversation": conversations.show,
    "health": health.show,
}
ACTIONS: dict[str, Handler] = {
    "review": inbox.review,
    "resolve": inbox.resolve,
    "allow": inbox.allow,
    "keep-private": inbox.keep_private,
    "decide-hold": inbox.decide_hold,
    "feedback": records.feedback,
    "forget": records.forget,
    "restore": records.restore,
    "new": editor.create,
    "edit": editor.save,
    "merge": editor.save_merged,
    "undo": activity.undo,
    "sync": health.sync,
    "health": health.try_remotes,
    "start": health.start_daemon,
}


def application(secret: str, cwd: str) -> Starlette:
    site = Site(cwd)
    routes: list[BaseRoute] = [
        Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
        *(_route(site, name, handler, "GET") for name, handler in SCREENS.items()),
        *(_route(site, name, handler, "POST") for name, handler in ACTIONS.items()),
    ]
    return Starlette(routes=[Mount(f"/{secret}", routes=routes)])


def _route(site: Site, name: str, handler: Handler, method: str) -> Route:
    async def endpoint(request: Request) -> Response:
        sent = await request.body() if method == "POST" else request.scope["query_string"]
        fields = parse_qs(sent.decode(errors="replace"), keep_blank_values=True)
        return await run_in_threadpool(
            _answer, handler, Visit(site, name, fields, method == "POST")
        )

    return Route(f"/{name}", endpoint, methods=[method])


def _answer(handler: Handler, visit: Visit) -> Response:
    try:
        return handler(visit)
    except (MemdError, OSError) as error:
        return visit.failure(str(error), 404 if isinstance(error, NotFound) else 409)
