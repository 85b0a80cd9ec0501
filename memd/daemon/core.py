"""What all features share: the config, the open stores, the model, the watcher and the clock."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TypeVar, cast
from weakref import WeakValueDictionary

import structlog
from apscheduler.schedulers.background import BackgroundScheduler

from memd.config import Config, ConfigEdit
from memd.config import edit as edit_config_file
from memd.daemon.config_file import ConfigFile
from memd.daemon.feature import Edit, Feature, ReviewSource, Scoped
from memd.daemon.store import Store
from memd.errors import InvalidInput, MemdError, NotFound, Refused, TooLarge
from memd.paths import Paths
from memd.protocol import Json, Written
from memd.records import state
from memd.records.files import MAX_RECORD_BYTES
from memd.records.scan import covers
from memd.records.trash import Trash
from memd.records.writer import StoreWriter, Transform
from memd.search.embedder import Embedder
from memd.stores import layout
from memd.stores.layout import StoreSpec
from memd.stores.policy import Policy
from memd.stores.projects import Project, project_of
from memd.stores.watcher import Watcher

log = structlog.get_logger()

F = TypeVar("F", bound=Feature)

_FOLDERS_VERSION = 1
_START_WAIT_SECONDS = 10.0


class Core:
    def __init__(self, paths: Paths, features: Iterable[type[Feature]]) -> None:
        self.paths = paths
        self.config_file = ConfigFile(paths)
        self.stores: dict[str, Store] = {}  # replaced whole, so readers need no lock
        self.store_problems: list[str] = []
        self.review_sources: list[ReviewSource] = []
        self.stopping = threading.Event()
        self.watcher = Watcher()
        self.embedder = Embedder(self.config.search, paths.cache / "vectors")
        # Pass `timezone=UTC` to a trigger too: APScheduler crashes on some values of TZ.
        self.scheduler = BackgroundScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )
        self._folders_file = paths.state / "folders.json"
        self._folders = state.load(self._folders_file, _FOLDERS_VERSION, list[str]) or []
        self._on_demand = [s for f in self._folders if os.path.isdir(f) for s in _folder_store(f)]
        self._arranging = threading.RLock()
        self._writers: WeakValueDictionary[tuple[str, Path], StoreWriter] = WeakValueDictionary()
        self.features = [kind(self) for kind in features]

    @property
    def config(self) -> Config:
        return self.config_file.value

    def feature(self, kind: type[F]) -> F:
        return next(feature for feature in self.features if isinstance(feature, kind))

    def start(self) -> None:
        self.embedder.start()
        self.watcher.start()
        self.scheduler.start()
        self._arrange(awaited=True)
        for feature in self.features:
            feature.start()
        self.every(1, self._each_second)

    def stop(self) -> None:
        self.stopping.set()
        self.scheduler.shutdown(wait=False)
        for feature in reversed(self.features):
            feature.stop()
        self.embedder.stop()
        self.watcher.stop()
        with self._arranging:
            for store in self.stores.values():
                store.close()

    def every(self, seconds: float, job: Callable[[], object]) -> None:
        self.scheduler.add_job(job, "interval", seconds=seconds, timezone=UTC)

    def later(self, seconds: float, job: Callable[[], object], id: str) -> None:
        """Runs a job once. Another call with the same id before then moves it."""
        when = datetime.now(UTC) + timedelta(seconds=seconds)
        # Without the extra instances, APScheduler drops a job whose last run has not ended.
        options = {"id": id, "replace_existing": True, "max_instances": 4, "timezone": UTC}
        self.scheduler.add_job(job, "date", run_date=when, **options)

    def reload_config(self, eager: bool = False) -> None:
        with self._arranging:
            if self.config_file.reload(eager):
                self._arrange()

    def edit_config(self, change: ConfigEdit) -> None:
        """Edits the config file. The change is in force on return."""
        with self._arranging:
            edit_config_file(self.paths.config, change)
            self.reload_config(eager=True)

    def rearrange(self) -> None:
        """Notices what the config does not show: a new project store, a project's new origin."""
        with self._arranging:
            self.config_file.reload(eager=True)
            self._arrange()

    def store(self, name: str) -> Store:
        if name not in self.stores:
            self.reload_config(eager=True)
        if (store := self.stores.get(name)) is None:
            raise NotFound(f"There is no store {name!r}. There are: {', '.join(self.stores)}.")
        return store

    def locate(self, id: str) -> tuple[Store, str]:
        """The store and the file of a record's id."""
        name, colon, key = id.partition(":")
        if not colon:
            raise InvalidInput(f"{id!r} is no id. Ids look like STORE:FILE; see `memd list`.")
        store = self.store(name)
        return store, store.file_of(key)

    def scope(self, params: Scoped) -> list[Store]:
        """The stores that a call covers, ready to answer. Reading never creates a store."""
        if params.all:
            stores = list(self.stores.values())
        elif params.stores:
            names = params.stores.split(",") if isinstance(params.stores, str) else params.stores
            stores = [*{self.store(name.strip()): None for name in names}]
        else:
            cwd, project = _place(params.cwd)
            own = layout.own_store(self._specs(), self.paths, project, params.store_dir)
            if own.name not in self.stores and own.kind != "brain" and own.path.is_dir():
                self._open_on_demand(own)
            opened = self.stores
            specs = layout.covered([store.spec for store in opened.values()], own, cwd, project)
            stores = [opened[spec.name] for spec in specs]
        for store in stores:
            store.await_start()
        return stores

    def own_spec(self, cwd: str | None, store_dir: str | None = None) -> StoreSpec:
        """The store that a folder's records go to, which may not exist yet."""
        return layout.own_store(self._specs(), self.paths, _place(cwd)[1], store_dir)

    def store_to_write(self, name: str | None, cwd: str | None, store_dir: str | None) -> Store:
        """The named store, else the folder's own, which is made if need be."""
        if name is None:
            spec = self.own_spec(cwd, store_dir)
            if spec.name not in self.stores:
                self._open_on_demand(spec)
            name = spec.name
            if name not in self.stores:
                raise Refused(f"The store at {spec.path} is disabled in {self.paths.config}.")
        return self.store(name)

    def writer_of(self, name: str, folder: Path) -> StoreWriter:
        """A store's one writer, whether or not the store is open yet."""
        with self._arranging:
            writer = StoreWriter(folder, Trash(self.paths.trash(name)))
            return self._writers.setdefault((name, folder), writer)

    def edit(self, store: Store, file: str, change: Transform, by_person: bool = False) -> Written:
        """Changes a record on request. It is keyword-searchable on return.

        Under the strict policy an agent's edit may be held instead: the entry then has `review`.
        """
        if not covers(store.rules, file):
            cause = "blocked by the policy" if store.policy.blocks(file) else "in another store"
            raise Refused(f"{store.path / file} is {cause}, so memd does not write it.")
        waiting: Json = {}

        def checked(old: bytes | None) -> bytes | None:
            new = change(old)
            if new is not None and len(new) > MAX_RECORD_BYTES:
                raise TooLarge("The record would be over the limit of 4 MiB. Split it.")
            for feature in () if by_person else self.features:
                if review := feature.hold(Edit(store, file, old, new)):
                    waiting.update(store.entry_of(file, new or old or b""), review=review)
                    return old
            if store.spec.kind == "named" and not store.path.parent.is_dir():
                raise NotFound(f"{store.path.parent} is missing. Mount it, or make it anew.")
            return new

        old, new = store.writer.edit(file, checked)
        if waiting:
            return cast(Written, waiting)
        remarks: Json = {}
        for feature in self.features:
            remarks |= feature.edited(Edit(store, file, old, new))
        store.index_written([file])
        note = store.index.by_file.get(file)
        entry = store.index.entry(note) if note else store.entry_of(file, new or old or b"")
        return cast(Written, {**entry, **remarks})

    def _each_second(self) -> None:
        self.reload_config()
        for store in self.stores.values():
            store.recover_late_words()

    def _specs(self) -> list[StoreSpec]:
        return [store.spec for store in self.stores.values()]

    def _open_on_demand(self, spec: StoreSpec) -> None:
        with self._arranging:
            if spec not in self._on_demand:
                self._on_demand.append(spec)
                if spec.kind == "folder":  # so that its ids still mean something after a restart
                    folders = [str(s.path) for s in self._on_demand if s.kind == "folder"]
                    state.save(self._folders_file, _FOLDERS_VERSION, folders)
                self._arrange(awaited=True)

    def _arrange(self, awaited: bool = False) -> None:
        """Opens, adjusts and closes stores and the model until they match the config."""
        if self.stopping.is_set():
            return
        if self.embedder.config != self.config.search:
            self._replace_embedder()
        specs, problems = layout.lay_out(self.config, self.paths, self._on_demand)
        keys = {spec.key for spec in specs}
        closing = [store for store in self.stores.values() if store.spec.key not in keys]
        self.stores = {name: store for name, store in self.stores.items() if store not in closing}
        for store in closing:
            for feature in self.features:
                feature.store_closing(store)
            self.embedder.detach(store.index)
            store.close()
        # A disabled store's records must not pass to a store around it, nor memd's own files.
        tables = self.config.stores.values()
        apart = [spec.path for spec in specs] + [
            layout.configured_path(t, self.paths) for t in tables
        ]
        apart += map(layout.real, (self.paths.state, self.paths.cache, self.paths.projects))
        stores = {}
        for spec in specs:
            try:
                store = self.stores.get(spec.name) or Store(
                    spec, self.paths, self.writer_of(spec.name, spec.path), self.watcher, self._tell
                )
            except (OSError, MemdError) as error:
                problems.append(f"The store {spec.name} cannot be opened: {error}")
                continue
            policy = Policy(self.config.policy, spec.path)
            store.configure(spec, policy, layout.inner_stores(spec, apart))
            stores[spec.name] = store
        opened = [store for name, store in stores.items() if name not in self.stores]
        for store in opened:
            store.awaited_until = time.monotonic() + _START_WAIT_SECONDS if awaited else 0
            self.embedder.attach(store.index)
        self.stores, self.store_problems = stores, problems
        for feature in self.features:
            feature.configured()
        for store in opened:
            store.indexer.start()

    def _replace_embedder(self) -> None:
        self.embedder.stop()
        self.embedder = Embedder(self.config.search, self.paths.cache / "vectors")
        for store in self.stores.values():
            self.embedder.attach(store.index)
        self.embedder.start()

    def _tell(self, store: Store, changed: list[str], removed: list[str]) -> None:
        log.debug("indexed", store=store.name, changed=len(changed), removed=len(removed))
        for feature in self.features:
            feature.store_changed(store, changed, removed)


def _place(cwd: str | None) -> tuple[Path | None, Project | None]:
    if cwd is None:
        return None, None
    if not os.path.isabs(cwd):
        raise InvalidInput(f"`cwd` must be an absolute path, not {cwd!r}.")
    folder = layout.real(cwd)
    return folder, project_of(folder)


def _folder_store(folder: str) -> list[StoreSpec]:
    try:
        return [layout.folder_store(folder)]
    except InvalidInput:  # it has become a link to somewhere that cannot be a store
        return []
