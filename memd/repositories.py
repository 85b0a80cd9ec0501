"""Where a work tree keeps its git files, and which repository an address leads to."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memd.environment import xdg_base

_HOSTED = re.compile(
    r"[a-z][\w+.-]*://(?:[^/]*@)?(?P<host>[^/:]{1,255}+)(?::\d*)?/(?P<path>.*)"
    r"|(?:[^/@]*@)?(?P<ssh_host>[^/:]+):(?!//)(?P<ssh_path>.*)"
)
_SCHEME_AND_USER = re.compile(r"^[\w+.-]+://(?:[^/]*@)?")

_CLONED = re.compile(r"\tclone: from (.+)")
_MADE_WITH_A_REPOSITORY = ("description", "info", "hooks", "objects/info")
# Apple's git and Homebrew's each have their own.
# Where a Mac's gits are. Their own settings name the keychain's helper, which lies beside them.
APPLE_GITS = (
    "/Applications/Xcode.app/Contents/Developer/usr",
    "/Library/Developer/CommandLineTools/usr",
)
HOMEBREWS = ("/opt/homebrew", "/usr/local")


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

    def matches(self, glob: str, fold: Callable[[str], str] = str) -> bool:
        """Whether git's `includeIf "gitdir:GLOB"` holds here."""
        from dulwich.config import match_glob_pattern  # slow to import, and seldom needed

        glob = os.path.expanduser(glob + "**" if glob.endswith("/") else glob)
        globs = [glob, os.path.realpath(glob)] if os.path.isabs(glob) else [f"**/{glob}"]
        return any(match_glob_pattern(fold(str(self.git)), fold(each)) for each in globs)

    def shallow_ends(self) -> list[str]:
        """The commits whose parents a shallow clone lacks."""
        try:
            return (self.common / "shallow").read_text(errors="replace").split()
        except FileNotFoundError:
            return []

    def head_stamp(self) -> tuple[int, ...]:
        """Changes with a commit, a switch, a merge or a reset."""
        return _times(self.git, ("HEAD", "logs/HEAD", "index", "reftable"))

    def birthmarks(self) -> tuple[int, ...]:
        """Times of files that git makes with a repository and seldom touches; 0 if missing."""
        return _times(self.common, _MADE_WITH_A_REPOSITORY)

    def cloned_from(self) -> str | None:
        """The address that `git clone` was given, for as long as the reflog keeps it."""
        try:
            with open(self.common / "logs/HEAD", errors="replace") as log:
                cloned = _CLONED.search(log.readline())
        except OSError:
            return None
        return cloned[1] if cloned else None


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


def config_files(tree: WorkTree | None) -> list[Path]:
    """Where git looks for settings. The last one wins."""
    variables, files = os.environ, list[str | Path]()
    if not is_true(variables.get("GIT_CONFIG_NOSYSTEM")):
        files += _system_files()
    if own := variables.get("GIT_CONFIG_GLOBAL"):
        files.append(own)
    else:
        files += [
            f"{xdg_base('XDG_CONFIG_HOME', '.config')}/git/config",
            Path.home() / ".gitconfig",
        ]
    if tree:
        files.append(tree.common / "config")
    return [Path(file) for file in files]


def is_true(value: str | None) -> bool:
    """As git reads a setting."""
    return (value or "").lower() not in ("", "false", "no", "off", "0")


def _system_files() -> list[str]:
    if own := os.environ.get("GIT_CONFIG_SYSTEM"):
        return [own]
    return [
        *(f"{prefix}/share/git-core/gitconfig" for prefix in APPLE_GITS),
        *(f"{prefix}/etc/gitconfig" for prefix in HOMEBREWS),
        "/etc/gitconfig",
    ]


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


def _times(folder: Path, files: tuple[str, ...]) -> tuple[int, ...]:
    times = []
    for file in files:
        try:
            times.append(os.lstat(f"{folder}/{file}").st_mtime_ns)
        except OSError:
            times.append(0)
    return tuple(times)
