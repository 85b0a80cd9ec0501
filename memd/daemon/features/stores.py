"""Adding, removing and re-reading stores."""

import os
import re
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from memd import config
from memd.daemon.feature import Feature, Params, method
from memd.daemon.features.admin import Admin
from memd.daemon.features.sync_rounds import Sync
from memd.daemon.features.sync_site import anchored
from memd.errors import AlreadyExists, InvalidInput, NotFound
from memd.protocol import Json
from memd.stores import layout
from memd.stores.projects import project_of
from memd.sync.jobs import CodeJob


class Add(Params, kw_only=True):
    path: str
    name: str | None = None
    project: str | None = None
    remote: str | None = None
    branch: str | None = None
    catalog: config.Catalog | None = None
    cwd: str | None = None


class Named(Params, kw_only=True):
    name: str


class Reindex(Params, kw_only=True):
    store: str | None = None


class Stores(Feature):
    @method("store.add")
    def add(self, params: Add) -> Json:
        """Returns once the folder is keyword-searchable. Adding it again changes its settings."""
        path = _store_folder(params.path)
        if path.is_relative_to(layout.real(self.core.paths.cache)):
            raise InvalidInput(f"{path} is in memd's cache, which is not kept. Choose another.")
        name = self._name_for(path, params.name)
        project = params.project
        if project and not (os.path.isabs(project) and os.path.isdir(project)):
            raise InvalidInput(f"The project {project} is no folder. Give its absolute path.")
        if path.as_posix().endswith(f"/{layout.IN_REPOSITORY}"):
            project = project or str(path.parent.parent)
        if params.branch and not params.remote:
            raise InvalidInput("A branch needs a remote. Give both.")
        if params.remote:
            self._refuse_code(name, params.remote, params.branch, project, params.cwd)

        def register(document: MutableMapping[str, Any]) -> None:
            table = config.table(document, "stores", name)
            table.setdefault("path", portable(path))
            table.pop("enabled", None)
            settings = {"project": project and portable(Path(project)), "catalog": params.catalog}
            table.update({key: value for key, value in settings.items() if value})
            if params.remote:
                sync = config.table(table, "sync")
                sync.update(backend="git", remote=params.remote)
                sync.update({"branch": params.branch} if params.branch else {})

        path.mkdir(parents=True, exist_ok=True)
        self.core.edit_config(register)
        store = self.core.store(name)
        store.indexer.caught_up.wait()
        store.reconcile()
        return self.core.feature(Admin).describe(store)

    @method("store.remove")
    def remove(self, params: Named) -> Json:
        """Takes the store out of the config. Its files stay."""
        self.core.reload_config(eager=True)
        table = self.core.config.stores.get(params.name)
        if table is None:
            store = self.core.store(params.name)
            raise NotFound(f"{store.name} is not in the config: it is the folder {store.path}.")
        self.core.edit_config(lambda document: document["stores"].pop(params.name))
        return {"name": params.name, "path": str(layout.configured_path(table, self.core.paths))}

    @method("reindex")
    def reindex(self, params: Reindex) -> Json:
        stores = [self.core.store(params.store)] if params.store else [*self.core.stores.values()]
        for store in stores:
            store.rebuild()
        return {"stores": [{"name": s.name, "records": len(s.index.by_file)} for s in stores]}

    def _refuse_code(
        self, name: str, remote: str, branch: str | None, project: str | None, cwd: str | None
    ) -> None:
        table = self.core.config.stores.get(name, config.StoreConfig())
        base = self.core.paths.config.parent
        if not project and table.project:
            project = str(layout.real(os.path.expandvars(table.project.strip()), base))
        address, branch = anchored(remote.strip(), base), branch or table.sync.branch
        self.core.feature(Sync).refuse_code(CodeJob(address, branch, project or cwd, bool(project)))

    def _name_for(self, path: Path, wanted: str | None) -> str:
        self.core.reload_config(eager=True)
        folders = {n: s.path for n, s in self.core.stores.items() if s.spec.kind != "folder"}
        for name, table in self.core.config.stores.items():
            folders[name] = layout.configured_path(table, self.core.paths)
        if known := next((name for name, folder in folders.items() if folder == path), None):
            if wanted not in (None, known):
                raise AlreadyExists(f"{path} is already the store {known}.")
            return known
        if wanted in folders:
            raise AlreadyExists(f"The store {wanted} is {folders[wanted]}. Choose another name.")
        if wanted is not None:
            if not config.STORE_NAME.fullmatch(wanted):
                raise InvalidInput(
                    "A store's name may hold letters, digits, spaces and - _ . only."
                )
            return wanted
        project = project_of(path) if path.parent.name == ".memd" else None
        words = (project.root if project else path).name.lower()
        base = re.sub(r"\W+", "-", words).strip("-")[:60] or "store"
        names = (base if n == 1 else f"{base}-{n}" for n in range(1, len(folders) + 2))
        return next(name for name in names if name not in folders)


def portable(path: Path) -> str:
    """A path for the config, with `~` so that the file can move to another machine."""
    home = layout.real(Path.home())
    return f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)


def _store_folder(typed: str) -> Path:
    if not os.path.isabs(os.path.expanduser(typed)):
        raise InvalidInput(f"`path` must be absolute, not {typed!r}.")
    path = layout.real(typed)
    if path == path.parent:
        raise InvalidInput("The whole disk cannot be a store. Choose a folder of records.")
    if path.exists() and not path.is_dir():
        raise InvalidInput(f"{path} is a file. A store is the folder that holds such files.")
    return path
