"""Where a work tree keeps its git files, and which repository an address leads to."""

import os
import re
from pathlib import Path
from typing import NamedTuple

_HOSTED = re.compile(
    r"[a-z][\w+.-]*://(?:[^/]*@)?(?P<host>[^/:]+)(?::\d*)?/(?P<path>.*)"
    r"|(?:[^/@]*@)?(?P<ssh_host>[^/:]+):(?!//)(?P<ssh_path>.*)"
)
_SCHEME_AND_USER = re.compile(r"^[\w+.-]+://(?:[^/]*@)?")


class WorkTree(NamedTuple):
    root: Path
    git: Path  # its own folder, with HEAD and the index
    common: Path  # what all work trees of the repository share, such as the config

    @property
    def main(self) -> Path | None:
        """The repository's first work tree. A submodule or a bare repository names none."""
        return self.common.parent if self.common.name == ".git" else None

    def branch(self) -> str | None:
        """By the file HEAD alone. `None` if that is detached, or is kept in a reftable."""
        try:
            head = (self.git / "HEAD").read_text(errors="replace").strip()
        except OSError:
            return None
        name = head.removeprefix("ref: refs/heads/")
        return None if name in (head, ".invalid") else name

    def shallow_ends(self) -> list[str]:
        """The commits whose parents a shallow clone lacks."""
        try:
            return (self.common / "shallow").read_text(errors="replace").split()
        except FileNotFoundError:
            return []

    def head_stamp(self) -> tuple[int, ...]:
        """Changes with a commit, a switch, a merge or a reset."""
        stamps = []
        for file in ("HEAD", "logs/HEAD", "index", "reftable"):
            try:
                stamps.append(os.stat(f"{self.git}/{file}").st_mtime_ns)
            except OSError:
                stamps.append(0)
        return tuple(stamps)


def work_tree_at(root: Path) -> WorkTree | None:
    """`None` unless this very folder is the top of one."""
    git = root / ".git"
    if git.is_file():  # a linked work tree or a submodule
        git = root / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
    if not os.path.lexists(git / "HEAD"):
        return None
    common = git
    if (git / "commondir").is_file():
        common /= os.fsdecode((git / "commondir").read_bytes()).strip()
    return WorkTree(root, git.resolve(), common.resolve())


def place_of(url: str, base: Path | None = None) -> str:
    """A remote's host and path, alike for ssh and https. A local path is resolved from `base`.

    The names of projects' folders are made from this, so with a `base` its result must not change.
    """
    if hosted := _HOSTED.fullmatch(url):
        host, path = hosted["host"] or hosted["ssh_host"], hosted["path"] or hosted["ssh_path"]
        place = f"{host}/{(path or '').strip('/')}".lower()
    elif base:
        place = os.path.realpath(base / url.removeprefix("file://"))
    else:
        place = _SCHEME_AND_USER.sub("", url).rstrip("/")
    return place.removesuffix(".git").rstrip("/")
