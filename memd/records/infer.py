"""Where infer (inference-gateway/cli) keeps its memory, and what it calls a project's folder.

Its settings depend on variables of the user's shell, which a service lacks. So `memd adopt` hands
those to the daemon, which remembers them.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from memd.paths import Paths
from memd.records import loose_yaml, state
from memd.records.encoding import decode

SETTINGS_FILE = ".infer/memory.yaml"
FOLDER_VARIABLE, BACKEND_VARIABLE = "INFER_MEMORY_DIR", "INFER_MEMORY_BACKEND_TYPE"

_VARIABLES_VERSION = 1
_MAX_SLUG = 64
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))", re.ASCII)
_VALUE_IN_USE = re.compile(r"""\b(?:dir|type)["']?\s*:\s*([^,\r\n]*)""")
_ORG_AND_REPOSITORY = re.compile(r"(?:https?://[^/]+/|git@[^:]+:)[^/]+/[^/]+")


class Settings(NamedTuple):
    folder: Path
    syncs: bool


def settings_in(base: Path, shell: Mapping[str, str] | None = None) -> Settings:
    """Those of a home or a project. Without `shell`, its remembered variables count."""
    if shell is None:
        shell = state.load(_variables_file(), _VARIABLES_VERSION, dict[str, str]) or {}
    variables = {**os.environ, **shell}
    text = _VARIABLE.sub(lambda found: variables.get(found[1] or found[2], ""), _text_in(base))
    values, _ = loose_yaml.load(text)
    backend = values.get("backend")
    kind = backend.get("type") if isinstance(backend, dict) else None
    folder = variables.get(FOLDER_VARIABLE) or values.get("dir")
    if not isinstance(folder, str) or not folder.strip():
        folder = "~/.infer/memory"
    return Settings(
        Path(os.path.realpath(base / os.path.expanduser(folder))),
        str(variables.get(BACKEND_VARIABLE) or kind).lower() == "git",
    )


def shell_variables() -> dict[str, str]:
    """Those of this process that the settings need. Others, such as a token, are left out."""
    used = " ".join(_VALUE_IN_USE.findall(_text_in(Path.home())))
    names = [braced or bare for braced, bare in _VARIABLE.findall(used)]
    found = {name: os.environ.get(name, "") for name in (*names, FOLDER_VARIABLE, BACKEND_VARIABLE)}
    if folder := found[FOLDER_VARIABLE]:
        found[FOLDER_VARIABLE] = os.path.abspath(os.path.expanduser(folder))
    return found


def remember(shell: Mapping[str, str]) -> None:
    state.save(_variables_file(), _VARIABLES_VERSION, shell)


def names_after_origin(origin: str | None) -> bool:
    """If not, infer names a project after the folder that it was started in."""
    return bool(origin and _ORG_AND_REPOSITORY.fullmatch(origin))


def slug_of(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:_MAX_SLUG].rstrip("-")


def _text_in(base: Path) -> str:
    try:
        return decode((base / SETTINGS_FILE).read_bytes()).text
    except OSError:
        return ""


def _variables_file() -> Path:
    return Paths.from_environment().state / "infer.json"
