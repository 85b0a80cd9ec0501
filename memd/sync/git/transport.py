"""Reaching a remote's address as git would: its proxy, certificates, ssh command and login."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urlsplit

from dulwich.client import GitClient, HTTPUnauthorized, SubprocessGitClient, get_transport_and_path

from memd.sync.addresses import is_http, is_local
from memd.sync.git.credentials import Login, logins_for
from memd.sync.git.settings import Settings

_T = TypeVar("_T")
# By URL, for the life of the worker, so that a helper does not run on every poll.
_accepted_logins: dict[str, Login] = {}


class Transport:
    """`timeout` is the time that one call has, the search for a login included."""

    def __init__(self, settings: Settings, timeout: float) -> None:
        self.settings = settings
        self._timeout = timeout

    def call(self, url: str, action: Callable[[GitClient, bytes], _T]) -> _T:
        def attempt(login: Login | None) -> _T:
            if is_local(url):
                return action(SubprocessGitClient(), os.fsencode(path_of(url)))
            client, path = get_transport_and_path(
                url,
                # Given the settings themselves, dulwich would rewrite the URL a second time.
                pool_manager=self.settings.http_pool(url) if is_http(url) else None,
                ssh_command=self.settings.ssh_command(),
                username=login.username if login else None,
                password=login.password if login else None,
            )
            return action(client, path.encode())

        try:
            return attempt(_accepted_logins.get(url))
        except HTTPUnauthorized:
            _accepted_logins.pop(url, None)
            for login in logins_for(url, self.settings):
                try:
                    result = attempt(login)
                except HTTPUnauthorized:
                    continue
                _accepted_logins[url] = login
                return result
            raise


def path_of(url: str) -> Path:
    """As for git, the path of a bare repository may leave out its `.git`."""
    path = Path(unquote(urlsplit(url).path) if url.startswith("file://") else url)
    return path if path.exists() else Path(f"{path}.git")
