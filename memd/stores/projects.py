"""Which project a folder belongs to. It reads git's files, and needs no git program."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from memd.repositories import WorkTree, place_of, work_tree_at

_ORIGIN = re.compile(r'^\s*\[(?i:remote)\s+"origin"\]([^\[]*)', re.MULTILINE)
_URL_KEY = re.compile(r'^\s*url\s*=\s*"?([^"\r\n]+)', re.MULTILINE | re.IGNORECASE)


class Project(NamedTuple):
    root: Path  # of the work tree that the folder is in
    slug: str  # alike for all clones and work trees
    origin: str | None
    tree: WorkTree


def project_of(folder: Path) -> Project | None:
    """`None` outside a repository."""
    folder = Path(os.path.realpath(folder))
    for root in (folder, *folder.parents):
        try:
            if tree := work_tree_at(root):
                origin, main = _origin(tree.common), tree.main or tree.common
                place = place_of(origin, main) if origin else str(main)
                return Project(root, slug_of(place), origin, tree)
        except OSError:
            continue
    return None


def slug_of(place: str) -> str:
    """Readable, with a hash: `acme/a-b` and `acme-a/b` must not share their memory."""
    words = re.sub(r"[^a-z0-9]+", "-", place.lower())[-60:].strip("-")
    return f"{words}-{hashlib.sha256(os.fsencode(place)).hexdigest()[:6]}".lstrip("-")


def _origin(git: Path) -> str | None:
    text = (git / "config").read_text(errors="replace") if (git / "config").is_file() else ""
    urls = (_URL_KEY.search(section) for section in _ORIGIN.findall(text))
    return next((url[1].strip() for url in urls if url), None)
