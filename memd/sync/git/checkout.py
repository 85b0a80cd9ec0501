"""A look at the user's own repository, which memd never changes.

The daemon's own process may ask too, so dulwich is imported only where it is needed.
"""

import functools
import os
from contextlib import suppress
from pathlib import Path

from memd.records.files import is_markdown


def tracking_repository(root: Path) -> Path | None:
    """The work tree of the user's that tracks a record under `root`, if there is one."""
    root = root.resolve()
    for top in (root, *root.parents):
        if (top / ".git").exists() and (git_dir := git_dirs(top)[0]):
            with suppress(FileNotFoundError):
                status = (git_dir / "index").stat()
                prefix = os.fsencode("".join(f"{part}/" for part in root.relative_to(top).parts))
                if _tracks(git_dir / "index", prefix, (status.st_mtime_ns, status.st_size)):
                    return top
    return None


def local_branches(project: str) -> set[str]:
    from dulwich.errors import NotGitRepository
    from dulwich.repo import Repo

    with suppress(NotGitRepository), Repo.discover(project) as repository:
        refs = (os.fsdecode(ref) for ref in repository.refs.allkeys())
        return {ref.removeprefix("refs/heads/") for ref in refs if ref.startswith("refs/heads/")}
    return set()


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


def git_dirs(folder: Path) -> tuple[Path | None, Path | None]:
    """A work tree's own git folder and the one that it shares, without opening the repository."""
    for top in (folder, *folder.parents):
        git_dir = top / ".git"
        if git_dir.is_file():
            git_dir = top / git_dir.read_text().removeprefix("gitdir:").strip()
        if git_dir.is_dir():
            link = git_dir / "commondir"
            common = git_dir / link.read_text().strip() if link.is_file() else git_dir
            return git_dir.resolve(), common.resolve()
    return None, None
