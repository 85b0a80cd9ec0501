"""The user's git settings, as git would see them in the store's project."""

import getpass
import io
import os
import re
import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from dulwich.config import (
    ConfigFile,
    StackedConfig,
    apply_instead_of,
    env_config,
    match_glob_pattern,
)

from memd.errors import ConfigError
from memd.repositories import WorkTree, config_files
from memd.sync.git.checkout import work_trees_around
from memd.sync.git.url_patterns import LOOSEST, closeness

_Conditions = dict[str, Callable[[str], bool]]


class Settings:
    """The store's `remote` counts as one of the project's, for includes that go by a remote."""

    def __init__(self, project: str | None, remote: str | None = None) -> None:
        tree = next(work_trees_around(Path(project)), None) if project else None
        remotes = [remote] if remote else []
        # dulwich evaluates these conditions only in a repository's own file.
        conditions: _Conditions = {
            "gitdir:": lambda glob: tree is not None and tree.matches(glob),
            "gitdir/i:": lambda glob: tree is not None and tree.matches(glob, str.lower),
            "onbranch:": lambda glob: _is_on_branch(tree, glob),
            "hasconfig:remote.*.url:": lambda glob: any(
                match_glob_pattern(url, glob) for url in remotes
            ),
        }
        self.files = _read(tree, conditions)  # the last one wins
        if any(on.startswith("hasconfig:") for on, _ in self.entries("includeif", "path")):
            # Such an include goes by the remotes of all files, also of those that come later.
            remotes += [url for _, url in self.entries("remote", "url")]
            self.files = _read(tree, conditions)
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

    def of_remote(self, url: str, name: str) -> str | None:
        """The setting `remote.*.NAME` of a remote that is at this URL."""
        for remote, address in self.entries("remote", "url"):
            if url in (self.url(address, push=False), self.url(address, push=True)):
                return self.get("remote", remote, name)
        return None

    def entries(self, section: str, name: str) -> Iterator[tuple[str, str]]:
        """Each subsection and value that a setting has, the weakest first."""
        for file in self.files:
            for key in file.sections():
                if os.fsdecode(key[0]).lower() == section:
                    subsection = os.fsdecode(b"".join(key[1:]))
                    for value in file[key].get_all(name.encode()):
                        yield subsection, os.fsdecode(value)

    def http_values(self, url: str, name: str) -> list[str]:
        """The values of `http.NAME` for a URL. None overrides one that names it more closely."""
        values, best = [], LOOSEST
        for pattern, value in self.entries("http", name):
            rank = closeness(pattern, url)
            if rank is not None and rank >= best:
                values.append(value)
                best = rank
        return values

    def http(self, url: str, name: str, variable: str = "") -> str | None:
        """The value of `http.NAME` for a URL, unless the environment's `variable` overrides it."""
        values = self.http_values(url, name)
        return os.environ.get(variable, values[-1] if values else None)

    def identity(self, role: Literal["author", "committer"] = "author") -> str:
        name = self._stated(role, "name") or self._stated("author", "name")
        email = self._stated(role, "email") or os.environ.get("EMAIL")
        email = email or self._stated("author", "email") or f"{_login()}@{socket.gethostname()}"
        name, email = (re.sub(r"[<>\x00-\x1f]", "", part).strip() for part in (name, email))
        return f"{name or _login()} <{email}>"

    def _stated(self, role: str, part: str) -> str:
        variable = os.environ.get(f"GIT_{role}_{part}".upper())
        return variable or self.get(role, part) or self.get("user", part) or ""


def since_reset(values: list[str]) -> list[str]:
    """In a setting that is a list, an empty value drops all before it."""
    kept: list[str] = []
    for value in values:
        kept = [*kept, value] if value else []
    return kept


def _read(tree: WorkTree | None, conditions: _Conditions) -> list[ConfigFile]:
    files = []
    for path in filter(os.path.isfile, config_files(tree)):
        try:
            files.append(ConfigFile.from_path(path, condition_matchers=conditions))
        except (ValueError, OSError) as error:
            raise ConfigError(f"Git's settings in {path} cannot be read. Mend them.") from error
    return [*files, _from_environment(conditions)]


def _from_environment(conditions: _Conditions) -> ConfigFile:
    text = io.BytesIO()  # dulwich follows includes only while it parses
    try:
        if given := env_config(os.environ):
            given.write_to_file(text)
        text.seek(0)
        return ConfigFile.from_file(text, condition_matchers=conditions)
    except (ValueError, KeyError) as error:
        raise ConfigError(
            "Git's settings in GIT_CONFIG_COUNT cannot be read. Each number below it needs a "
            "GIT_CONFIG_KEY_n such as user.name, and a GIT_CONFIG_VALUE_n."
        ) from error


def _is_on_branch(tree: WorkTree | None, glob: str) -> bool:
    branch = tree.branch() if tree else None
    return branch is not None and match_glob_pattern(branch, glob + "**" * glob.endswith("/"))


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "memd"
