"""A look at the user's own repository, which memd never changes.

The daemon's own process may ask too, so dulwich is imported only where it is needed.
"""

import functools
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memd.records.files import is_markdown
from memd.repositories import WorkTree, work_tree_at


def work_trees_around(folder: Path) -> Iterator[WorkTree]:
    """The nearest comes first."""
    return filter(None, map(work_tree_at, (folder, *folder.parents)))


def tracking_repository(root: Path) -> Path | None:
    """The work tree of the user's that tracks a record under `root`, if there is one."""
    root = root.resolve()
    for top, git, _ in work_trees_around(root):
        with suppress(FileNotFoundError):
            status = (git / "index").stat()
            prefix = os.fsencode("".join(f"{part}/" for part in root.relative_to(top).parts))
            if _tracks(git / "index", prefix, (status.st_mtime_ns, status.st_size)):
                return top
    return None


def is_code_branch(project: str, branch: str) -> bool:
    """Whether the branch, here or as last fetched from origin, looks like the project's code.

    It does if it and HEAD have most of their top names in common. A local branch does in any
    case, unless it is named for memd.
    """
    from dulwich.errors import NotGitRepository
    from dulwich.objectspec import parse_tree
    from dulwich.refs import Ref
    from dulwich.repo import Repo

    def top_of(ref: str) -> set[bytes]:
        with suppress(KeyError):
            return set(parse_tree(repository, repository.refs[Ref(os.fsencode(ref))]))
        return set()

    with suppress(NotGitRepository), Repo.discover(project) as repository:
        head, local = top_of("HEAD"), top_of(f"refs/heads/{branch}")
        if local and not branch.startswith("memd"):
            return True
        tops = (local, top_of(f"refs/remotes/origin/{branch}"))
        return any(len(head & top) > max(len(head), len(top)) / 2 for top in tops)
    return False


@functools.lru_cache(64)
def _tracks(index: Path, prefix: bytes, _stamp: tuple[int, int]) -> bool:
    content = index.read_bytes()
    # Parsing a big index takes seconds. Up to version 3 it spells every path out in full.
    if content[7:8] in (b"\2", b"\3") and prefix not in content:
        return False
    from dulwich.index import Index

    try:
        paths = list(Index(index))
    except Exception:  # an extension that dulwich does not know
        return prefix in content
    return any(path.startswith(prefix) and is_markdown(os.fsdecode(path)) for path in paths)
