"""Calls to an OpenAI-compatible endpoint that the user has configured."""

import json
import os
from http import HTTPStatus
from typing import Any

from memd import web
from memd.errors import MemdError, Unavailable

_MAX_REPLY_BYTES = 32 * 2**20
_MAX_CAUSE_CHARACTERS = 300
_TELLING_CHARACTERS = 6  # of a key


class Busy(Unavailable):
    """The endpoint wants fewer requests, and has nothing against this one."""


def post(base: str, path: str, body: object, key_variable: str | None, seconds: float) -> Any:
    """The JSON reply within `seconds`, or `Unavailable`. `base` may already end in `path`."""
    url = base.rstrip("/").removesuffix(path) + path
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get(key_variable or "", ""):
        headers["Authorization"] = f"Bearer {key}"
    try:
        reply = web.request(url, headers, seconds, _MAX_REPLY_BYTES, json.dumps(body).encode())
        return json.loads(reply.data)
    except web.BadStatus as error:
        kind = Busy if error.status == HTTPStatus.TOO_MANY_REQUESTS else Unavailable
        cause = ": ".join(filter(None, (str(error), _message_in(error.body))))
        raise kind(f"The endpoint answered {_fit_to_show(cause, key)}.") from error
    except TimeoutError as error:
        raise Unavailable("The endpoint did not answer in time.") from error
    except (MemdError, ValueError, RecursionError) as error:
        raise Unavailable(f"The endpoint failed: {_fit_to_show(str(error), key)}.") from error


def _message_in(body: bytes) -> str:
    """Most servers say `{"error": {"message": ...}}` or `{"error": ...}`."""
    text = body.decode(errors="replace")
    try:
        error = json.loads(text)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (LookupError, TypeError, ValueError, RecursionError):
        return text


def _fit_to_show(text: str, key: str) -> str:
    """One short line. A server may quote the key, also in part."""
    key = key.strip()
    size = min(len(key), _TELLING_CHARACTERS)
    pieces = {key[start : start + size] for start in range(len(key) - size + 1)} if key else set()
    words = "".join(each if each.isprintable() else " " for each in text).split()
    line = " ".join("[key]" if any(p in word for p in pieces) else word for word in words)
    if len(line) > _MAX_CAUSE_CHARACTERS:
        return line[:_MAX_CAUSE_CHARACTERS] + "…"
    return line.removesuffix(".")
