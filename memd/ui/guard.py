"""Lets in only the person who started the page.

The secret is the first part of every address. A cookie would not do: browsers send one to every
port of a host, and so to any other user's server on this machine.
"""

import secrets
from collections.abc import Callable

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # with `no-referrer`, a form's `Origin` would be null
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}


class Guard:
    def __init__(self, app: ASGIApp, port: int, secret: str, on_entry: Callable[[], None]) -> None:
        self._app, self._secret, self._on_entry = app, secret.encode(), on_entry
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope)
        if refusal is None:
            self._on_entry()
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host"), headers.get("origin")
        if host not in self._hosts:  # another site's name that has been pointed at this machine
            return PlainTextResponse("This page answers at 127.0.0.1 only.", 421)
        first = scope["raw_path"].removeprefix(b"/").partition(b"/")[0]
        if not secrets.compare_digest(first, self._secret):
            return PlainTextResponse("Open the whole address that `memd ui` printed.", 403)
        is_reading = scope["method"] in ("GET", "HEAD")
        if origin != f"http://{host}" and not (is_reading and origin is None):
            return PlainTextResponse("Only the page itself may ask for that.", 403)
        return None
