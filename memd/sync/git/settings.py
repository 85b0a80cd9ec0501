"""The user's git settings, as git would see them in the store's project."""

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

from memd.errors import ConfigError
from memd.paths import xdg_folder
from memd.sync.git.checkout import work_trees_around


class Settings:
    def __init__(self, project: str | None) -> None:
        tree = next(work_trees_around(Path(project)), None) if project else None
        git_dir = str(tree.git) if tree else ""
        home = [xdg_folder("XDG_CONFIG_HOME", ".config") / "git/config", Path.home() / ".gitconfig"]
        paths = [
            *([] if os.environ.get("GIT_CONFIG_NOSYSTEM") else _system_files()),
            *([Path(own)] if (own := os.environ.get("GIT_CONFIG_GLOBAL")) else home),
            *([tree.common / "config"] if tree else []),
        ]
        # dulwich evaluates these conditions only in a repository's own file.
        conditions: dict[str, Callable[[str], bool]] = {
            "gitdir:": lambda glob: _matches(git_dir, glob, str),
            "gitdir/i:": lambda glob: _matches(git_dir, glob, str.lower),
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
        if push:
            for section in self.stack.sections():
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
