"""Finding the user's ssh agent from a daemon that lacks the shell's `SSH_AUTH_SOCK`."""

import os
import socket
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from memd.paths import Paths
from memd.service.ssh_hint import LINK, VARIABLE

_IN_RUNTIME_FOLDER = (
    "ssh-agent.socket",
    "openssh_agent",
    "ssh-agent",
    "gcr/ssh",
    "keyring/ssh",
    "gnupg/S.gpg-agent.ssh",
)
_IN_TEMPORARY_FOLDER = ("ssh-*/agent.*", "com.apple.launchd.*/Listeners")
_REQUEST_IDENTITIES, _IDENTITIES_ANSWER = 11, 12
_ANSWER_SECONDS = 0.3


def candidates(paths: Paths, environment: Mapping[str, str]) -> Iterator[Path]:
    """Where an agent may be, the likeliest first."""
    with suppress(OSError):
        yield (paths.state / LINK).readlink()
    if inherited := environment.get(VARIABLE):
        yield Path(inherited)
    if runtime := environment.get("XDG_RUNTIME_DIR"):
        yield from (Path(runtime, name) for name in _IN_RUNTIME_FOLDER)
    yield from _newest_first(Path.home().glob(".ssh/agent/*"))
    if environment.get("MEMD_SERVICE"):  # any other daemon had a shell's environment to go by
        temporary = Path(environment.get("TMPDIR", "/tmp"))
        yield from _newest_first(p for name in _IN_TEMPORARY_FOLDER for p in temporary.glob(name))


def choose(places: Iterable[Path]) -> tuple[Path, int] | None:
    """The first agent that holds keys, else the first that answers; with its number of keys."""
    empty = None
    for place in places:
        keys = _count_keys(place)
        if keys:
            return place, keys
        if keys == 0:
            empty = empty or (place, 0)
    return empty


def is_listening(place: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as link, suppress(OSError):
        link.settimeout(_ANSWER_SECONDS)
        link.connect(str(place))
        return True
    return False


def _count_keys(place: Path) -> int | None:
    """`None` unless an agent of this user's answers there."""
    with socket.socket(socket.AF_UNIX) as link, suppress(OSError, struct.error):
        if place.stat().st_uid == os.geteuid():
            link.settimeout(_ANSWER_SECONDS)
            link.connect(str(place))
            link.sendall(struct.pack(">IB", 1, _REQUEST_IDENTITIES))
            with link.makefile("rb") as answer:
                _, kind, keys = struct.unpack(">IBI", answer.read(9))
            return int(keys) if kind == _IDENTITIES_ANSWER else None
    return None


def _newest_first(places: Iterable[Path]) -> list[Path]:
    dated = []
    for place in places:
        with suppress(OSError):
            dated.append((place.stat().st_mtime, place))
    return [place for _, place in sorted(dated, reverse=True)]
