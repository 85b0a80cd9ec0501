"""Calls to an OpenAI-compatible endpoint that the user has configured."""

import json
import os
from typing import Any

from memd import web
from memd.errors import MemdError, Unavailable

_MAX_REPLY_BYTES = 32 * 2**20


def post(base: str, path: str, body: object, key_variable: str | None, seconds: float) -> Any:
    """The JSON reply within `seconds`, or `Unavailable`. `base` may already end in `path`."""
    url = base.rstrip("/").removesuffix(path) + path
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get(key_variable or ""):
        headers["Authorization"] = f"Bearer {key}"
    try:
        reply = web.request(url, headers, seconds, _MAX_REPLY_BYTES, json.dumps(body).encode())
        return json.loads(reply.data)
    except (MemdError, TimeoutError, ValueError, RecursionError) as error:
        raise Unavailable(f"The endpoint failed: {str(error) or 'no answer in time'}.") from error
