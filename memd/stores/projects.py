"""Which project a folder belongs to. It reads git's files, and needs no git program."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

_ORIGIN = re.compile(r'^\s*\[(?i:remote)\s+"origin"\]([^\[]*)', re.MULTILINE)
_URL_KEY = re.compile(r'^\s*url\s*=\s*"?([^"\r\n]+)', re.MULTILINE | re.IGNORECASE)
_HOSTED = re.compile(
    r"[a-z][\w+.-]*://(?:[^/]*@)?(?P<host>[^/:]+)(?::\d*)?/(?P<path>.*)"
    r"|(?:[^/@]*@)?(?P<ssh_host>[^/:]+):(?!//)(?P<ssh_path>.*)"
)


class Project(NamedTuple):
    root: Path  # of the work tree that the folder is in
    slug: str  # alike for all clones and work trees
    origin: str | None


def project_of(folder: Path) -> Project | None:
    """`None` outside a repository."""
    folder = Path(os.path.realpath(folder))
    for root in (folder, *folder.parents):
        try:
            if common := common_git_folder(root):
                origin = _origin(common)
                main = common.parent if common.name == ".git" else common
                place = _address(origin, main) if origin else str(main)
                return Project(root, slug_of(place), origin)
        except OSError:
            continue
    return None


def slug_of(place: str) -> str:
    """Readable, with a hash: `acme/a-b` and `acme-a/b` must not share their memory."""
    words = re.sub(r"[^a-z0-9]+", "-", place.lower())[-60:].strip("-")
    return f"{words}-{hashlib.sha256(os.fsencode(place)).hexdigest()[:6]}".lstrip("-")


def common_git_folder(root: Path) -> Path | None:
    git = root / ".git"
    if git.is_file():  # a linked work tree or a submodule
        git = root / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
    if not os.path.lexists(git / "HEAD"):
        return None
    if (git / "commondir").is_file():
        git /= os.fsdecode((git / "commondir").read_bytes()).strip()
    return git.resolve()


def _origin(git: Path) -> str | None:
    text = (git / "config").read_text(errors="replace") if (git / "config").is_file() else ""
    urls = (_URL_KEY.search(section) for section in _ORIGIN.findall(text))
    return next((url[1].strip() for url in urls if url), None)


def _address(url: str, main: Path) -> str:
    """A remote's host and path, alike for ssh and https."""
    if hosted := _HOSTED.fullmatch(url):
        host, path = hosted["host"] or hosted["ssh_host"], hosted["path"] or hosted["ssh_path"]
        address = f"{host}/{(path or '').strip('/')}".lower()
    else:
        address = os.path.realpath(main / url.removeprefix("file://"))
    return address.removesuffix(".git").rstrip("/")
