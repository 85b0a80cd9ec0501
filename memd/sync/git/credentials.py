"""Passwords for http remotes, from where git would find them. Nothing here ever prompts."""

import netrc
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from memd.paths import xdg_folder
from memd.repositories import APPLE_GITS, HOMEBREWS, is_true
from memd.sync.git import programs
from memd.sync.git.failures import NeedsUser
from memd.sync.git.settings import Settings, since_reset
from memd.sync.git.url_patterns import closeness

_HELPER_FOLDERS = (
    *(f"{prefix}/libexec/git-core" for prefix in APPLE_GITS),
    *(f"{prefix}/opt/git/libexec/git-core" for prefix in HOMEBREWS),
)


class Login(NamedTuple):
    username: str
    password: str


class Sources(NamedTuple):
    """Where the logins for one URL come from."""

    url: str
    helpers: tuple[str, ...]
    username: str
    asks_by_path: bool

    @classmethod
    def of(cls, url: str, settings: Settings) -> "Sources":
        def values(name: str) -> list[str]:
            entries = settings.entries("credential", name)
            return [value for pattern, value in entries if _applies(pattern, url)]

        helpers = tuple(dict.fromkeys(since_reset(values("helper"))))
        username = unquote(urlsplit(url).username or "") or ["", *values("username")][-1]
        return cls(url, helpers, username, is_true(["", *values("usehttppath")][-1]))

    def logins(self, seconds: float) -> Iterator[Login]:
        """In git's order. A helper runs only when those before it have failed, for `seconds`.

        Helpers are only ever asked. A daemon that erased a password on one refusal, or stored one,
        would change the user's keychain behind their back.
        """
        address = urlsplit(self.url)
        yield from _from_netrc(address)
        question = {"protocol": address.scheme, "host": _host(address), "username": self.username}
        if self.asks_by_path:
            question["path"] = unquote(address.path).strip("/")
        for helper in self.helpers:
            if helper.split()[:1] == ["store"]:
                yield from _from_store(helper, address, self.username)
                continue
            answer = _ask(helper, question, seconds)
            if password := answer.get("password"):
                yield Login(answer.get("username", self.username), password)
            if is_true(answer.get("quit")):
                return


def _applies(pattern: str, url: str) -> bool:
    """Unlike those of `http.*`, these patterns may leave out the scheme or the host."""
    address = urlsplit(url)
    if pattern and "://" not in pattern:
        pattern = f"{address.scheme}://{pattern}"
    return pattern == f"{address.scheme}://" or closeness(pattern, url) is not None


def _ask(helper: str, question: dict[str, str], seconds: float) -> dict[str, str]:
    if helper.startswith("!"):
        command = helper[1:]
    elif helper.startswith(("/", "~")):
        command = helper
    else:
        command = f"git credential-{helper}" if shutil.which("git") else f"git-credential-{helper}"
    if any(not value.isprintable() for value in question.values()):
        return {}  # it could pass for another line of the question
    lines = "".join(f"{key}={value}\n" for key, value in question.items() if value)
    path = os.pathsep.join([*os.get_exec_path(), *_HELPER_FOLDERS])
    reply = programs.run(
        ["/bin/sh", "-c", f"{command} get"], seconds, f"{lines}\n".encode(), PATH=path
    )
    if reply.is_late:
        raise NeedsUser(
            f"Git's credential helper {_name(helper)} gave no login for {question['host']} within "
            f"{seconds:g} seconds; it may want a browser or a password. Log in with `git fetch` "
            "in a terminal, with a helper that stores the login."
        )
    pairs = (line.partition("=") for line in reply.output.decode(errors="replace").splitlines())
    return {key: value for key, _, value in pairs}


def _name(helper: str) -> str:
    """Only its program, since a helper's arguments or script may hold a password."""
    program = re.match(r"!?\s*([\w./~-]+)(?:\s+(?!\()|$)", helper)
    return f"`{program[1]}`" if program else "(a shell command)"


def _from_netrc(address: SplitResult) -> Iterator[Login]:
    with suppress(OSError, netrc.NetrcParseError, UnicodeError):
        file = netrc.netrc(os.environ.get("NETRC") or Path.home() / ".netrc")
        if found := file.authenticators(address.hostname or ""):
            yield Login(found[0], found[2])


def _from_store(helper: str, address: SplitResult, username: str) -> Iterator[Login]:
    """Git's `store` helper, read directly so that it works where there is no git."""
    own = helper.partition("--file")[2].strip("= ").strip("'\"")
    usual = [
        Path.home() / ".git-credentials",
        xdg_folder("XDG_CONFIG_HOME", ".config") / "git/credentials",
    ]
    for path in [Path(os.path.expandvars(own)).expanduser()] if own else usual:
        with suppress(OSError, ValueError):
            for stored in map(urlsplit, path.read_text().split()):
                login = Login(unquote(stored.username or ""), unquote(stored.password or ""))
                is_ours = (stored.scheme, _host(stored)) == (address.scheme, _host(address))
                if is_ours and username in ("", login.username):
                    yield login


def _host(address: SplitResult) -> str:
    return unquote(address.netloc.rpartition("@")[2]).lower()
