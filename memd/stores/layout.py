"""Which stores there are, and where their folders lie."""

import dataclasses
import functools
import hashlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from memd.api.stores import Catalog
from memd.config import BRAIN, Config, Guidance, StoreConfig, SyncConfig, is_store_name
from memd.errors import InvalidInput
from memd.paths import Paths
from memd.stores.projects import project_of, slug_of


@dataclasses.dataclass(frozen=True)
class StoreSpec:
    name: str
    path: Path
    # folder: one that a client named in MEMD_STORE_DIR
    kind: Literal["named", "brain", "project", "folder"] = "named"
    project: str | None = None  # a slug or, for a project outside git, its folder
    catalog: Catalog = "auto"
    sync: SyncConfig = dataclasses.field(default_factory=SyncConfig)
    guidance: Guidance = "all"
    used_in: tuple[str, ...] = ()  # projects, named as in `project`, that see it and do not own it
    user_folders: tuple[Path, ...] = ()  # the config's `used_in`
    project_folder: Path | None = None  # the config's `project`
    also_of: tuple[str, ...] = ()  # further slugs that the user has said are its project
    not_of: tuple[str, ...] = ()  # slugs of projects that memd was unsure of, until the user chose

    @functools.cached_property
    def key(self) -> str:
        """Names the store's cache and sync state, which must not pass to another folder."""
        return f"{self.name}-{hashlib.sha256(bytes(self.path)).hexdigest()[:8]}"

    @property
    def is_global(self) -> bool:
        """It is no project's own. It is seen everywhere, unless `used_in` says where."""
        return self.project is None and self.kind != "folder"

    @property
    def owners(self) -> tuple[str, ...]:
        return (self.project, *self.also_of) if self.project else ()

    @property
    def is_shared(self) -> bool:
        return self.sync.is_on or is_in_repository(self.path)


def lay_out(
    config: Config, paths: Paths, others: Iterable[StoreSpec]
) -> tuple[list[StoreSpec], list[str]]:
    """All stores, one per folder, and a sentence for each that had to give way."""
    tables = config.stores | {BRAIN: config.stores.get(BRAIN, StoreConfig())}
    configured = [(_configured(name, t, paths), t.enabled) for name, t in tables.items()]
    found = [project_store(paths, slug) for slug in _project_slugs(paths)]
    by_path: dict[Path, StoreSpec] = {}
    problems = []
    for spec, enabled in configured:
        if enabled and (first := by_path.setdefault(spec.path, spec)) is not spec:
            problems.append(f"The stores {first.name} and {spec.name} are one folder. Remove one.")
    taken = {spec.path for spec, _ in configured}
    for spec in (*found, *others):
        if spec.path not in taken and spec.name not in tables:
            by_path.setdefault(spec.path, spec)
    return list(by_path.values()), problems


def inner_stores(stores: Collection[Path], paths: Paths) -> dict[Path, frozenset[str]]:
    """The folders inside each store that are not its own: other stores, and memd's own files."""
    inner: dict[tuple[str, ...], set[str]] = {store.parts: set() for store in stores}
    for folder in (*stores, real(paths.state), real(paths.cache), real(paths.projects)):
        for depth in range(1, len(folder.parts)):
            if (around := inner.get(folder.parts[:depth])) is not None:
                around.add("/".join(folder.parts[depth:]))
    return {store: frozenset(inner[store.parts]) for store in stores}


def project_store(paths: Paths, slug: str) -> StoreSpec:
    return StoreSpec(slug, real(paths.projects / slug), "project", slug)


def folder_store(folder: str) -> StoreSpec:
    path = real(folder)
    if not os.path.isabs(folder) or len(path.parts) < 3 or real(Path.home()).is_relative_to(path):
        raise InvalidInput(
            f"MEMD_STORE_DIR is {folder!r}. It must be an absolute path to a folder of its own: "
            "not your home, not / and not directly under /."
        )
    return StoreSpec(slug_of(str(path))[-32:].lstrip("-"), path, "folder")


def real(path: str | Path, base: Path = Path()) -> Path:
    return Path(os.path.realpath(base / os.path.expanduser(path)))


def from_config(typed: str, paths: Paths) -> Path:
    """A relative path in the config starts at the config's folder."""
    return real(os.path.expandvars(typed.strip()), paths.config.parent)


def for_config(path: Path) -> str:
    """A path with `~`, so that the config can move to another machine."""
    home = real(Path.home())
    return f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)


def configured_path(table: StoreConfig, paths: Paths) -> Path:
    return from_config(table.path, paths) if table.path else real(paths.brain)


def is_in_repository(path: Path) -> bool:
    """Whether a store's folder is the one that a project keeps among its own files."""
    return path.as_posix().endswith("/.memd/memory")


def project_key(folder: str) -> str:
    """A name for a folder's project, also outside git."""
    project = project_of(real(folder))
    return project.slug if project else slug_of(str(real(folder)))


def _configured(name: str, table: StoreConfig, paths: Paths) -> StoreSpec:
    path = configured_path(table, paths)
    sync = table.sync
    if sync.share_personal is None:
        sync = replace(sync, share_personal=name == BRAIN)
    spec = StoreSpec(name, path, catalog=table.catalog, sync=sync, guidance=table.guidance)
    if name == BRAIN:
        return dataclasses.replace(spec, kind="brain")
    users = tuple(from_config(typed, paths) for typed in table.used_in)
    folder = from_config(table.project, paths) if table.project else None
    spec = dataclasses.replace(spec, user_folders=users, project_folder=folder)
    if path.parent == real(paths.projects):
        return dataclasses.replace(spec, kind="project", project=path.name)
    return dataclasses.replace(spec, project=_key_of(folder) if folder else None)


def _key_of(folder: Path) -> str:
    project = project_of(folder) if os.path.isdir(folder) else None
    return project.slug if project else str(folder)


def _project_slugs(paths: Paths) -> list[str]:
    folders = paths.projects.glob("*/")
    return sorted(folder.name for folder in folders if is_store_name(folder.name))
