"""The user's git settings, as git would see them in the store's project."""

import functools
import getpass
import os
import re
import shlex
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from dulwich.client import default_urllib3_manager
from dulwich.config import ConfigFile, StackedConfig, apply_instead_of, match_glob_pattern
from dulwich.errors import NotGitRepository
from dulwich.index import Index
from dulwich.repo import Repo

from memd.errors import ConfigError
from memd.paths import xdg_folder
from memd.records.files import is_markdown


class Settings:
    def __init__(self, project: str | None) -> None:
        git_dir, common_dir = _git_dirs(Path(project)) if project else (None, None)
        home = [xdg_folder("XDG_CONFIG_HOME", ".config") / "git/config", Path.home() / ".gitconfig"]
        paths = [
            *([] if os.environ.get("GIT_CONFIG_NOSYSTEM") else _system_files()),
            *([Path(own)] if (own := os.environ.get("GIT_CONFIG_GLOBAL")) else home),
            *([common_dir / "config"] if common_dir else []),
        ]
        # dulwich evaluates these conditions only in a repository's own file.
        conditions: dict[str, Callable[[str], bool]] = {
            "gitdir:": lambda glob: _matches(str(git_dir or ""), glob, str),
            "gitdir/i:": lambda glob: _matches(str(git_dir or ""), glob, str.lower),
        }
        self.files: list[ConfigFile] = []  # the last one wins
        for path in filter(os.path.isfile, paths):
            try:
                self.files.append(ConfigFile.from_path(path, condition_matchers=conditions))
            except (ValueError, OSError) as error:
                raise ConfigError(f"Git's settings in {path} cannot be read. Mend them.") from error
        self.stack = StackedConfig(self.files[::-1])

    def get(self, *key: str) -> str | None:
        with suppress(KeyError):
            return os.fsdecode(self.stack.get(tuple(map(os.fsencode, key[:-1])), key[-1]))
        return None

    def url(self, remote: str, *, push: bool) -> str:
        """Where `remote` really is, after `pushurl`, `pushInsteadOf` and `insteadOf`."""
        for section in self.stack.sections() if push else ():
            key = tuple(map(os.fsdecode, section))
            is_ours = key[0] == "remote" and self.get(*key, "url") == remote
            if is_ours and (pushed := self.get(*key, "pushurl")):
                return apply_instead_of(self.stack, pushed)
        rewritten = apply_instead_of(self.stack, remote, push=push)
        return os.path.expanduser(rewritten)

    def identity(self) -> str:
        name = os.environ.get("GIT_AUTHOR_NAME") or self.get("user", "name") or ""
        email = os.environ.get("GIT_AUTHOR_EMAIL") or self.get("user", "email")
        email = email or os.environ.get("EMAIL") or f"{_login()}@{socket.gethostname()}"
        name, email = (re.sub(r"[<>\x00-\x1f]", "", part).strip() for part in (name, email))
        return f"{name or _login()} <{email}>"

    def http_pool(self, url: str) -> Any:
        """Connections that follow the `http.*` settings: proxy, certificates and headers."""
        return default_urllib3_manager(self.stack, base_url=url)

    def ssh_command(self) -> str:
        """A command line for dulwich that runs the user's own through a shell, as git does."""
        command = os.environ.get("GIT_SSH_COMMAND") or self.get("core", "sshCommand")
        command = command or shlex.quote(os.environ.get("GIT_SSH") or "ssh")
        return shlex.join(["/bin/sh", "-c", f'{command} "$@"', "ssh", "-o", "BatchMode=yes"])


def tracking_repository(root: Path) -> Path | None:
    """The work tree of the user's that tracks a record under `root`, if there is one."""
    root = root.resolve()
    for top in (root, *root.parents):
        if (top / ".git").exists() and (git_dir := _git_dirs(top)[0]):
            with suppress(FileNotFoundError):
                status = (git_dir / "index").stat()
                prefix = os.fsencode("".join(f"{part}/" for part in root.relative_to(top).parts))
                if _tracks(git_dir / "index", prefix, (status.st_mtime_ns, status.st_size)):
                    return top
    return None


def local_branches(project: str) -> set[str]:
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
    try:
        paths = list(Index(index))
    except Exception:  # an extension that dulwich does not know
        return prefix in content
    return any(path.startswith(prefix) and is_markdown(os.fsdecode(path)) for path in paths)


def _git_dirs(folder: Path) -> tuple[Path | None, Path | None]:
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


def _matches(git_dir: str, glob: str, fold: Callable[[str], str]) -> bool:
    glob = os.path.expanduser(glob) + "**" * glob.endswith("/")
    globs = (glob, os.path.realpath(glob)) if glob.startswith("/") else (f"**/{glob}",)
    return bool(git_dir) and any(match_glob_pattern(fold(git_dir), fold(g)) for g in globs)


def _system_files() -> list[Path]:
    if own := os.environ.get("GIT_CONFIG_SYSTEM"):
        return [Path(own)]
    # On a Mac, the keychain's credential helper is named in the file of Apple's or Homebrew's git.
    return [
        Path("/Library/Developer/CommandLineTools/usr/share/git-core/gitconfig"),
        Path("/opt/homebrew/etc/gitconfig"),
        Path("/usr/local/etc/gitconfig"),
        Path("/etc/gitconfig"),
    ]


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "memd"
