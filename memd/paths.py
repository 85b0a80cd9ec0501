"""memd's files and folders, as `Path`s."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from memd.environment import full_path, locations, xdg_base
from memd.errors import InvalidInput

MAX_SOCKET_BYTES = 103 if sys.platform == "darwin" else 107


class Paths(NamedTuple):
    config: Path
    brain: Path
    projects: Path
    state: Path
    cache: Path
    socket: Path

    @property
    def log(self) -> Path:
        return self.state / "daemon.log"

    @property
    def lock(self) -> Path:
        return self.state / "daemon.lock"

    @property
    def mcp_socket(self) -> Path:
        return Path(f"{self.socket}.mcp")

    def trash(self, store: str) -> Path:
        return self.state / "trash" / "1" / store  # 1 is the version of its format

    @classmethod
    def from_environment(cls) -> "Paths":
        return cls(**{name: Path(place) for name, place in locations().items()})


def xdg_folder(variable: str, default: str) -> Path:
    return Path(xdg_base(variable, default))


def absolute(path: str | os.PathLike[str]) -> Path:
    return Path(full_path(path))


def require_absolute(typed: str, parameter: str) -> Path:
    """A path from a request. The daemon cannot know where a relative one starts."""
    if not os.path.isabs(typed):
        raise InvalidInput(f"`{parameter}` must be an absolute path, not {typed!r}.")
    return Path(typed)


def optional_absolute(typed: str | None, parameter: str) -> Path | None:
    return require_absolute(typed, parameter) if typed else None
