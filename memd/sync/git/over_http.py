"""Calling an http remote: following it to where it has moved, and finding a login that it takes."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import unquote, urlsplit

from dulwich.client import GitClient

from memd.repositories import is_true
from memd.sync.git.connections import pool_for
from memd.sync.git.credentials import Login, Sources
from memd.sync.git.failures import NeedsUser, Refusal, RemoteError, cannot_sync
from memd.sync.git.http_client import Denied, HttpClient, Moved
from memd.sync.git.settings import Settings, since_reset
from memd.sync.git.url_patterns import port_of

_T = TypeVar("_T")
_MAX_REDIRECTS = 10
_NEW_ADDRESS = "If that is right, make it the store's remote."


class _Way(NamedTuple):
    url: str
    login: Login | None


# What worked last, for the life of the worker, so that a poll runs no helper and asks only once.
_ways: dict[Sources, _Way] = {}


class HttpCall(Generic[_T]):
    def __init__(
        self,
        url: str,
        settings: Settings,
        helper_seconds: float,
        action: Callable[[GitClient, bytes], _T],
    ) -> None:
        self._url, self._settings = url, settings
        self._helper_seconds, self._action = helper_seconds, action
        self._sources = Sources.of(url, settings)

    def run(self) -> _T:
        address = urlsplit(self._url)
        own = Login(unquote(address.username or ""), unquote(address.password or ""))
        # Taken out, so that any failure leaves it forgotten.
        url, login = _ways.pop(self._sources, _Way(self._url, own if any(own) else None))
        for _ in range(_MAX_REDIRECTS):
            try:
                return self._log_in(url, login)
            except Moved as moved:
                self._check_move(url, moved.url)
                url = moved.url
        raise cannot_sync(self._url, "it redirects without end", "Check the address.")

    def _log_in(self, url: str, first: Login | None) -> _T:
        is_trusted = self._is_same_host(url)
        tried: dict[Login | None, Denied] = {}
        try:
            for login in chain([first], self._logins(url)) if is_trusted else [None]:
                if login in tried:
                    continue
                try:
                    return self._attempt(_Way(url, login))
                except Denied as denied:
                    tried[login] = denied
                    if login is None and denied.status == 403:  # the host asks for no login
                        break
        except NeedsUser as waiting:
            if forbidden := next((d.error for d in tried.values() if d.status == 403), None):
                message = f"{forbidden} {waiting}"
                raise RemoteError(message, pause_seconds=waiting.pause_seconds) from waiting
            raise
        if not is_trusted:
            cause = f"it redirects to {url}, and memd sends no login to another host"
            raise cannot_sync(self._url, cause, _NEW_ADDRESS, tried[None].error.pause_seconds)
        # A 403 says more than a 401: that login was right, and lacks a permission.
        raise max(reversed(tried.values()), key=lambda denied: denied.status).error

    def _logins(self, url: str) -> Iterator[Login]:
        if url != self._url:
            yield from Sources.of(url, self._settings).logins(self._helper_seconds)
        if url == self._url or urlsplit(url).scheme != urlsplit(self._url).scheme:
            yield from self._sources.logins(self._helper_seconds)

    def _attempt(self, way: _Way) -> _T:
        with pool_for(way.url, self._settings) as pool:
            client = HttpClient(way.url, pool, self._headers(way.url), way.login)
            try:
                result = self._action(client, urlsplit(way.url).path.encode())
            except Refusal:  # of the commit, by a host that has let us in
                _ways[self._sources] = way
                raise
        _ways[self._sources] = way
        return result

    def _headers(self, url: str) -> list[str]:
        """They often hold a token, so another host gets none."""
        if not self._is_same_host(url):
            return []
        values = self._settings.http_values
        headers = since_reset(values(url, "extraHeader") or values(self._url, "extraHeader"))
        if agent := self._settings.http(url, "userAgent", "GIT_HTTP_USER_AGENT"):
            headers.append(f"User-Agent: {agent}")
        return headers

    def _is_same_host(self, url: str) -> bool:
        """Another port is another host, except on the way from http to https."""
        ours, other = urlsplit(self._url), urlsplit(url)
        is_upgrade = (ours.scheme, other.scheme) == ("http", "https")
        return ours.hostname == other.hostname and (is_upgrade or port_of(ours) == port_of(other))

    def _check_move(self, old: str, new: str) -> None:
        if not is_true(self._settings.http(self._url, "followRedirects") or "initial"):
            cause = f"it redirects to {new}, and git's http.followRedirects is off"
            raise cannot_sync(self._url, cause, _NEW_ADDRESS)
        if urlsplit(new).scheme not in ("https", urlsplit(old).scheme):
            raise cannot_sync(self._url, f"it redirects to {new}, which is not https", _NEW_ADDRESS)
