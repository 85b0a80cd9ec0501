"""The addresses in a repository's git settings, as written and after `insteadOf`."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from memd.repositories import WorkTree, config_files

_REMOTE = re.compile(r'^[ \t]*\[(?i:remote)\s+"([^"\n]*)"\]([^\[]*)', re.MULTILINE)
_URL_KEY = re.compile(r'^[ \t]*url[ \t]*=[ \t]*"?([^"\r\n]+)', re.MULTILINE | re.IGNORECASE)
_MAY_HOLD_ALIAS = re.compile(rb"insteadof|\[include", re.IGNORECASE)


class Remotes:
    def __init__(self, tree: WorkTree) -> None:
        self.files = config_files(tree)  # the answers depend on these, also on the missing ones
        self.urls: dict[str, str] = {}  # by the remote's name, as written
        own = tree.common / "config"
        text = own.read_text(errors="replace") if own.is_file() else ""
        for name, section in _REMOTE.findall(text):
            if url := _URL_KEY.search(section):
                self.urls.setdefault(name, url[1].strip())
        self._tree = tree
        self._aliases: dict[str, str] = {}
        for file in list(self.files):
            with suppress(OSError, ValueError):  # git itself tells the user of a broken file
                if self.urls and _MAY_HOLD_ALIAS.search(file.read_bytes()):
                    self._read_aliases(file)

    def expanded(self, url: str) -> str:
        alias = max(filter(url.startswith, self._aliases), key=len, default=None)
        return url if alias is None else self._aliases[alias] + url.removeprefix(alias)

    def _read_aliases(self, file: Path) -> None:
        # Slow to import, and most people have no alias.
        from dulwich.config import ConfigFile, iter_instead_of, match_glob_pattern

        def is_git_folder(glob: str, fold: Callable[[str], str] = str) -> bool:
            if glob.startswith("./"):
                glob = f"{file.parent}{glob[1:]}"
            return self._tree.matches(glob, fold)

        def has_remote(glob: str) -> bool:
            return any(match_glob_pattern(url, glob) for url in self.urls.values())

        conditions: dict[str, Callable[[str], bool]] = {
            "gitdir:": is_git_folder,
            "gitdir/i:": lambda glob: is_git_folder(glob, str.lower),
            "hasconfig:remote.*.url:": has_remote,
        }
        settings = ConfigFile.from_path(file, file_opener=self._open, condition_matchers=conditions)
        for alias, address in iter_instead_of(settings):
            self._aliases.setdefault(alias, address)

    def _open(self, file: str | os.PathLike[str]) -> IO[bytes]:
        if Path(file) not in self.files:
            self.files.append(Path(file))
        return open(file, "rb")
