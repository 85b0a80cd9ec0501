"""Which files under a code root are indexed, and which folders are watched."""

import functools
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from dulwich.config import StackedConfig
from dulwich.ignore import Pattern, default_user_ignore_filter_path, read_ignore_patterns
from dulwich.wildmatch import MalformedPattern

from memd.code.languages import language_of, suffix_of
from memd.errors import TooLarge
from memd.records.encoding import decode, with_newlines
from memd.records.files import read_file
from memd.stores.projects import common_git_folder, project_of

IGNORE_FILE = ".gitignore"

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

# The patterns of one ignore file, last first, and what makes a path relative to its folder: a
# prefix to add and a number of bytes to cut.
_Level = tuple[tuple[Pattern, ...], bytes, int]


class CodeRules:
    """It reads each ignore file once, when first needed. Make a new one to see changes."""

    def __init__(self, root: Path, blocks: Callable[[str], bool], apart: Iterable[Path]) -> None:
        """`apart` are memd's own folders: indexing its index would never end."""
        self._root = root
        self._blocks = blocks
        self._apart = {str(f.relative_to(root)) for f in apart if f.is_relative_to(root)}
        self._levels: dict[str, list[_Level]] = {}

    def enters(self, folder: str) -> bool:
        name = folder.rpartition("/")[2]
        hidden = name.startswith(".") and name not in _HIDDEN_BUT_ENTERED
        if hidden or name in _NEVER_ENTERED or folder in self._apart:
            return False
        if self._ignores(folder, is_folder=True) or self._blocks(f"{folder}/"):
            return False
        return not os.path.exists(f"{self._root}/{folder}/pyvenv.cfg")

    def takes(self, file: str) -> bool:
        name = file.rpartition("/")[2]
        if name.startswith(".") and not (
            language_of(name) or suffix_of(name) in _SETTINGS_SUFFIXES
        ):
            return False
        return not (_NEVER_TAKEN.search(name) or self._ignores(file, False) or self._blocks(file))

    def _ignores(self, path: str, is_folder: bool) -> bool:
        return _is_ignored(self._levels_in(path.rpartition("/")[0]), path, is_folder)

    def _levels_in(self, folder: str) -> list[_Level]:
        """The ignore files that rule a folder's entries, the nearest first."""
        if (levels := self._levels.get(folder)) is None:
            levels = self._levels_in(folder.rpartition("/")[0]) if folder else _outer(self._root)
            if own := _patterns_in(self._root / folder / IGNORE_FILE):
                levels = [(own, b"", len(os.fsencode(folder)) + bool(folder)), *levels]
            self._levels[folder] = levels
        return levels


def _is_ignored(levels: list[_Level], path: str, is_folder: bool) -> bool:
    encoded = os.fsencode(path)
    for patterns, prefix, cut in levels:
        seen = prefix + encoded[cut:]
        for pattern in patterns:
            if pattern.matches(seen, is_folder):
                return pattern.is_exclude
    return False


def _outer(root: Path) -> list[_Level]:
    """The rules from above the root: of its repository, and the user's own."""
    project = project_of(root)
    if project is None:
        return []
    top, git = project.root, common_git_folder(project.root)
    files = [(top, _users_ignore_file()), (top, (git or top) / "info/exclude")]

    def seen_from(folder: Path) -> list[_Level]:
        return [
            (patterns, os.fsencode(f"{folder}/".removeprefix(os.path.join(base, ""))), 0)
            for base, file in reversed(files)
            if (patterns := _patterns_in(file))
        ]

    folder = top
    for name in root.relative_to(top).parts:
        files.append((folder, folder / IGNORE_FILE))
        if _is_ignored(seen_from(folder), name, is_folder=True):
            return []  # the user asked for this folder, although the repository ignores it
        folder /= name
    return seen_from(root)


def _users_ignore_file() -> Path:
    try:
        config = StackedConfig.default()
    except (OSError, ValueError):
        config = StackedConfig([])
    return Path(os.path.realpath(os.path.expanduser(default_user_ignore_filter_path(config))))


def _patterns_in(file: Path) -> tuple[Pattern, ...]:
    try:
        return _compiled(read_file(file))
    except (OSError, TooLarge):
        return ()


@functools.lru_cache(maxsize=256)
def _compiled(data: bytes) -> tuple[Pattern, ...]:
    patterns = []
    for line in read_ignore_patterns(BytesIO(with_newlines(decode(data).text).encode())):
        with suppress(MalformedPattern, re.error):  # git passes over it too
            patterns.append(Pattern(line))
    return tuple(reversed(patterns))
