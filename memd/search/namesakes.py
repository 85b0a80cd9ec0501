"""Whether a short name such as `index.ts` could mean another file of a repository.

It looks for the name in the bytes of git's index. Parsing 50,000 entries would take a second.
"""

import functools
import mmap
import os
import re
from pathlib import Path

_PART_OF_A_NAME = re.compile(rb"[\w.-]")


def has_namesake(git_index: Path, path: str, name: str) -> bool:
    """Whether a tracked file other than the one at `path` has a path that ends in `name`."""
    try:
        return _has_namesake(git_index, git_index.stat().st_mtime_ns, path, name)
    except (OSError, ValueError):  # nothing is tracked yet
        return False


@functools.lru_cache(maxsize=1000)
def _has_namesake(git_index: Path, _modified: int, path: str, name: str) -> bool:
    own, end = os.fsencode(path) + b"\0", os.fsencode(name) + b"\0"
    with git_index.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as entries:
        place = entries.find(end)
        while place >= 0:
            before, stop = entries[place - 1 : place], place + len(end)
            own_start = stop - len(own)
            is_own = entries[own_start:stop] == own and entries[own_start - 1 : own_start] != b"/"
            if not is_own and not _PART_OF_A_NAME.match(before):
                return True
            place = entries.find(end, stop)
    return False
