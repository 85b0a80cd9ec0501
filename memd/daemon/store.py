"""A store at work: its folder followed, its records indexed, its catalogs kept up."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping

import structlog

from memd.daemon.indexing import CollectionSink
from memd.errors import MemdError, NotFound
from memd.paths import Paths
from memd.policy.held_writes import rebased
from memd.protocol import Entry
from memd.records import record
from memd.records.files import inside, is_record, read_file, revision_of
from memd.records.record import Header, Record
from memd.records.rules import StoreRules
from memd.records.scan import FileState, covers, printable
from memd.records.writer import StoreWriter
from memd.search.collection import Document, Update
from memd.search.graph import IndexedRecord
from memd.search.record_index import RecordIndex
from memd.stores.catalogs import Catalogs
from memd.stores.folder_indexer import FolderIndexer
from memd.stores.layout import StoreSpec
from memd.stores.policy import Policy
from memd.stores.watcher import Watcher

log = structlog.get_logger()

MAX_PROBLEMS = 200
_FEW_FILES = 50

# The files whose content changed, and those that went. Catalogs are among them.
OnChange = Callable[["Store", list[str], list[str]], None]


class Store(CollectionSink[Header]):
    def __init__(
        self,
        spec: StoreSpec,
        paths: Paths,
        writer: StoreWriter,
        watcher: Watcher,
        on_change: OnChange,
    ) -> None:
        self.spec = spec  # its name and path never change; the rest follows the config
        self.name = spec.name
        self.path = spec.path
        self.policy = Policy()
        self.index = RecordIndex(spec.name, spec.path, paths.cache / "stores" / spec.key)
        self.writer = writer
        self.trash = writer.trash
        state_file = paths.state / "catalogs" / f"{spec.key}.json"
        self.catalogs = Catalogs(writer, spec.catalog, state_file)
        self.catalog_stamps: dict[str, int] = {}
        self.catalog_problem: str | None = None
        self.indexer = FolderIndexer(spec.path, StoreRules(), self, watcher)
        self.awaited_until = 0.0  # so long, queries wait for the first reconcile
        self.closed = False
        self._on_change = on_change
        self._recovery_problem: str | None = None
        super().__init__(self.index)

    @property
    def rules(self) -> StoreRules:
        rules = self.indexer.rules
        assert isinstance(rules, StoreRules)
        return rules

    def configure(self, spec: StoreSpec, policy: Policy, inner_stores: frozenset[str]) -> None:
        rescan = (policy, inner_stores) != (self.policy, self.rules.inner_stores)
        self.spec, self.policy, self.catalogs.mode = spec, policy, spec.catalog
        if rescan:
            blocks = policy.blocks if policy.config.always_block else None
            self.indexer.rules = StoreRules(inner_stores, blocks)
            self.indexer.hint([""])

    @property
    def is_current(self) -> bool:
        return self.indexer.caught_up.is_set() and self.indexer.backlog < _FEW_FILES

    def rebuild(self) -> None:
        """Throws the index away, and returns once it has been made again."""
        self.request_reset()
        self.reconcile()

    def close(self) -> None:
        self.closed = True
        self.recover_late_words()
        self.writer.close()
        self.indexer.stop()
        self.index.close()

    def reconcile(self, files: Iterable[str] | None = None) -> None:
        """Returns once these files, by default all, are keyword-searchable as they are now."""
        if files is None:
            self.indexer.reconcile()
        else:
            self.indexer.refresh(list(files))

    def index_written(self, files: list[str] | None) -> None:
        """`reconcile` after a write. If it fails, the words are safe and the index catches up."""
        try:
            if files != [] and not self.closed:
                self.reconcile(files)
        except MemdError as error:
            log.warning("written, but not indexed", error=str(error))
            self.indexer.hint([""])

    def recover_late_words(self) -> None:
        """Takes in what programs have written to files that memd replaced while they were open."""
        try:
            self.index_written(self.writer.recover(rebased))
        except (OSError, MemdError) as error:
            self._recovery_problem = f"Words written to a replaced file cannot be saved: {error}"
        else:
            self._recovery_problem = None

    def stamps(self) -> dict[str, int]:
        """Each record's and catalog's stamp, as of the last reconcile."""
        return {note.file: note.stamp for note in self.index.documents()} | self.catalog_stamps

    def await_start(self) -> None:
        if not self.indexer.caught_up.is_set():
            self.indexer.caught_up.wait(max(0, self.awaited_until - time.monotonic()))

    def file_of(self, key: str) -> str:
        """The file that the part of an id after the colon means, whether or not it exists."""
        exact = is_record(key) and not os.path.lexists(f"{self.path}/{key}.md")
        file = key if exact else f"{key}.md"
        inside(self.path, file)
        if not is_record(file) or not covers(self.rules, file):
            raise NotFound(f"{file} is a catalog, is blocked or belongs to another store.")
        return file

    def load(self, file: str) -> tuple[bytes, Record, IndexedRecord]:
        """A record straight from the disk."""
        path = inside(self.path, file)
        try:
            data, modified = read_file(path), path.stat().st_mtime
        except (FileNotFoundError, NotADirectoryError):
            raise self.no_record(file) from None
        parsed = record.parse(file, data)
        return data, parsed, Document(0, file, 0, modified, revision_of(data), 0, parsed.header)

    def no_record(self, file: str) -> NotFound:
        return NotFound(f"There is no record {self.index.id_of(file)}. `memd list` shows the ids.")

    def entry_of(self, file: str, data: bytes) -> Entry:
        """The entry of a record with these bytes, written just now."""
        header = record.parse(file, data).header
        return self.index.entry(Document(0, file, 0, time.time(), "", 0, header))

    def update_catalogs(self, patient: bool) -> bool:
        """Says whether to come back later."""
        if not self.catalogs.wanted(self.catalog_stamps):
            return False
        records = {note.file: (note.meta, note.modified) for note in self.index.documents()}
        try:
            waiting = self.catalogs.update(records, list(self.catalog_stamps), patient)
        except (OSError, MemdError) as error:
            self.catalog_problem = f"A catalog cannot be kept up: {error}"
            return True
        self.catalog_problem = None
        return waiting

    def problems(self) -> list[str]:
        indexer = self.indexer
        found = [*filter(None, (indexer.error, self.catalog_problem, self._recovery_problem))]
        if indexer.polling:
            found.append(
                "The system has no file watches left, so changes show with a delay. "
                "Raise fs.inotify.max_user_watches, then run `memd stop`."
            )
        made_on_demand = self.spec.kind != "named" and not self.path.exists()
        found += [
            f"{printable(path) or self.path}: {why}"
            for path, why in indexer.skipped.items()
            if not made_on_demand
        ]
        troubled = sorted(self.index.troubled.copy().values(), key=lambda note: note.file)
        found += [f"{note.file}: {why}" for note in troubled for why in note.meta.problems]
        more = len(found) - MAX_PROBLEMS
        return [*found[:MAX_PROBLEMS], f"… and {more} more."] if more > 0 else found

    # The follower's sink. Catalogs are followed, but not indexed.

    def stamp(self, file: str) -> int | None:
        stamp = super().stamp(file)
        return self.catalog_stamps.get(file) if stamp is None else stamp

    def files(self) -> Collection[str]:
        return [*super().files(), *self.catalog_stamps]

    def read(self, changed: Mapping[str, FileState]) -> Iterable[Update[Header]]:
        return self.index.read(changed)

    def update(self, changed: Mapping[str, FileState], removed: Collection[str]) -> None:
        records = {file: state for file, state in changed.items() if is_record(file)}
        before = {file: self.index.by_file.get(file) for file in records}
        if records or removed:
            super().update(records, removed)
        catalogs = {file: state.stamp for file, state in changed.items() if file not in records}
        kept = {file: stamp for file, stamp in self.catalog_stamps.items() if file not in removed}
        self.catalog_stamps = kept | catalogs
        edited = [file for file, old in before.items() if self.index.by_file.get(file) is not old]
        if edited or catalogs or removed:
            self._on_change(self, [*edited, *catalogs], list(removed))
