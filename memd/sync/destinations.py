"""Where a store goes: a remote's name or address as a project means it, and the branch there."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from memd.config import SyncConfig
from memd.errors import InvalidInput
from memd.stores import layout
from memd.stores.projects import Project
from memd.sync import addresses

if TYPE_CHECKING:
    from memd.sync.git.settings import Settings

MEMORY_BRANCH = "memd"


class Destination(NamedTuple):
    remote: str
    branch: str

    @property
    def key(self) -> str:
        """Equal for two spellings of the address, and without any password."""
        return f"{addresses.place(self.remote)} {self.branch}"

    def is_used_by(self, sync: SyncConfig) -> bool:
        return sync.is_on and Destination(sync.remote or "", sync.branch).key == self.key


class ProjectRemotes:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.origin = self._anchored(project.origin) if project.origin else None

    def address(self, typed: str) -> str:
        """As for git, a remote's name goes before a folder's."""
        typed = typed.strip()
        if typed == "origin" and self.origin:
            return self.origin
        if addresses.is_path(typed) and "/" not in typed:
            if url := self._settings.get("remote", typed, "url"):
                return self._anchored(url)
            if typed in ("origin", "upstream"):
                raise InvalidInput(f"This repository has no remote {typed}. Give an address.")
        return self._anchored(typed)

    def holds_the_code(self, remote: str) -> bool:
        """Whether an address is that of the origin or, in a fork, of its upstream."""
        return any(self._are_one(remote, url) for url in (self.origin, self._upstream))

    def cautions(self, destination: Destination) -> list[str]:
        """What to know before sharing through the origin, as far as this clone can tell."""
        if not self._are_one(destination.remote, self.origin):
            return []
        notes = []
        if self._upstream and not self._are_one(destination.remote, self._upstream):
            notes.append(
                "The origin looks like a fork, and teammates with other forks would get none of "
                "this. `memd share --remote upstream` goes through "
                f"{addresses.masked(self._upstream)}."
            )
        if not self.has_fetched("refs/remotes/origin/"):
            notes.append(
                "This clone has seen no branch of the origin. If that is still empty, push your "
                f"code first, or {destination.branch} may become its default branch."
            )
        return notes

    def has_fetched(self, ref: str) -> bool:
        """Whether the clone has this ref or, if it ends with a slash, any below it."""
        common = self._project.tree.common
        if ref.endswith("/"):
            is_loose = any(files for _, _, files in os.walk(common / ref))
            if is_loose or (common / "reftable").is_dir():  # which cannot be read
                return True
        elif (common / ref).is_file():
            return True
        packed = common / "packed-refs"
        line = f" {ref}" if ref.endswith("/") else f" {ref}\n"
        return packed.is_file() and line.encode() in packed.read_bytes()

    @cached_property
    def _settings(self) -> "Settings":
        from memd.sync.git.settings import Settings  # slow to import, and seldom needed

        return Settings(str(self._project.root))

    @cached_property
    def _upstream(self) -> str | None:
        url = self._settings.get("remote", "upstream", "url")
        return self._anchored(url) if url else None

    def _are_one(self, remote: str, other: str | None) -> bool:
        if other is None:
            return False
        first, second = (self._settings.url(url, push=False) for url in (remote, other))
        return addresses.place(first) == addresses.place(second)

    def _anchored(self, remote: str) -> str:
        """No variable is expanded: a repository's files are not the user's own words."""
        if addresses.is_path(remote):
            return str(layout.real(os.path.expanduser(remote), self._project.root))
        return remote
