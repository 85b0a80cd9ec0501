"""Where memd keeps things, as the environment decides."""

import os
from pathlib import Path
from typing import NamedTuple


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

    @classmethod
    def from_environment(cls) -> "Paths":
        if home := _variable("MEMD_HOME"):
            config, data, state, cache = home, home, home / "state", home / "cache"
            socket = home / "memd.sock"
        else:
            config = xdg_folder("XDG_CONFIG_HOME", ".config") / "memd"
            data = xdg_folder("XDG_DATA_HOME", ".local/share") / "memd"
            state = xdg_folder("XDG_STATE_HOME", ".local/state") / "memd"
            cache = xdg_folder("XDG_CACHE_HOME", ".cache") / "memd"
            socket = state / "memd.sock"
        return cls(
            config=config / "config.toml",
            brain=_variable("MEMD_BRAIN_PATH") or data / "brain",
            projects=data / "projects",
            state=state,
            cache=_variable("MEMD_CACHE_PATH") or cache,
            socket=_variable("MEMD_SOCKET") or socket,
        )


def xdg_folder(variable: str, default: str) -> Path:
    """The folder that an XDG variable names. The standard says to ignore a relative one."""
    value = os.environ.get(variable, "")
    return Path(value) if os.path.isabs(value) else Path.home() / default


def absolute(path: str | os.PathLike[str]) -> Path:
    """A path as a user typed it, made independent of `~` and the working folder."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def _variable(name: str) -> Path | None:
    value = os.environ.get(name)
    return absolute(value) if value else None
