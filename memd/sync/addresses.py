"""The addresses of remotes: what kind one is, whether it is sound, and how to show it."""

import os
import re

from memd.errors import InvalidInput
from memd.paths import Paths
from memd.repositories import place_of

_SCHEMES = ("file", "git", "http", "https", "ssh", "git+ssh")
_SCHEME = re.compile(r"([A-Za-z][\w+.-]*)://")
# Where no `@` follows, these take the rest of the word, so that it is not searched again.
_PASSWORD = re.compile(r"(://[^\s/:@]*:)(?!\d+/)(?:(\S*@)|\S*)")
_TOKEN_AS_USER = re.compile(r"(https?://)[^\s/:@]{20,}(?=@|:(?!\d+/))(?:(@|\S*@)|\S*)")
_BAD_BRANCH = re.compile(
    r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(?:^|/)[.]|^[-/]|[/.]$|\.lock(?:/|$)"
)


def masked(text: str) -> str:
    """An address, or a message with addresses in it, without their passwords and tokens."""

    def starred(found: re.Match[str]) -> str:
        return f"{found[1]}***@" if found[2] else found[0]

    return _PASSWORD.sub(starred, _TOKEN_AS_USER.sub(starred, text))


def is_http(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def is_local(url: str) -> bool:
    """As for git, a colon before the first slash makes it a host's name."""
    return url.startswith("file://") or ":" not in url.partition("/")[0]


def place(url: str) -> str:
    """Equal for two spellings of one remote's address."""
    return place_of(url.lower())


def host_of(url: str) -> str:
    """What may fall silent as one: a host with its port, or the folder of a repository."""
    if is_local(url):
        return os.path.dirname(url.rstrip("/"))
    _, has_scheme, rest = url.partition("://")
    host = rest.partition("/")[0] if has_scheme else url.partition(":")[0]
    return host.rpartition("@")[2].lower()


def check(remote: str, branch: str) -> None:
    scheme = _SCHEME.match(remote)
    is_odd = remote.startswith("-") or not remote.isprintable() or re.match(r"\w+::", remote)
    if is_odd or not remote.strip() or (scheme and scheme[1].lower() not in _SCHEMES):
        raise InvalidInput(
            f"{masked(remote)!r} is no address that memd can sync with. Use a path, "
            "user@host:path, or a URL with ssh://, https://, http:// or git://."
        )
    if not branch or branch == "HEAD" or _BAD_BRANCH.search(branch):
        raise InvalidInput(f"{branch!r} is no name that git allows for a branch. Choose another.")


def is_path(remote: str) -> bool:
    return is_local(remote) and not remote.startswith(("file://", "-"))


def anchored(remote: str, paths: Paths) -> str:
    """A remote of the config, where a relative path starts at the config's folder."""
    if is_path(remote):
        return os.path.abspath(paths.config.parent / os.path.expanduser(os.path.expandvars(remote)))
    return remote
