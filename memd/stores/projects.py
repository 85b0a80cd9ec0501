"""Which project a folder belongs to. It reads git's files, and needs no git program."""

import hashlib
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from memd.errors import StorageError
from memd.records.scan import UNSURE, state_of
from memd.repositories import WorkTree, place_of, work_tree_at
from memd.stores.remotes import Remotes

_SUBMODULE_PATH = re.compile(r"^[ \t]*+path[ \t]*+=(.*)", re.MULTILINE)
_MAX_CACHED = 1000


class Project(NamedTuple):
    root: Path  # of the work tree that the folder is in
    slug: str  # alike for all clones and work trees
    origin: str | None  # as written
    tree: WorkTree
    origin_slugs: tuple[str, ...] = ()  # `slug`, then that of the address before `insteadOf`
    upstream_slugs: tuple[str, ...] = ()
    superproject: "Project | None" = None  # if this is a submodule

    @property
    def home(self) -> Path:
        """Alike for all work trees. A project without an origin is named after it."""
        return self.tree.main or self.tree.common

    @property
    def lasting_root(self) -> Path:
        """The main work tree's, if there is one, since linked ones come and go."""
        return self.tree.main or self.root


class _Reading(NamedTuple):
    project: Project
    files: list[str]  # it holds while these stay as they are
    stamps: list[int | None]


_readings: dict[str, _Reading] = {}  # by a work tree's root


def project_of(folder: Path) -> Project | None:
    """`None` outside a repository, and in one that memd may not read."""
    try:
        return project_or_error(folder)
    except StorageError:
        return None


def project_or_error(folder: Path) -> Project | None:
    """For choosing a store, where a denied repository must not pass for none."""
    reading = _nearest(os.path.realpath(folder))
    return reading.project if reading else None


def slug_of(place: str) -> str:
    """Readable, with a hash: `acme/a-b` and `acme-a/b` must not share their memory."""
    words = re.sub(r"[^a-z0-9]+", "-", place.lower())[-60:].strip("-")
    return f"{words}-{hashlib.sha256(os.fsencode(place)).hexdigest()[:6]}".lstrip("-")


def _denial(folder: str) -> str:
    remedy = "Give the user who runs memd access to it and to its .git."
    if sys.platform == "darwin":
        remedy = (
            "Allow memd's Python under System Settings, Privacy & Security, Files and Folders "
            "or Full Disk Access, and run `memd stop`."
        )
    return f"The system denies memd access to {folder}, so it cannot tell the project. {remedy}"


def _nearest(folder: str) -> _Reading | None:
    root = folder
    while True:
        try:
            if reading := _reading_at(root):
                return reading
        except PermissionError as error:
            if root == folder or _is_ours(f"{root}/.git"):
                raise StorageError(_denial(root)) from error
        except OSError:
            pass
        if root == "/":
            return None
        root = os.path.dirname(root)


def _is_ours(git: str) -> bool:
    try:
        return os.lstat(git).st_uid == os.geteuid()
    except OSError:
        return False


def _reading_at(root: str) -> _Reading | None:
    os.lstat(f"{root}/.git")
    known = _readings.get(root)
    if known and UNSURE not in known.stamps and known.stamps == _stamps(known.files):
        return known
    reading = _read(Path(root))
    if reading:
        if len(_readings) >= _MAX_CACHED:
            _readings.clear()
        _readings[root] = reading
    return reading


def _read(root: Path) -> _Reading | None:
    tree = work_tree_at(root)
    if tree is None:
        if (root / ".git").is_dir():
            os.listdir(root / ".git")  # raises if it only seemed to have no HEAD
        return None
    remotes, home = Remotes(tree), tree.main or tree.common

    def slugs(remote: str) -> tuple[str, ...]:
        url = remotes.urls.get(remote)
        urls = [remotes.expanded(url), url] if url else []
        return tuple(dict.fromkeys(slug_of(place_of(each, home)) for each in urls))

    files = [*map(str, remotes.files), f"{tree.git}/HEAD"]
    if tree.git != root / ".git":
        files.append(f"{root}/.git")
    superproject = None
    if outer := _around(root):
        files += [*outer.files, f"{outer.project.root}/.gitmodules"]
        if _is_submodule(tree, outer.project.tree):
            superproject = outer.project
    own = slugs("origin")
    slug, origin = own[0] if own else slug_of(str(home)), remotes.urls.get("origin")
    project = Project(root, slug, origin, tree, own, slugs("upstream"), superproject)
    files = list(dict.fromkeys(files))
    return _Reading(project, files, _stamps(files))


def _around(root: Path) -> _Reading | None:
    try:
        return None if root == root.parent else _nearest(str(root.parent))
    except StorageError:
        return None


def _is_submodule(tree: WorkTree, outer: WorkTree) -> bool:
    if outer.git / "modules" in tree.git.parents:
        return True
    try:  # one that was a clone before it was added keeps its own .git folder
        listed = _SUBMODULE_PATH.findall((outer.root / ".gitmodules").read_text(errors="replace"))
    except OSError:
        return False
    paths = (path.strip().strip('"').removesuffix("/") for path in listed)
    return tree.root.relative_to(outer.root).as_posix() in paths


def _stamps(files: list[str]) -> list[int | None]:
    stamps: list[int | None] = []
    for file in files:
        try:
            stamps.append(state_of(os.stat(file)).stamp)
        except OSError:
            stamps.append(None)
    return stamps
