"""Adding, removing and re-reading stores."""

import itertools
import os
from collections.abc import Callable, Container, MutableMapping
from pathlib import Path
from typing import Any

from memd import config
from memd.api.base import StoreParams
from memd.api.stores import AddParams, Reindexed, Removed, RemoveParams
from memd.errors import AlreadyExists, InvalidInput
from memd.paths import Paths, require_absolute
from memd.records.names import hyphenated, words_in
from memd.stores import layout
from memd.stores.config_file import ConfigFile
from memd.stores.open_stores import OpenStores
from memd.stores.projects import project_of
from memd.stores.store import Store

# Raises if a branch holds code. It takes a remote, a branch, the store's project and the `cwd`.
RefuseCode = Callable[[str, str, str | None, str | None], None]


class Registration:
    def __init__(
        self, paths: Paths, config: ConfigFile, stores: OpenStores, refuse_code: RefuseCode
    ) -> None:
        self._paths, self._config, self._stores = paths, config, stores
        self._refuse_code = refuse_code

    def add(self, params: AddParams) -> Store:
        path = _store_folder(params.path)
        if path.is_relative_to(layout.real(self._paths.cache)):
            raise InvalidInput(f"{path} is in memd's cache, which is not kept. Choose another.")
        name = self._name_for(path, params.name)
        project = params.project
        if project and not require_absolute(project, "project").is_dir():
            raise InvalidInput(f"The project {project} is no folder.")
        if layout.is_in_repository(path):
            project = project or str(path.parent.parent)
        if params.branch and not params.remote:
            raise InvalidInput("A branch needs a remote. Give both.")
        if params.remote:
            self._check_branch(name, params.remote, params.branch, project, params.cwd)

        def register(document: MutableMapping[str, Any]) -> None:
            table = config.table(document, "stores", name)
            table.setdefault("path", layout.for_config(path))
            table.pop("enabled", None)
            if project:
                table["project"] = layout.for_config(Path(project))
            if params.catalog:
                table["catalog"] = params.catalog
            if params.remote:
                sync = config.table(table, "sync")
                sync.update(backend="git", remote=params.remote)
                if params.branch:
                    sync["branch"] = params.branch

        path.mkdir(parents=True, exist_ok=True)
        with self._config.lock:
            before = self._stores.by_name.get(name)
            spec_before = before.spec if before else None
            self._config.edit(register)
            store = self._stores.get(name)
            if project and (spec_before or store.spec.kind == "project"):
                self._stores.bindings.settle(spec_before or store.spec, layout.real(project))
                self._stores.arrange()
        store.settle()
        return store

    def remove(self, params: RemoveParams) -> Removed:
        self._config.reload()
        name = params.name
        table = self._config.value.stores.get(name)
        path = layout.configured_path(table, self._paths) if table else self._stores.get(name).path
        # memd finds these by itself, so only an entry in the config keeps them out.
        comes_back = name == config.BRAIN or path.parent == layout.real(self._paths.projects)

        def unregister(document: MutableMapping[str, Any]) -> None:
            if not comes_back:
                document.get("stores", {}).pop(name, None)
                return
            entry = config.table(document, "stores", name)
            entry.setdefault("path", layout.for_config(path))
            entry["enabled"] = False
            entry.pop("sync", None)

        with self._config.lock:
            self._config.edit(unregister)
            self._stores.forget(path)
        return {"name": name, "path": str(path)}

    def reindex(self, params: StoreParams) -> Reindexed:
        stores = self._stores.one_or_all(params.store)
        for store in stores:
            store.rebuild()
        return {"stores": [{"name": s.name, "records": s.index.record_count} for s in stores]}

    def _check_branch(
        self, name: str, remote: str, branch: str | None, project: str | None, cwd: str | None
    ) -> None:
        table = self._config.value.stores.get(name, config.StoreConfig())
        if not project and table.project:
            project = str(layout.from_config(table.project, self._paths))
        self._refuse_code(remote, branch or table.sync.branch, project, cwd)

    def _name_for(self, path: Path, wanted: str | None) -> str:
        self._config.reload()
        folders = {n: s.path for n, s in self._stores.by_name.items() if s.spec.kind != "folder"}
        for name, table in self._config.value.stores.items():
            folders[name] = layout.configured_path(table, self._paths)
        if known := next((name for name, folder in folders.items() if folder == path), None):
            if wanted not in (None, known):
                raise AlreadyExists(f"{path} is already the store {known}.")
            return known
        if wanted in folders:
            raise AlreadyExists(f"The store {wanted} is {folders[wanted]}. Choose another name.")
        if wanted is not None:
            if not config.is_store_name(wanted):
                raise InvalidInput(
                    "A store's name may hold letters, digits, spaces and - _ . only."
                )
            return wanted
        project = project_of(path) if path.parent.name == ".memd" else None
        words = words_in((project.root if project else path).name, keeps_underscores=True)
        return unused_name(hyphenated(words, 60) or "store", folders)


def unused_name(name: str, taken: Container[str]) -> str:
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def _store_folder(typed: str) -> Path:
    path = layout.real(require_absolute(os.path.expanduser(typed), "path"))
    if path == path.parent:
        raise InvalidInput("The whole disk cannot be a store. Choose a folder of records.")
    if path.exists() and not path.is_dir():
        raise InvalidInput(f"{path} is a file. A store is the folder that holds such files.")
    return path
