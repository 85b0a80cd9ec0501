"""Calls to an OpenAI-compatible endpoint that the user has configured."""

import json
import os
import threading
from concurrent.futures import Future
from typing import Any

from memd.errors import Unavailable

_MAX_REPLY_BYTES = 32 * 2**20


def post(base: str, path: str, body: object, key_variable: str | None, seconds: float) -> Any:
    """The JSON reply within `seconds`, or `Unavailable`. `base` may already end in `path`."""
    url = base.rstrip("/").removesuffix(path) + path
    reply: Future[Any] = Future()

    def ask() -> None:
        try:
            reply.set_result(_post(url, body, os.environ.get(key_variable or ""), seconds))
        except Exception as error:
            reply.set_exception(error)

    # A socket's timeout bounds each read, not a reply that trickles in.
    threading.Thread(target=ask, daemon=True).start()
    try:
        return reply.result(seconds)
    except Exception as error:
        cause = str(error).replace(url, "its URL") or "no answer in time"
        raise Unavailable(f"The endpoint failed: {cause}.") from error


def _post(url: str, body: object, key: str | None, seconds: float) -> Any:
    import urllib.request  # slow to import, and unused by default

    request = urllib.request.Request(url, json.dumps(body).encode())
    request.add_header("Content-Type", "application/json")
    if key:
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    with urllib.request.urlopen(request, timeout=seconds) as response:
        return json.loads(response.read(_MAX_REPLY_BYTES))
