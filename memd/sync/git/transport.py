"""Reaching a remote's address as git would: its proxy, certificates, ssh command and login."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote, urlparse, urlsplit

from dulwich.client import (
    GitClient,
    SSHGitClient,
    SubprocessGitClient,
    TCPGitClient,
    get_transport_and_path,
)

from memd.sync.addresses import is_http, is_local
from memd.sync.git.checks import CheckedClient
from memd.sync.git.over_http import HttpCall
from memd.sync.git.over_ssh import call_ssh
from memd.sync.git.settings import Settings

_T = TypeVar("_T")
# A helper or an agent must run out of time before the call does, or the network gets the blame.
_LOGIN_SHARE = 0.75


class _GitProtocolClient(CheckedClient, TCPGitClient):
    pass


class Transport:
    """`timeout` is the time that one call has, the search for a login included."""

    def __init__(self, settings: Settings, timeout: float) -> None:
        self.settings = settings
        self._login_seconds = timeout * _LOGIN_SHARE

    def call(self, url: str, action: Callable[[GitClient, bytes], _T]) -> _T:
        """Over http, `action` begins again for each login and after a redirect."""
        if is_local(url):
            return action(SubprocessGitClient(), os.fsencode(path_of(url)))
        if is_http(url):
            return HttpCall(url, self.settings, self._login_seconds, action).run()
        client, path = get_transport_and_path(url)
        if isinstance(client, SSHGitClient):
            return call_ssh(
                client, self.settings, self._login_seconds, lambda ssh: action(ssh, path.encode())
            )
        return action(_GitProtocolClient.from_parsedurl(urlparse(url)), path.encode())


def path_of(url: str) -> Path:
    """As for git, the path of a bare repository may leave out its `.git`."""
    path = Path(unquote(urlsplit(url).path) if url.startswith("file://") else url)
    return path if path.exists() else Path(f"{path}.git")
