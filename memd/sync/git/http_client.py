"""Git's requests to one URL with one login, and what each kind of reply means."""

import base64
import html
import io
import math
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import Any
from urllib.parse import urljoin, urlsplit

import urllib3
from dulwich.client import AbstractHttpGitClient, FetchPackResult, default_user_agent_string
from dulwich.errors import NotGitRepository

from memd.sync.git.checks import CheckedClient
from memd.sync.git.credentials import Login
from memd.sync.git.failures import (
    ADDRESS,
    ASK_FOR_ACCESS,
    RETRY,
    Refusal,
    RemoteError,
    cannot_sync,
)
from memd.sync.git.limits import memory_capped

_LOGIN = "Store a login with a git credential helper or in ~/.netrc, and run `memd sync`."
# Hosts lock an account, or an address, after a few wrong passwords in a row.
_UNAUTHORIZED_PAUSE_SECONDS = 60.0  # the schedule doubles it
_BUSY_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 60.0, 6 * 3600.0
_MAX_PAGE_BYTES = 2**16
_DUMB_LISTING = re.compile(rb"[0-9a-f]{40}\t")


class Moved(Exception):
    """The repository is at `url`."""

    def __init__(self, url: str) -> None:
        self.url = url


class Denied(Exception):
    """Another login may do better. If there is none, `error` stands."""

    def __init__(self, status: int, error: RemoteError) -> None:
        self.status, self.error = status, error


class HttpClient(CheckedClient, AbstractHttpGitClient):
    """dulwich's own follows redirects to anywhere, and drops a server's words and headers."""

    def __init__(
        self, url: str, pool: urllib3.PoolManager, headers: list[str], login: Login | None
    ) -> None:
        self._url = without_login(url)
        super().__init__(self._url)
        self._pool = pool
        self._headers = urllib3.HTTPHeaderDict()
        for name, _, value in (header.partition(":") for header in headers):
            if value.strip():
                self._headers.add(name.strip(), value.strip())
        self._secrets = [value.split()[-1] for value in self._headers.values()]
        self._headers.setdefault("User-Agent", default_user_agent_string())
        self._headers["Pragma"] = "no-cache"
        if login:
            encoded = base64.b64encode(":".join(login).encode()).decode()
            self._headers["Authorization"] = f"Basic {encoded}"
            self._secrets += [encoded, login.password or login.username]

    def fetch_pack(
        self, path: str | bytes, determine_wants: Any, *rest: Any, **options: Any
    ) -> FetchPackResult:
        """From a server that only hands out files, dulwich unpacks each object itself."""
        with ExitStack() as caps:

            def choose(*refs: Any, **depth: Any) -> Any:
                if self.dumb:
                    caps.enter_context(memory_capped())
                return determine_wants(*refs, **depth)

            return super().fetch_pack(path, choose, *rest, **options)

    def _http_request(
        self,
        url: str,
        headers: dict[str, str] | None = None,
        data: bytes | Iterator[bytes] | None = None,
        raise_for_status: bool = True,
    ) -> tuple[Any, Callable[[int], bytes]]:
        reply: Any = self._send(url, headers or {}, data)
        reply.content_type, reply.redirect_location = reply.headers.get("Content-Type", ""), ""
        if not raise_for_status:
            return reply, reply.read
        if location := reply.get_redirect_location():
            raise self._redirection(url, urljoin(url, location))
        if reply.status != 200:
            raise self._failure(reply, is_push=url.endswith("git-receive-pack"))
        is_gits = reply.content_type.startswith("application/x-git-")
        if data is not None and is_gits and reply.length_remaining != 0:
            return reply, reply.read
        # dulwich would take an empty page for a repository that has lost its branch.
        page = reply.read()
        if not page or not (is_gits or _DUMB_LISTING.match(page)):
            cause = f"it answers with a page that is not git's ({self._words(page) or 'empty'})"
            raise cannot_sync(self._url, cause, "Check the address, and any proxy on the way.")
        return reply, io.BytesIO(page).read

    def _send(
        self, url: str, headers: dict[str, str], data: bytes | Iterator[bytes] | None
    ) -> urllib3.BaseHTTPResponse:
        try:
            return self._pool.urlopen(
                "GET" if data is None else "POST",
                url,
                body=data,
                headers=self._headers | headers,
                retries=False,
                redirect=False,
                preload_content=False,
            )
        except ValueError as error:  # its text would quote the header
            raise ValueError("the address or one of git's http.extraHeader is malformed") from error
        except urllib3.exceptions.ProxyError as error:
            raise ConnectionError(f"the proxy failed: {error.original_error}") from error

    def _redirection(self, asked: str, location: str) -> Exception:
        tail = asked.removeprefix(self._url.rstrip("/"))
        if tail.startswith("/info/refs") and location.endswith(tail):
            return Moved(without_login(location.removesuffix(tail)))
        page = without_login(location).partition("?")[0]
        return cannot_sync(self._url, f"it redirects to {page}, which is no repository", ADDRESS)

    def _failure(self, reply: urllib3.BaseHTTPResponse, is_push: bool) -> Exception:
        status, pause = reply.status, _pause_of(reply)
        if status == 404:
            return NotGitRepository()
        words = self._words(reply.read(_MAX_PAGE_BYTES)) or reply.reason
        cause = f"HTTP {status}: {words}"
        if pause or status == 429:
            pause = pause or _BUSY_PAUSE_SECONDS
            remedy = f"The host is busy, so memd waits for {math.ceil(pause)} seconds."
            return cannot_sync(self._url, cause, remedy, pause)
        if status == 401:
            cause, pause = (
                f"it accepted no login that memd has; {cause}",
                _UNAUTHORIZED_PAUSE_SECONDS,
            )
            if is_push:
                return Denied(status, Refusal(cause, remedy=_LOGIN, pause_seconds=pause))
            return Denied(status, cannot_sync(self._url, cause, _LOGIN, pause))
        if status == 403:
            if is_push:
                return Denied(status, Refusal(cause, remedy=ASK_FOR_ACCESS))
            return Denied(status, cannot_sync(self._url, cause, ADDRESS))
        if status == 407:
            return ConnectionError(f"the proxy wants a login; {cause}")
        if status == 413 and is_push:
            return Refusal(cause)
        return cannot_sync(self._url, cause, RETRY)

    def _words(self, page: bytes) -> str:
        """A page's text, without any secret of the request that it repeats."""
        text = page[:_MAX_PAGE_BYTES].decode(errors="replace")
        if text.lstrip().startswith("<"):
            tags = r"(?is)<(script|style)\b.*?(</\1>|$)|<[^<>]*>"
            text = html.unescape(re.sub(tags, " ", text))
        for secret in filter(None, self._secrets):
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
        return text.strip()


def without_login(url: str) -> str:
    address = urlsplit(url)
    return address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()


def _pause_of(reply: urllib3.BaseHTTPResponse) -> float:
    with suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return min(urllib3.Retry().get_retry_after(reply) or 0.0, _MAX_PAUSE_SECONDS)
    return 0.0
