"""The `.gitignore` files under a folder, applied as git applies them."""

import functools
import os
import re
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from memd.errors import TooLarge
from memd.records.encoding import rules_text
from memd.records.files import read_file, read_if_present
from memd.records.open_files import is_being_written
from memd.records.scan import ancestors

if TYPE_CHECKING:
    from dulwich.ignore import Pattern

IGNORE_FILE = ".gitignore"

# The patterns of one ignore file, last first, and what makes a path relative to its folder: a
# prefix to add and a number of bytes to cut.
Level = tuple[tuple["Pattern", ...], bytes, int]


class IgnoreFiles:
    """It reads each ignore file once, when first needed. Make a new one to see changes."""

    def __init__(self, root: Path, outer: Callable[[], list[Level]] = list) -> None:
        """`outer` gives the rules from above the root."""
        self._root = root
        self._outer = outer
        self._levels: dict[str, list[Level]] = {}

    def ignores(self, path: str, is_folder: bool) -> bool:
        """Judges one entry of a folder that is not ignored itself."""
        return is_ignored(self._levels_in(path.rpartition("/")[0]), path, is_folder)

    def _patterns_in(self, file: Path) -> tuple["Pattern", ...]:
        return patterns_in(file)

    def _levels_in(self, folder: str) -> list[Level]:
        """The ignore files that rule a folder's entries, the nearest first."""
        if (levels := self._levels.get(folder)) is None:
            levels = self._levels_in(folder.rpartition("/")[0]) if folder else self._outer()
            if own := self._patterns_in(self._root / folder / IGNORE_FILE):
                levels = [(own, b"", len(os.fsencode(folder)) + bool(folder)), *levels]
            self._levels[folder] = levels
        return levels


class IgnoredRecords(IgnoreFiles):
    """A store's ignored files. An ignore file that cannot be read whole ignores everything."""

    def __contains__(self, file: str) -> bool:
        folders = ancestors(file)
        return any(self.ignores(folder, True) for folder in folders) or self.ignores(file, False)

    def _patterns_in(self, file: Path) -> tuple["Pattern", ...]:
        file = Path(os.path.realpath(file))
        with suppress(OSError, TooLarge):
            data = read_if_present(file)
            if not is_being_written(file):
                return _compiled(data) if data else ()
        return _compiled(b"*")


def is_ignored(levels: list[Level], path: str, is_folder: bool) -> bool:
    encoded = os.fsencode(path)
    for patterns, prefix, cut in levels:
        seen = prefix + encoded[cut:]
        for pattern in patterns:
            if pattern.matches(seen, is_folder):
                return pattern.is_exclude
    return False


def patterns_in(file: Path) -> tuple["Pattern", ...]:
    try:
        return _compiled(read_file(file))
    except (OSError, TooLarge):
        return ()


@functools.lru_cache(maxsize=256)
def _compiled(data: bytes) -> tuple["Pattern", ...]:
    # Slow to import, and most stores have no ignore file.
    from dulwich.ignore import Pattern, read_ignore_patterns
    from dulwich.wildmatch import MalformedPattern

    patterns = []
    for line in read_ignore_patterns(BytesIO(rules_text(data).encode())):
        with suppress(MalformedPattern, re.error):  # git passes over it too
            patterns.append(Pattern(line))
    return tuple(reversed(patterns))
