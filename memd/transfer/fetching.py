"""Gets a document's bytes from a file or the web, within limits of size and time.

This runs in the client, so that nothing sent to the daemon can make it fetch.
"""

import base64
import gzip
import os
import queue
import string
import threading
import zlib
from http.client import HTTPException
from typing import IO, Any, NamedTuple
from urllib import request
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit

from memd.api import VERSION
from memd.errors import InvalidInput, NotFound, Refused, TooLarge, Unavailable
from memd.paths import absolute

MAX_BYTES = 5 * 2**20
_SCHEMES = ("http", "https")
_HEADERS = {
    "User-Agent": f"memd/{VERSION}",
    "Accept": "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.1",
    "Accept-Encoding": "gzip",
}


class Document(NamedTuple):
    source: str  # a real path, or a URL without its password and fragment
    data: bytes
    media_type: str = ""
    charset: str | None = None
    url: str = ""  # after redirects


def read(file: str) -> Document:
    path = os.path.realpath(absolute(file))
    if not os.path.isfile(path):
        cause = "is not a file" if os.path.exists(path) else "does not exist"
        raise NotFound(f"{file} {cause}. Give a file, or a URL that starts with https://.")
    with open(path, "rb") as stream:
        return Document(path, _limited(stream, path))


def fetch(url: str, seconds: float) -> Document:
    """On a thread, since a socket's time-out bounds neither a name look-up nor a slow drip."""
    source, asked = _request_for(url)
    outcome: queue.Queue[Document | Exception] = queue.Queue()

    def work() -> None:
        try:
            outcome.put(_download(source, asked, seconds))
        except Exception as error:
            outcome.put(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        result = outcome.get(timeout=seconds)
    except queue.Empty:
        raise Unavailable(f"{source} took over {seconds:g} s. --timeout allows more.") from None
    if isinstance(result, Exception):
        raise result
    return result


def _request_for(url: str) -> tuple[str, request.Request]:
    try:
        parts = urlsplit(url)
        if parts.scheme not in _SCHEMES or not parts.hostname or parts.port == 0:
            raise ValueError("it must start with https:// or http:// and a host")
    except ValueError as error:
        raise InvalidInput(f"That URL cannot be fetched: {error}.") from None
    source = parts._replace(
        netloc=parts.netloc.rpartition("@")[2].lower(),
        path=quote(parts.path or "/", string.punctuation),
        query=quote(parts.query, string.punctuation),
        fragment="",
    ).geturl()
    asked = request.Request(source, headers=_HEADERS)
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}").encode()
        asked.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login).decode()}")
    return source, asked


class _Redirects(request.HTTPRedirectHandler):
    def redirect_request(self, req: request.Request, fp: IO[bytes], *rest: Any) -> Any:
        fp.close()  # or its body is read, whatever its size
        if urlsplit(rest[-1]).scheme not in _SCHEMES:
            raise Refused(f"{req.full_url} redirects to something that is not a web page.")
        return super().redirect_request(req, fp, *rest)


def _download(source: str, asked: request.Request, seconds: float) -> Document:
    try:
        with request.build_opener(_Redirects).open(asked, timeout=seconds + 1) as reply:
            headers = reply.headers
            packed = headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip")
            data = _limited(gzip.GzipFile(fileobj=reply) if packed else reply, source)
            if reply.length:
                raise EOFError("the connection closed before the end")
            media_type = headers.get_content_type() if "Content-Type" in headers else ""
            return Document(source, data, media_type, headers.get_content_charset(), reply.url)
    except HTTPError as error:
        reason = "too many redirects" if "infinite loop" in error.reason else error.reason
        raise Unavailable(f"{source} answered {error.code} ({reason}).") from None
    except (OSError, HTTPException, EOFError, ValueError, zlib.error) as error:
        raise Unavailable(f"Cannot fetch {source}: {getattr(error, 'reason', error)}.") from None


def _limited(stream: IO[bytes] | gzip.GzipFile, source: str) -> bytes:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise TooLarge(f"{source} is over the limit of {MAX_BYTES // 2**20} MiB. Ingest a part.")
    return data
