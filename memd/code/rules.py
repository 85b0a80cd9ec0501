"""Which files under a code root are indexed, and which folders are watched."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from dulwich.config import StackedConfig
from dulwich.ignore import default_user_ignore_filter_path

from memd.code.languages import language_of, suffix_of
from memd.records.ignoring import IGNORE_FILE, IgnoreFiles, Level, is_ignored, patterns_in
from memd.stores.nesting import is_other_work_tree
from memd.stores.projects import project_of

_NEVER_ENTERED = {"node_modules", "__pycache__", "site-packages"}
_HIDDEN_BUT_ENTERED = {".github", ".gitlab", ".circleci"}
_SETTINGS_SUFFIXES = {".yml", ".yaml", ".toml"}
# Files known to be of no use by their name, and keys, which must not reach an agent's prompt.
_NEVER_TAKEN = re.compile(
    r"(?:[.-]min\.[cm]?(?:js|css)|\.(?:js|css|ts)\.map|[.-]lock(?:\.json|\.yaml)?|^go\.sum|~"
    r"|\.(?:a|o|so|dll|dylib|exe|class|jar|py[co]|wasm|whl|zip|gz|xz|zst|bz2|pdf|log|swp|sqlite|db"
    r"|png|jpe?g|gif|webp|ico|svg|woff2?|[ot]tf|mp[34]|wav|pem|key|p12|pfx|env|tfstate)"
    r"|^id_(?:rsa|dsa|ecdsa|ed25519))\Z",
    re.IGNORECASE,
)


class CodeRules:
    """It reads each ignore file once, when first needed. Make a new one to see changes."""

    def __init__(self, root: Path, blocks: Callable[[str], bool], apart: Iterable[Path]) -> None:
        """`apart` are memd's own folders: indexing its index would never end."""
        self._root = root
        self._blocks = blocks
        self._apart = {str(f.relative_to(root)) for f in apart if f.is_relative_to(root)}
        self._ignores = IgnoreFiles(root, lambda: _outer(root)).ignores

    def enters(self, folder: str) -> bool:
        name = folder.rpartition("/")[2]
        hidden = name.startswith(".") and name not in _HIDDEN_BUT_ENTERED
        if hidden or name in _NEVER_ENTERED or folder in self._apart:
            return False
        if self._ignores(folder, is_folder=True) or self._blocks(f"{folder}/"):
            return False
        path = f"{self._root}/{folder}"
        return not (os.path.exists(f"{path}/pyvenv.cfg") or is_other_work_tree(self._root, path))

    def takes(self, file: str) -> bool:
        name = file.rpartition("/")[2]
        if name.startswith(".") and not _is_taken_though_hidden(name):
            return False
        return not (_NEVER_TAKEN.search(name) or self._ignores(file, False) or self._blocks(file))


def _is_taken_though_hidden(name: str) -> bool:
    """`.secrets.sh` and `.env.local.php` are source in form only."""
    language = language_of(name)
    if language is None:
        return suffix_of(name) in _SETTINGS_SUFFIXES
    return language.family != "shell" and not name.startswith(".env.")


def _outer(root: Path) -> list[Level]:
    """The rules from above the root: of its repository, and the user's own."""
    project = project_of(root)
    if project is None:
        return []
    top = project.root
    files = [(top, _users_ignore_file()), (top, project.tree.common / "info/exclude")]

    def seen_from(folder: Path) -> list[Level]:
        return [
            (patterns, os.fsencode(f"{folder}/".removeprefix(os.path.join(base, ""))), 0)
            for base, file in reversed(files)
            if (patterns := patterns_in(file))
        ]

    folder = top
    for name in root.relative_to(top).parts:
        files.append((folder, folder / IGNORE_FILE))
        if is_ignored(seen_from(folder), name, is_folder=True):
            return []  # the user asked for this folder, although the repository ignores it
        folder /= name
    return seen_from(root)


def _users_ignore_file() -> Path:
    try:
        config = StackedConfig.default()
    except (OSError, ValueError):
        config = StackedConfig([])
    return Path(os.path.realpath(os.path.expanduser(default_user_ignore_filter_path(config))))
