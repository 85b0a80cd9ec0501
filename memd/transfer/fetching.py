"""Gets a document's bytes from a file or the web, within limits of size and time.

This runs in the client, so that nothing sent to the daemon can make it fetch.
"""

import base64
import os
import re
import string
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from memd import web
from memd.api import VERSION
from memd.errors import InvalidInput, NotFound, Refused, TooLarge, Unavailable
from memd.paths import absolute

MAX_BYTES = 5 * 2**20
_TOO_LARGE = f"is over the limit of {MAX_BYTES // 2**20} MiB. Ingest a part."
_HEADERS = {
    "User-Agent": f"memd/{VERSION}",
    "Accept": "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.1",
    "Accept-Encoding": "gzip",
}


class Document(NamedTuple):
    source: str  # a real path, or a URL without its password and fragment
    data: bytes
    content_type: str = ""  # the server's header
    url: str = ""  # after redirects

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()


def document_at(typed: str, seconds: float) -> Document:
    is_url = re.match(r"[a-zA-Z][\w+.-]*://", typed.strip())
    return fetch(typed.strip(), seconds) if is_url else read(typed)


def read(file: str) -> Document:
    path = os.path.realpath(absolute(file))
    if not os.path.isfile(path):
        cause = "is not a file" if os.path.exists(path) else "does not exist"
        raise NotFound(f"{file} {cause}. Give a file, or a URL that starts with https://.")
    with open(path, "rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise TooLarge(f"{path} {_TOO_LARGE}")
    return Document(path, data)


def fetch(url: str, seconds: float) -> Document:
    source, headers = _request_for(url)
    try:
        reply = web.request(source, headers, seconds, MAX_BYTES)
    except TimeoutError:
        raise Unavailable(f"{source} took over {seconds:g} s. --timeout allows more.") from None
    except TooLarge:
        raise TooLarge(f"{source} {_TOO_LARGE}") from None
    except Refused as refusal:
        raise Refused(f"{source} {refusal}.") from None
    except web.BadStatus as status:
        raise Unavailable(f"{source} answered {status}.") from None
    except Unavailable as cause:
        raise Unavailable(f"Cannot fetch {source}: {cause}.") from None
    return Document(source, reply.data, reply.content_type, reply.url)


def _request_for(url: str) -> tuple[str, dict[str, str]]:
    try:
        parts = urlsplit(url)
        if parts.scheme not in web.SCHEMES or not parts.hostname or parts.port == 0:
            raise ValueError("it must start with https:// or http:// and a host")
    except ValueError as error:
        raise InvalidInput(f"That URL cannot be fetched: {error}.") from None
    source = parts._replace(
        netloc=parts.netloc.rpartition("@")[2].lower(),
        path=quote(parts.path or "/", string.punctuation),
        query=quote(parts.query, string.punctuation),
        fragment="",
    ).geturl()
    headers = dict(_HEADERS)
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}").encode()
        headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
    return source, headers
