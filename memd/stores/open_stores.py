"""The set of open stores, which follows the config."""

import os
import shlex
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from memd.api.base import PlaceParams, ScopeParams
from memd.errors import InvalidInput, MemdError, NotFound, Refused
from memd.paths import Paths, require_absolute
from memd.records import state
from memd.records.trash import Trash
from memd.records.writer import StoreWriter
from memd.search.model import Model
from memd.stores import belonging, layout
from memd.stores.belonging import Site
from memd.stores.bindings import Bindings
from memd.stores.config_file import ConfigFile
from memd.stores.layout import StoreSpec
from memd.stores.lineage import Lineage
from memd.stores.policy import Policy
from memd.stores.projects import project_of, project_or_error
from memd.stores.questions import questions
from memd.stores.store import Store, StoreListeners
from memd.stores.watcher import Watcher

_FOLDERS_VERSION = 1


class OpenStores:
    """Stores open and close under the config's lock."""

    def __init__(self, paths: Paths, config: ConfigFile, watcher: Watcher, model: Model) -> None:
        self.by_name: dict[str, Store] = {}  # replaced whole, so readers need no lock
        self.lineage = Lineage(paths)
        self.bindings = Bindings(paths, self.lineage)
        self._lineage_seen = self.lineage.changes
        self.problems: list[str] = []
        self.listeners = StoreListeners()
        self._paths, self._config, self._watcher, self._model = paths, config, watcher, model
        self._writers: WeakValueDictionary[tuple[str, Path], StoreWriter] = WeakValueDictionary()
        self._closed = False
        self._on_demand: list[StoreSpec] = []
        self._folders_file = paths.state / "folders.json"
        for folder in state.load(self._folders_file, _FOLDERS_VERSION, list[str]) or []:
            # It may have become a link to somewhere that cannot be a store.
            with suppress(InvalidInput):
                if os.path.isdir(folder):
                    self._on_demand.append(layout.folder_store(folder))

    def questions(self) -> list[str]:
        return questions(self._specs(), self._paths, self.lineage)

    def all(self) -> list[Store]:
        return list(self.by_name.values())

    def get(self, name: str) -> Store:
        if name not in self.by_name:
            self._config.reload()
        if (store := self.by_name.get(name)) is None:
            raise NotFound(f"There is no store {name!r}. There are: {', '.join(self.by_name)}.")
        return store

    def one_or_all(self, name: str | None) -> list[Store]:
        return [self.get(name)] if name else self.all()

    def is_id(self, typed: str) -> bool:
        name, colon, _ = typed.partition(":")
        return bool(colon) and name in self.by_name

    def locate(self, id: str, to_read: bool = False) -> tuple[Store, str]:
        """The store and the file of a record's id or, `to_read` it, of a `MEMORY.md`."""
        name, colon, key = id.partition(":")
        if not colon:
            raise InvalidInput(f"{id!r} is no id. Ids look like STORE:FILE; see `memd list`.")
        store = self.get(name)
        return store, store.file_of(key, to_read)

    def scope(self, params: ScopeParams) -> list[Store]:
        """The stores that a call covers, ready to answer."""
        if params.all:
            return _started(self.all())
        if not params.stores:
            return self.around(params)
        names = params.stores.split(",") if isinstance(params.stores, str) else params.stores
        return _started(list(dict.fromkeys(self.get(name.strip()) for name in names)))

    def site(self, place: PlaceParams) -> Site:
        if place.cwd is None:
            return Site()
        cwd = layout.real(require_absolute(place.cwd, "cwd"))
        project = project_of(cwd) if place.store_dir else project_or_error(cwd)
        site = belonging.site_of(cwd, project, self.lineage)
        if self._lineage_seen != self.lineage.changes:
            self.arrange()
        return site

    def around(self, place: PlaceParams) -> list[Store]:
        """A folder's stores and the global ones, ready to answer. Reading never creates a store."""
        return self.seen_from(self.site(place), place.store_dir)

    def seen_from(self, site: Site, store_dir: str | None) -> list[Store]:
        own = belonging.own_store(self._specs(), self._paths, site, store_dir)
        if own.name not in self.by_name and own.kind != "brain" and own.path.is_dir():
            self._open_on_demand(own)
        opened = self.by_name
        specs = belonging.covered([store.spec for store in opened.values()], own, site)
        return _started([opened[spec.name] for spec in specs])

    def own_spec(self, place: PlaceParams) -> StoreSpec:
        """The store that a folder's records go to, which may not exist yet."""
        site = self.site(place)
        return belonging.own_store(self._specs(), self._paths, site, place.store_dir)

    def project_spec(self, place: PlaceParams) -> StoreSpec:
        """As `own_spec`, but never a store that only gets the records because it is shared."""
        specs = [s for s in self._specs() if s.kind != "named" or layout.is_in_repository(s.path)]
        return belonging.own_store(specs, self._paths, self.site(place), place.store_dir)

    def note_use(self, store: Path, folder: Path) -> None:
        """The user has chosen that the project which is now in this folder sees the store."""
        with self._config.lock:
            self.bindings.note_use(store, folder)
            self.arrange()

    def shared_home(self, place: PlaceParams) -> Store | None:
        """The store through which a folder's project shares, if there is just one."""
        own, site = self.own_spec(place), self.site(place)
        if own.is_shared and not own.is_global:
            return next((store for store in self.around(place) if store.name == own.name), None)
        shared = belonging.open_to_writes(filter(site.owns, self._specs()))
        return self.by_name.get(shared[0].name) if len(shared) == 1 else None

    def earlier_homes(self, place: PlaceParams) -> list[Store]:
        """Where the project's records may have gone before, and may still be changed unasked."""
        site = self.site(place)

        def is_safe(spec: StoreSpec) -> bool:
            return site.owns(spec) or (site.doubts(spec) and not spec.is_shared)

        stores = self.seen_from(site, place.store_dir)
        return [store for store in stores if store.spec.kind == "project" and is_safe(store.spec)]

    def to_write(self, name: str | None, place: PlaceParams) -> Store:
        """The named store, else the folder's own, which is made if need be."""
        if name is not None:
            return self.get(name)
        spec = self.own_spec(place)
        if spec.name not in self.by_name:
            self._open_on_demand(spec)
        if spec.name not in self.by_name:
            table = self._config.value.stores.get(spec.name)
            path = layout.configured_path(table, self._paths) if table else spec.path
            raise Refused(
                f"Nothing was saved: the store at {path} was removed, or is disabled in "
                f"{self._paths.config}. Bring it back with `memd store add "
                f"{shlex.quote(str(path))}`, or name another with --store."
            )
        return self.get(spec.name)

    def forget(self, path: Path) -> None:
        """Drops what is kept of a store outside the config."""
        with self._config.lock:
            self.bindings.forget(path)
            self._on_demand = [spec for spec in self._on_demand if spec.path != path]
            self._save_folders()
            self.arrange()

    def writer_of(self, name: str, folder: Path) -> StoreWriter:
        """A store's one writer, whether or not the store is open yet."""
        with self._config.lock:
            writer = StoreWriter(folder, Trash(self._paths.trash(name)))
            return self._writers.setdefault((name, folder), writer)

    def refresh(self) -> None:
        """Notices what the config does not show: a new project store, a project's new origin."""
        with self._config.lock:
            if not self._config.reload():
                self.arrange()

    def settle(self) -> None:
        """Returns once all that is on disk now is keyword-searchable."""
        self.refresh()
        for store in self.all():
            store.settle()

    def arrange(self, awaited: bool = False) -> None:
        """Opens, adjusts and closes stores until they match the config.

        If `awaited`, queries wait a while for the first indexing of the stores that open.
        """
        with self._config.lock:
            if self._closed:
                return
            self._lineage_seen = self.lineage.changes
            specs, problems = layout.lay_out(self._config.value, self._paths, self._on_demand)
            specs = [self.bindings.applied_to(spec) for spec in specs]
            self._close_all_but({spec.key for spec in specs})
            stores = self._open(specs, problems)
            new = [store for name, store in stores.items() if name not in self.by_name]
            for store in new:
                if awaited:
                    store.indexer.expect_fill()
                self._model.attach(store.index)
            self.by_name, self.problems = stores, problems
            for listener in self.listeners.arranged:
                listener()
            for store in new:
                store.indexer.start()

    def stop_arranging(self) -> None:
        self._closed = True

    def close(self) -> None:
        with self._config.lock:
            self.stop_arranging()
            for store in self.all():
                store.close()

    def _specs(self) -> list[StoreSpec]:
        return [store.spec for store in self.all()]

    def _open_on_demand(self, spec: StoreSpec) -> None:
        with self._config.lock:
            if spec not in self._on_demand:
                self._on_demand.append(spec)
                if spec.kind == "folder":
                    self._save_folders()
                self.arrange(awaited=True)

    def _save_folders(self) -> None:
        """So that their ids still mean something after a restart."""
        folders = [str(spec.path) for spec in self._on_demand if spec.kind == "folder"]
        state.save(self._folders_file, _FOLDERS_VERSION, folders)

    def _close_all_but(self, keys: set[str]) -> None:
        closing = [store for store in self.all() if store.spec.key not in keys]
        self.by_name = {store.name: store for store in self.all() if store.spec.key in keys}
        for store in closing:
            for listener in self.listeners.closing:
                listener(store)
            self._model.detach(store.index)
            store.close()

    def _open(self, specs: list[StoreSpec], problems: list[str]) -> dict[str, Store]:
        config, paths = self._config.value, self._paths
        # A disabled store's records must not pass to a store around it either.
        folders = [spec.path for spec in specs]
        folders += [layout.configured_path(table, paths) for table in config.stores.values()]
        inner_stores = layout.inner_stores(folders, paths)
        stores = {}
        for spec in specs:
            store = self.by_name.get(spec.name)
            if store is None:
                try:
                    writer = self.writer_of(spec.name, spec.path)
                    store = Store(spec, paths, writer, self._watcher, self.listeners)
                except (OSError, MemdError) as error:
                    problems.append(f"The store {spec.name} cannot be opened: {error}")
                    continue
            store.configure(spec, Policy(config.policy, spec.path), inner_stores[spec.path])
            stores[spec.name] = store
        return stores


def _started(stores: list[Store]) -> list[Store]:
    for store in stores:
        store.indexer.await_fill()
    return stores
