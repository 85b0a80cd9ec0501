"""Where memd keeps things, as the environment decides.

In plain strings: importing pathlib would add a tenth to the time of a shell search.
"""

import os


def locations() -> dict[str, str]:
    if home := _variable("MEMD_HOME"):
        config, data, state, cache = home, home, f"{home}/state", f"{home}/cache"
        socket = f"{home}/memd.sock"
    else:
        config = xdg_base("XDG_CONFIG_HOME", ".config") + "/memd"
        data = xdg_base("XDG_DATA_HOME", ".local/share") + "/memd"
        state = xdg_base("XDG_STATE_HOME", ".local/state") + "/memd"
        cache = xdg_base("XDG_CACHE_HOME", ".cache") + "/memd"
        socket = f"{state}/memd.sock"
    return {
        "config": f"{config}/config.toml",
        "brain": _variable("MEMD_BRAIN_PATH") or f"{data}/brain",
        "projects": f"{data}/projects",
        "state": state,
        "cache": _variable("MEMD_CACHE_PATH") or cache,
        "socket": _variable("MEMD_SOCKET") or socket,
    }


def heard_mark(state: str | os.PathLike[str], agent: str) -> str:
    """The file that an agent's hook leaves for `memd doctor`. The 1 is its format's version."""
    return os.path.join(state, "heard", "1", agent)


def xdg_base(variable: str, default: str) -> str:
    """The folder that an XDG variable names. The standard says to ignore a relative one."""
    value = os.environ.get(variable, "")
    return value if os.path.isabs(value) else os.path.expanduser(f"~/{default}")


def full_path(path: str | os.PathLike[str]) -> str:
    """A path as a user typed it, made independent of `~` and the working folder."""
    return os.path.abspath(os.path.expanduser(path))


def _variable(name: str) -> str | None:
    value = os.environ.get(name)
    return full_path(value) if value else None
