"""The stores that a `.memd.toml` names beside the project's own: further ones, and folders."""

import hashlib
import re
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

from memd import config
from memd.api.base import PlaceParams
from memd.errors import ConfigError, InvalidInput
from memd.paths import Paths
from memd.stores import layout
from memd.stores.config_file import ConfigFile
from memd.stores.open_stores import OpenStores
from memd.stores.projects import Project
from memd.stores.registration import unused_name
from memd.sync import addresses
from memd.sync.destinations import MEMORY_BRANCH, Destination, ProjectRemotes
from memd.sync.manifest import FILE, Manifest, Proposal


class Companion(NamedTuple):
    name: str
    path: Path
    destination: Destination | None  # `None` for a folder of the repository
    is_joined: bool

    @property
    def subject(self) -> str:
        return self.destination.key if self.destination else str(self.path)

    def register(self, document: MutableMapping[str, Any], project: Project) -> None:
        if self.is_joined:
            return
        table = config.table(document, "stores", self.name)
        is_new = "path" not in table
        table.setdefault("path", layout.for_config(self.path))
        table.pop("enabled", None)
        home = layout.for_config(project.lasting_root)
        if self.destination is None:
            table.setdefault("project", home)
            if is_new and not layout.is_in_repository(self.path):
                table["catalog"] = "none"  # memd adds no file to the repository
            return
        is_seen_everywhere = not (is_new or "project" in table or "used_in" in table)
        if not is_seen_everywhere and home not in table.setdefault("used_in", []):
            table["used_in"].append(home)
        remote, branch = self.destination
        config.table(table, "sync").update(backend="git", remote=remote, branch=branch)


class Companions:
    """A name in the file never takes over a store of the user's: only its remote identifies one."""

    def __init__(
        self, paths: Paths, config: ConfigFile, stores: OpenStores, project: Project
    ) -> None:
        self.notes: list[str] = []
        self._paths, self._project = paths, project
        self._tables = config.value.stores
        self._seen = [store.spec for store in stores.around(PlaceParams(cwd=str(project.root)))]
        self._names = {*stores.by_name, *self._tables}

    def of(self, manifest: Manifest) -> list[Companion]:
        found = [self._further(name, proposal) for name, proposal in manifest.stores.items()]
        folders = (folder for entry in manifest.include for folder in self._folders(entry))
        return found + [self._included(folder) for folder in dict.fromkeys(folders)]

    def named(self, manifest: Manifest, path: Path) -> Destination | None:
        """Where the file has the store in this folder go."""
        further = (self._further(name, proposal) for name, proposal in manifest.stores.items())
        return next((each.destination for each in further if each.path == path), None)

    def _further(self, name: str, proposal: Proposal) -> Companion:
        try:
            destination = self._destination(proposal)
        except InvalidInput as error:
            raise ConfigError(f"{FILE}: in [stores.{name}], {error}") from error
        for known, table in self._tables.items():
            if destination.is_used_by(table.sync):
                path = layout.configured_path(table, self._paths)
                is_seen = any(spec.name == known for spec in self._seen)
                as_spelled = Destination(table.sync.remote or "", table.sync.branch)
                return Companion(known, path, as_spelled, is_seen)
        # By the remote too, so that what was written for one team never goes to another.
        mark = hashlib.sha256(destination.key.encode()).hexdigest()[:8]
        path = layout.real(self._paths.projects.parent / "stores" / f"{name}-{mark}")
        if (given := self._name_for(path, name)) != name:
            self.notes.append(
                f"Your other store named {name} stays as it is, so this one is {given}."
            )
        return Companion(given, path, destination, False)

    def _destination(self, proposal: Proposal) -> Destination:
        remotes = ProjectRemotes(self._project)
        remote = remotes.address(proposal.remote or "origin")
        is_origin = addresses.place(remote) == addresses.place(remotes.origin or "")
        destination = Destination(
            remote, proposal.branch or (MEMORY_BRANCH if is_origin else "main")
        )
        addresses.check(*destination)
        return destination

    def _folders(self, entry: str) -> list[Path]:
        """From the project's root. An entry may have wildcards, as in `packages/*/adr`."""
        root, pattern = self._project.root, Path(entry.strip().replace("\\", "/"))
        refusal = ConfigError(
            f"{FILE}: `include` has {entry!r}. Name a folder inside the repository, from its root."
        )
        if pattern.is_absolute() or not pattern.parts or ".." in pattern.parts:
            raise refusal
        if "**" in entry or "\0" in entry:
            raise refusal
        folders = sorted(layout.real(path) for path in root.glob(str(pattern)) if path.is_dir())
        for folder in folders:  # it may be a link
            if root not in folder.parents or ".git" in folder.relative_to(root).parts:
                raise refusal
        if not folders:
            self.notes.append(f"{FILE} includes {entry}, which is no folder of this checkout.")
        return [folder.relative_to(root) for folder in folders]

    def _included(self, folder: Path) -> Companion:
        """Once for a project: from its first work tree, or from another of its clones."""
        for spec in self._seen:
            if spec.project and spec.path.parts[-len(folder.parts) :] == folder.parts:
                root = spec.path.parents[len(folder.parts) - 1]
                if (root / ".git").exists() and spec.path.is_dir():
                    return Companion(spec.name, spec.path, None, True)
        path = self._project.lasting_root / folder
        if not path.is_dir() or layout.real(path) != path:
            path = self._project.root / folder
        words = f"{self._project.lasting_root.name}/{folder}".lower()
        name = self._name_for(path, re.sub(r"\W+", "-", words)[-60:].strip("-") or "folder")
        return Companion(name, path, None, any(spec.name == name for spec in self._seen))

    def _name_for(self, path: Path, wanted: str) -> str:
        for name, table in self._tables.items():
            if layout.configured_path(table, self._paths) == path:
                return name
        name = unused_name(wanted, self._names)
        self._names.add(name)
        return name
