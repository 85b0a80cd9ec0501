"""The files that a checkout has now, committed or not, and which of them a name fits."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memd.checkout.git import Git, GitFailed, fields_of
from memd.repositories import work_tree_at

MAX_FILE_BYTES = 2**20
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}  # in the lines of `git status`


class Status(NamedTuple):
    """Two are equal if nothing has happened in between."""

    head: str | None  # `None` before the first commit
    changed: dict[str, str]  # files that are new or edited, each with a stamp of its content
    deleted: frozenset[str]


class Tree(NamedTuple):
    blobs: dict[str, str]  # by path, with the files of submodules that are checked out
    submodules: tuple[str, ...]


class PathSet:
    """Files and their folders, to be found by any end of their path."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = set(files)
        self.folders: set[str] = set()
        for path in self.files:
            while (path := path.rpartition("/")[0]) and path not in self.folders:
                self.folders.add(path)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self.files | self.folders:
            self._by_name[path.rpartition("/")[2]].append(path)
        self.stems = {name.partition(".")[0] for name in self._by_name}

    def fitting(self, name: str) -> list[str]:
        paths = self._by_name.get(name.rpartition("/")[2], ())
        return [path for path in paths if path == name or path.endswith(f"/{name}")]

    def has_stem(self, name: str) -> bool:
        """Whether the name is a file's without its extension, as in an import."""
        if name.rpartition("/")[2] not in self.stems:
            return False
        return any(f"/{name}." in f"/{path}" for path in self.files)


def read_status(git: Git, folder: str = "") -> Status:
    """Of the whole work tree, or of one folder."""
    # A repository of dotfiles has the whole home for its untracked files.
    untracked = "normal" if git.root == Path.home() else "all"
    output = git.run_on_files(
        *("--literal-pathspecs", "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind"),
        *(f"--untracked-files={untracked}", "--no-renames", "--ignore-submodules=dirty"),
        *(("--", folder) if folder else ()),
    )
    head, changed, deleted = None, {}, set()
    for line in fields_of(output):
        if line.startswith("# branch.oid ") and not line.endswith("(initial)"):
            head = line.split()[-1]
        elif line[0] in _FIELDS_BEFORE_PATH:
            path = line.split(" ", _FIELDS_BEFORE_PATH[line[0]])[-1].rstrip("/")
            try:
                stat = os.lstat(f"{git.root}/{path}")
                changed[path] = f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size}"
            except OSError:
                deleted.add(path)
    return Status(head, changed, frozenset(deleted))


def read_tree(git: Git, commit: str) -> Tree:
    """It holds the files that a sparse checkout leaves out, too."""
    blobs, submodules = {}, []
    for line in fields_of(git.run("ls-tree", "-r", "-z", commit)):
        entry, _, path = line.partition("\t")
        _, kind, blobs[path] = entry.split()
        if kind == "commit":
            submodules.append(path)
    for folder in submodules:
        with suppress(GitFailed, OSError):
            if work_tree_at(git.root / folder):
                inner = read_tree(git.at(git.root / folder), "HEAD")
                blobs.update((f"{folder}/{path}", blob) for path, blob in inner.blobs.items())
    return Tree(blobs, tuple(submodules))


def versions_of(tree: Tree, status: Status) -> dict[str, str]:
    """Each file that is there now, with its blob or else its stamp."""
    kept = {path: blob for path, blob in tree.blobs.items() if path not in status.deleted}
    return kept | status.changed


def ignored_among(git: Git, paths: Iterable[str]) -> set[str]:
    # With ./ in front, no name is read as a pathspec's magic.
    asked = "".join(f"./{path}\0" for path in paths)
    if not asked:
        return set()
    # It stops with 128 at a path that now leads through a symbolic link.
    command = ("-c", "core.excludesFile=/dev/null", "check-ignore", "--no-index", "--stdin", "-z")
    found = git.run(*command, input=asked, fine=(0, 1, 128))
    return {path.removeprefix("./") for path in fields_of(found)}


def content_of(root: Path, path: str, max_bytes: int = MAX_FILE_BYTES) -> bytes | None:
    """`None` if there is no such file. One that is large, or no regular file, is empty."""
    try:
        descriptor = os.open(f"{root}/{path}", os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return b""
    try:
        size = os.fstat(descriptor).st_size
        return os.read(descriptor, size) if size <= max_bytes else b""
    except OSError:
        return b""
    finally:
        os.close(descriptor)
