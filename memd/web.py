"""One HTTP request, within limits of time and size, through the environment's proxy."""

import gzip
import string
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit

from memd.errors import Refused, TooLarge, Unavailable

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse, PoolManager

SCHEMES = ("http", "https")
_MAX_REDIRECTS = 10
_MAX_ERROR_BYTES = 4096


class Reply(NamedTuple):
    data: bytes
    content_type: str
    url: str  # after redirects


class BadStatus(Unavailable):
    """The server answered, but not with success. The message is as in `404 (Not Found)`."""

    def __init__(self, status: int, reason: str | None, body: bytes = b"") -> None:
        super().__init__(f"{status} ({reason})")
        self.status = status
        self.body = body  # its start, in reply to a POST


def request(
    url: str, headers: Mapping[str, str], seconds: float, max_bytes: int, body: bytes | None = None
) -> Reply:
    """GETs, or POSTs a `body`. An error's message is a bare cause, for the caller to word.

    It raises `TimeoutError`, `TooLarge`, `Refused` for a redirect off the web, or `Unavailable`.
    """
    reply: Future[Reply] = Future()

    def ask() -> None:
        try:
            reply.set_result(_follow(url, dict(headers), seconds, max_bytes, body))
        except (Refused, TooLarge, BadStatus) as error:
            reply.set_exception(error)
        except Exception as error:
            reply.set_exception(Unavailable(_cause(error).replace(url, "its URL")))

    # A socket's timeout bounds neither a name look-up nor a reply that trickles in.
    threading.Thread(target=ask, daemon=True).start()
    return reply.result(seconds)


def _follow(
    url: str, headers: dict[str, str], seconds: float, max_bytes: int, body: bytes | None
) -> Reply:
    """urllib3 itself would read a redirect's body, whatever its size, and keep to one proxy."""
    for _ in range(_MAX_REDIRECTS + 1):
        with (
            _manager(url) as manager,
            manager.request(
                "GET" if body is None else "POST",
                url,
                body=body,
                headers=headers,
                timeout=seconds + 1,
                retries=False,
                redirect=False,
                preload_content=False,
                decode_content=False,
            ) as response,
        ):
            location = response.get_redirect_location()
            if 200 <= response.status < 300:
                content_type = response.headers.get("Content-Type", "")
                return Reply(_content(response, max_bytes), content_type, url)
            if not location or (body is not None and response.status in (307, 308)):
                explanation = b"" if body is None else _explanation(response)
                raise BadStatus(response.status, response.reason, explanation)
        url = urljoin(url, quote(location, string.punctuation, "latin-1"))
        if urlsplit(url).scheme not in SCHEMES:
            raise Refused("redirects to something that is not a web page")
        # Credentials and the body are for the address that the user gave.
        headers.pop("Authorization", None)
        headers.pop("Content-Type", None)
        body = None
    raise BadStatus(response.status, "too many redirects")


def _manager(url: str) -> "PoolManager":
    from urllib.request import getproxies, proxy_bypass

    import urllib3  # slow to import, and most runs ask for nothing

    target = urlsplit(url)
    proxy = getproxies().get(target.scheme)
    if not proxy or proxy_bypass(target.netloc):
        return urllib3.PoolManager()
    scheme, _, authority = proxy.rpartition("://")
    login, _, host = authority.rpartition("@")
    headers = urllib3.make_headers(
        proxy_basic_auth=unquote(login) or None, proxy_basic_auth_encoding="utf-8"
    )
    return urllib3.ProxyManager(f"{scheme or 'http'}://{host}", proxy_headers=headers)


def _content(response: "BaseHTTPResponse", max_bytes: int) -> bytes:
    # urllib3's own decompression would take a stream that is cut off for a whole one.
    is_packed = response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip")
    stream = gzip.GzipFile(fileobj=response) if is_packed else response
    data = stream.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise TooLarge(f"over the limit of {max_bytes // 2**20} MiB")
    if response.length_remaining:
        raise EOFError("the connection closed before the end")
    return data


def _explanation(response: "BaseHTTPResponse") -> bytes:
    from urllib3.exceptions import HTTPError

    try:
        return response.read(_MAX_ERROR_BYTES, decode_content=True)
    except (HTTPError, OSError):  # the status alone will do
        return b""


def _cause(error: BaseException) -> str:
    """The system's own words, without urllib3's wrappers or a header's value."""
    while inner := error.__cause__:
        error = inner
    return str(error).partition(" b'Bearer ")[0]
