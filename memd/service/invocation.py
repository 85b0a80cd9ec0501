"""How another program starts this memd: it has neither the shell's PATH nor its variables."""

import os
import sys
from pathlib import Path

from memd.paths import absolute

_OWN = ("MEMD_HOME", "MEMD_BRAIN_PATH", "MEMD_CACHE_PATH", "MEMD_SOCKET")
_XDG = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")
_MODELS = ("HF_HOME", "HF_HUB_CACHE")
LOCATION_VARIABLES = (*_OWN, *_XDG, *_MODELS)


def program() -> list[str]:
    """Links are not resolved: pipx, uv and Homebrew keep theirs in place across upgrades."""
    for script in (Path(os.path.abspath(sys.argv[0])), Path(sys.executable).with_name("memd")):
        if script.name == "memd" and script.is_file() and os.access(script, os.X_OK):
            return [str(script)]
    return [sys.executable, "-P", "-m", "memd"]


def location_variables() -> dict[str, str]:
    """The variables that are set and that say where memd keeps things, as absolute paths."""
    moved = {name: str(absolute(v)) for name in (*_OWN, *_MODELS) if (v := os.environ.get(name))}
    return moved | {name: v for name in _XDG if os.path.isabs(v := os.environ.get(name, ""))}
