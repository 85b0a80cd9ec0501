"""Where each store of an export goes on this machine.

The archive only suggests a folder. It is followed when that cannot put files among strangers, nor
make a store, and perhaps a synced one, of a folder that was never meant to be one.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memd.config import BRAIN, Config, StoreConfig
from memd.errors import InvalidInput
from memd.paths import Paths
from memd.records.rules import StoreRules
from memd.records.scan import scan
from memd.stores import layout
from memd.stores.adoption import slug_of
from memd.stores.projects import project_of
from memd.transfer.archive import PackedStore
from memd.transfer.settings import without_credentials

Remote = tuple[str, str]  # an address and a branch
_AGENTS_MEMORY = ((".bee", "store"), (".claude", "agent-memory"))


class Destination(NamedTuple):
    name: str
    path: Path
    note: str | None = None


@dataclass
class Placer:
    paths: Paths
    config: Config  # this machine's
    old_home: Path
    chosen: Mapping[str, str]  # folders that the user named, by store
    home: Path
    folders: dict[str, Path] = field(init=False)  # of the stores here, and of those placed so far

    def __post_init__(self) -> None:
        self.folders = {BRAIN: layout.real(self.paths.brain)}
        for name, table in self.config.stores.items():
            self.folders[name] = layout.configured_path(table, self.paths)

    def place(
        self, store: PackedStore, files: set[str], remote: Remote | None, project: Path | None
    ) -> Destination:
        if store.name == BRAIN:
            found = self._existing(BRAIN, store)
        elif store.kind == "project":
            found = self._project(store)
        else:
            found = self._named(store, files, remote, project)
        self.folders[found.name] = found.path
        return found

    def _existing(self, name: str, store: PackedStore) -> Destination:
        path = self.folders[name]
        if store.name in self.chosen and layout.real(self.chosen[store.name]) != path:
            raise InvalidInput(
                f"The store {name} is {path} here. To move it, change its path in the config."
            )
        return Destination(name, path)

    def _project(self, store: PackedStore) -> Destination:
        slug, note = Path(store.path).name, None
        if store.name in self.chosen:
            project = project_of(layout.real(self.chosen[store.name]))
            if project is None:
                raise InvalidInput(
                    f"{store.name} is a project's store. Name a git checkout for it."
                )
            slug = project.slug
        elif slug.startswith(".") or not slug:
            slug = store.name
        elif self.home != self.old_home and slug.startswith(slug_of(self.old_home).lower()[1:]):
            note = (
                f"{store.name} is of a repository without an origin, which memd knows by its path. "
                f"To bind it to its new place, import with --place {store.name}=CHECKOUT."
            )
        path = layout.project_store(self.paths, slug).path
        name = self._name_of(path) or slug
        return Destination(name, path, note)

    def _named(
        self, store: PackedStore, files: set[str], remote: Remote | None, project: Path | None
    ) -> Destination:
        chosen = store.name in self.chosen
        wanted = layout.real(self.chosen[store.name] if chosen else self._moved(Path(store.path)))
        same_folder = self._name_of(wanted)
        if same_folder and (chosen or self.may_join(same_folder, remote)):
            return Destination(same_folder, wanted)
        name, note = store.name, None
        while name in self.folders and not self.may_join(name, remote):
            name = f"{name[:80]}-imported" if name == store.name else _next_name(name)
            note = f"{store.name} here syncs with another remote, so the archive's is {name}."
        if name in self.folders:
            return self._existing(name, store)._replace(note=note)
        blocks_clone = project and project in wanted.parents and not project.exists()
        if chosen or (not same_folder and not blocks_clone and self._is_safe(wanted, files)):
            return Destination(name, wanted, note)
        spare = layout.real(self.paths.projects.parent / "stores" / name)
        return Destination(
            name,
            spare,
            f"{store.name} goes to {spare}, since memd does not take over {wanted} by itself. "
            f"For another folder, remove the store and import with --place {store.name}=FOLDER.",
        )

    def _name_of(self, path: Path) -> str | None:
        return next((name for name, folder in self.folders.items() if folder == path), None)

    def may_join(self, name: str, remote: Remote | None) -> bool:
        """Records must not reach a team that they were never shared with."""
        own = self.config.stores.get(name, StoreConfig()).sync
        return not own.remote or (without_credentials(own.remote), own.branch) == remote

    def _moved(self, path: Path) -> Path:
        if not path.is_relative_to(self.old_home):
            return path
        old, new = slug_of(self.old_home) + "-", slug_of(self.home) + "-"
        parts = path.relative_to(self.old_home).parts  # Claude Code and bee put paths in names
        return self.home.joinpath(*(new + p[len(old) :] if p.startswith(old) else p for p in parts))

    def _is_safe(self, path: Path, files: set[str]) -> bool:
        if self.home.is_relative_to(path) or any(
            path.is_relative_to(layout.real(own)) for own in (self.paths.state, self.paths.cache)
        ):
            return False
        if os.path.lexists(path) and not _is_empty_folder(path):
            present = scan(path, StoreRules()).files.keys()
            return bool(present) and present <= files  # a copy or a clone of the store
        if not path.is_relative_to(self.home):
            return False
        parts = path.relative_to(self.home).parts
        if layout.is_in_repository(path):
            return path.parent.parent.is_dir()  # else it would be in the way of `git clone`
        is_hidden = any(part.startswith(".") for part in parts)  # markdown there instructs tools
        return not is_hidden or parts[-1] == "memory" or parts[:2] in _AGENTS_MEMORY


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and os.access(path, os.R_OK) and not os.listdir(path)


def _next_name(name: str) -> str:
    stem = name.rstrip("0123456789")
    return f"{stem}{int(name.removeprefix(stem) or 1) + 1}"
