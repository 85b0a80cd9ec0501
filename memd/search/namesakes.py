"""Whether a short name such as `index.ts` could mean another file of a repository.

It looks for the name in the bytes of git's index. Parsing 50,000 entries would take a second.
"""

import functools
import mmap
import os
import re
from pathlib import Path

_PART_OF_A_NAME = re.compile(rb"[\w.-]")
_COMPRESSED_VERSION = (4).to_bytes(4)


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
        # This version leaves out what a path has in common with the one before, so the file's
        # own cannot be told from another's.
        is_tracked = entries[4:8] == _COMPRESSED_VERSION or entries.find(own) >= 0
        others = -1 if is_tracked else 0
        place = entries.find(end)
        while place >= 0 and others < 1:
            if not _PART_OF_A_NAME.match(entries[place - 1 : place]):
                others += 1
            place = entries.find(end, place + len(end))
    return others > 0
