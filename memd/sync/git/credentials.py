"""Passwords for http remotes, from where git would find them. Nothing here ever prompts."""

import netrc
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from dulwich.credentials import urlmatch_credential_sections

from memd.paths import xdg_folder
from memd.sync.git.settings import Settings

NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_ASKPASS": "false",
}


class Login(NamedTuple):
    username: str
    password: str


def logins_for(url: str, settings: Settings) -> Iterator[Login]:
    """The logins to try, in git's order. A helper runs only when those before it have failed.

    Helpers are only ever asked. A daemon that erased a password on one refusal, or stored one,
    would change the user's keychain behind their back.
    """
    address = urlsplit(url)
    helpers: list[str] = []
    options = {"username": "", "usehttppath": ""}
    for file in settings.files:
        for section in urlmatch_credential_sections(file, url):
            for name, value in file.items(section):
                key, text = os.fsdecode(name).lower(), os.fsdecode(value)
                options[key] = text
                if key == "helper":
                    helpers = [*helpers, text] if text else []
    username = unquote(address.username or "") or options["username"]
    yield from _from_netrc(address)
    question = {"protocol": address.scheme, "host": _host(address), "username": username}
    if options["usehttppath"].lower() in ("true", "yes", "on", "1"):
        question["path"] = address.path.lstrip("/")
    for helper in helpers:
        if helper.split()[:1] == ["store"]:
            yield from _from_store(helper, address, username)
        elif password := (answer := _ask(helper, question)).get("password"):
            yield Login(answer.get("username", username), password)


def _ask(helper: str, question: dict[str, str]) -> dict[str, str]:
    if helper.startswith("!"):
        command = helper[1:]
    elif helper.startswith(("/", "~")):
        command = helper
    else:
        command = f"git credential-{helper}" if shutil.which("git") else f"git-credential-{helper}"
    if any("\n" in value for value in question.values()):
        return {}  # it would pass for another line of the question
    lines = "".join(f"{key}={value}\n" for key, value in question.items() if value)
    reply = subprocess.run(
        ["/bin/sh", "-c", f"{command} get"],
        input=f"{lines}\n".encode(),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    pairs = (line.partition("=") for line in reply.stdout.decode(errors="replace").splitlines())
    return {key: value for key, _, value in pairs}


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
