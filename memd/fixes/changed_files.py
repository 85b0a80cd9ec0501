"""Which files someone changed between two commands. `memd run` sees no editor at work."""

import os
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memd.stores.nesting import is_other_work_tree

_MAX_ENTRIES = 20_000
_GENERATED_FOLDERS = {"node_modules", "__pycache__", "target", "build", "dist", "venv", "vendor"}
_NO_EDITS = (
    *(".log", ".pyc", ".o", ".swp", ".swx", ".tmp", ".pid", ".out", "~", "_history"),
    *("-wal", "-shm", "-journal", ".DS_Store", ".viminfo"),
)


def changed_files(
    root: Path, period: tuple[float, float], apart: Sequence[Path]
) -> list[tuple[float, str]]:
    """The time and path of each. It stays out of `apart`, and gives up on the depths of a tree."""
    changed = []
    skipped = set(map(str, apart))
    folders, budget = deque([str(root)]), _MAX_ENTRIES
    while folders and budget > 0:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                budget -= 1
                if entry.path in skipped or entry.name.endswith(_NO_EDITS):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    is_aside = entry.name.startswith(".") or entry.name in _GENERATED_FOLDERS
                    if not (is_aside or is_other_work_tree(root, entry.path)):
                        folders.append(entry.path)
                    continue
                moment = entry.stat(follow_symlinks=False).st_ctime  # also moves on chmod and mv
                if period[0] < moment < period[1]:
                    changed.append((moment, entry.path))
    return sorted(changed)
