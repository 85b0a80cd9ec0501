"""A store at work: its folder followed, its records indexed, its catalogs kept up."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import structlog

from memd.api.records import Written
from memd.errors import MemdError, NotFound, Refused, TooLarge
from memd.paths import Paths
from memd.records.files import (
    MAX_RECORD_BYTES,
    inside,
    is_memory_catalog,
    is_record,
    is_verdict,
    read_file,
    read_if_present,
    revision_of,
)
from memd.records.names import twins_among
from memd.records.rebase import rebased
from memd.records.record import Header, Record, parse, stem_of
from memd.records.rules import StoreRules
from memd.records.scan import FileState, covers, printable
from memd.records.writer import StoreWriter, Transform
from memd.search.collection import Document
from memd.search.graph import IndexedRecord, name_key
from memd.search.record_index import RecordIndex
from memd.stores.catalogs import Catalogs
from memd.stores.feed import OUTDATED, IndexFeed
from memd.stores.folder_indexer import FolderIndexer
from memd.stores.layout import StoreSpec
from memd.stores.newcomers import Newcomers
from memd.stores.policy import Policy
from memd.stores.watcher import Watcher

log = structlog.get_logger()

MAX_PROBLEMS = 200
_FEW_FILES = 50


class Edit(NamedTuple):
    """A change to one file of a store. `None` stands for no file."""

    store: "Store"
    file: str
    old: bytes | None
    new: bytes | None


class Swap(NamedTuple):
    """A record as the index had it, and as it has it now."""

    file: str
    old: IndexedRecord | None
    new: IndexedRecord | None

    @property
    def revision(self) -> str | None:
        return self.new.revision if self.new else None

    @property
    def is_change(self) -> bool:
        return (self.old and self.old.id) != (self.new and self.new.id)


@dataclass
class StoreListeners:
    """Whom the stores tell and ask. Their owner fills it in before they open."""

    # The set of stores, or their settings, may have changed.
    arranged: list[Callable[[], None]] = field(default_factory=list)
    # A store has left the config. Its files stay.
    closing: list[Callable[["Store"], None]] = field(default_factory=list)
    # Files changed and went, not only records. Indexing waits for these, so do no work here.
    indexed: list[Callable[["Store", list[str], list[str]], None]] = field(default_factory=list)
    # The same for records alone, with their versions.
    swapped: Callable[["Store", list[Swap]], None] = lambda store, swaps: None
    # May put an agent's edit up for review instead of letting it happen, and then gives its id.
    ask_review: Callable[[Edit], str | None] = lambda edit: None
    # An edit that was asked for has been made. Says why sync will not send it, if it will not.
    edited: Callable[[Edit], str | None] = lambda edit: None


class Store(IndexFeed[Header]):
    def __init__(
        self,
        spec: StoreSpec,
        paths: Paths,
        writer: StoreWriter,
        watcher: Watcher,
        listeners: StoreListeners,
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
        self._verdict_stamps: dict[str, int] = {}
        self.catalog_problem: str | None = None
        self.closed = False
        self._listeners = listeners
        self._recovery_problem: str | None = None
        self._newcomers = Newcomers(spec.path, lambda file: self.stamp(file) is not None)
        self._twins: tuple[object, list[list[str]]] = (None, [])  # with what they were found for
        super().__init__(self.index, FolderIndexer(spec.path, StoreRules(), self, watcher))

    @property
    def rules(self) -> StoreRules:
        rules = self.indexer.rules
        assert isinstance(rules, StoreRules)
        return rules

    def configure(self, spec: StoreSpec, policy: Policy, inner_stores: frozenset[str]) -> None:
        rescan = (policy, inner_stores) != (self.policy, self.rules.inner_stores)
        self.spec, self.policy, self.catalogs.mode = spec, policy, spec.catalog
        self.index.confirmed_only = spec.guidance == "confirmed"
        if rescan:
            blocks = policy.blocks if policy.config.always_block else None
            self.indexer.rules = StoreRules(inner_stores, blocks)
            self.indexer.look_again([""])

    @property
    def is_current(self) -> bool:
        return self.indexer.caught_up.is_set() and self.indexer.backlog < _FEW_FILES

    def edit(self, file: str, change: Transform, by_person: bool = False) -> Written:
        """Changes a record on request. It is keyword-searchable on return.

        Under the strict policy an agent's edit may wait instead: the entry then has `review`.
        """
        if not covers(self.rules, file):
            cause = "blocked by the policy" if self.policy.blocks(file) else "in another store"
            raise Refused(f"{self.path / file} is {cause}, so memd does not write it.")
        waiting: Written | None = None

        def checked(old: bytes | None) -> bytes | None:
            nonlocal waiting
            new = change(old)
            if new is not None and len(new) > MAX_RECORD_BYTES:
                raise TooLarge("The record would be over the limit of 4 MiB. Split it.")
            if not by_person and (id := self._listeners.ask_review(Edit(self, file, old, new))):
                waiting = self._written(file, new or old)
                waiting["review"] = id
                return old
            if self.spec.kind == "named" and not self.path.parent.is_dir():
                raise NotFound(f"{self.path.parent} is missing. Mount it, or make it anew.")
            return new

        old, new = self.writer.edit(file, checked)
        if waiting:
            return waiting
        reason_to_hold = self._listeners.edited(Edit(self, file, old, new))
        self.index_written(None if "" in self.indexer.skipped else [file])  # it made the folder
        entry = self._written(file, new or old, self.index.by_file.get(file))
        if reason_to_hold:
            entry["held"] = reason_to_hold
        return entry

    def settle(self) -> None:
        """Returns once all that is on disk now is keyword-searchable."""
        self.indexer.await_caught_up()
        self.recover_late_words()
        self.indexer.reconcile()

    def close(self) -> None:
        self.closed = True
        self.recover_late_words()
        self.writer.close()
        self.indexer.stop()
        self.index.close()

    def index_written(self, files: list[str] | None) -> None:
        """Indexes these files, or all. If it fails, the words are safe and the index catches up."""
        if self.closed:
            return
        try:
            if files is None:
                self.indexer.reconcile()
            elif files:
                self.indexer.refresh(files)
        except MemdError as error:
            log.warning("written, but not indexed", error=str(error))
            self.indexer.look_again([""])

    def recover_late_words(self) -> None:
        """Takes in what programs have written to files that memd replaced while they were open."""
        try:
            self.index_written(self.writer.recover(rebased))
        except (OSError, MemdError) as error:
            self._recovery_problem = f"Words written to a replaced file cannot be saved: {error}"
        else:
            self._recovery_problem = None

    def named(self, name: str) -> list[IndexedRecord]:
        """The records with this name, as they are on disk now, or new at the top of the folder."""
        files = [record.file for record in self._indexed_as(name)]
        self.index_written([*filter(self.indexer.is_behind, files)])
        # Only a listing tells how it is spelled, on a disk that ignores case.
        if f"{name}.md" not in files and os.path.lexists(f"{self.path}/{name}.md"):
            self.look_for(name)
        return self._indexed_as(name)

    def look_for(self, name: str) -> None:
        """Indexes the new files, in any folder. Of many, only those with this name."""
        files = self._newcomers.files(self.rules)
        if len(files) > _FEW_FILES:
            key = name_key(name)
            files = [file for file in files if name_key(file) == key]
        self.index_written([*filter(self.indexer.is_behind, files)])

    def twins(self) -> list[list[str]]:
        """The files, and the folders, that would be one on macOS."""
        state = self.index.changes, set(self.catalog_stamps)
        if self._twins[0] != state:
            self._twins = state, twins_among([*self.index.by_file, *self.catalog_stamps])
        return self._twins[1]

    def file_of(self, key: str, to_read: bool = False) -> str:
        """The file that the part of an id after the colon means, whether or not it exists."""
        exact = is_record(key) or is_memory_catalog(key)
        exact = exact and not os.path.lexists(f"{self.path}/{key}.md")
        file = key if exact else f"{key}.md"
        inside(self.path, file)
        if is_memory_catalog(file) and covers(self.rules, file):
            if to_read:
                return file
            raise NotFound(f"{file} is a catalog, and no record. Edit {self.path / file} itself.")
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
        parsed = parse(file, data)
        if is_memory_catalog(file):  # as in the index
            parsed = parsed._replace(header=Header(stem_of(file)))
        return data, parsed, Document(0, file, 0, modified, revision_of(data), 0, parsed.header)

    def bytes_of(self, file: str) -> bytes | None:
        return read_if_present(inside(self.path, file))

    def no_record(self, file: str) -> NotFound:
        return NotFound(f"There is no record {self.index.id_of(file)}. `memd list` shows the ids.")

    def update_catalogs(self, patient: bool, inner: Iterable["Store"] = ()) -> bool:
        """Says whether to come back later. `MEMORY.md` also lists the `inner` stores' records."""
        if not self.catalogs.wanted(self.catalog_stamps):
            return False
        records = {record.file: (record.meta, record.modified) for record in self.index.documents()}
        guests = {
            f"{store.path.name}/{record.file}": (record.meta, record.modified)
            for store in inner
            for record in store.index.documents()
        }
        try:
            waiting = self.catalogs.update(records, list(self.catalog_stamps), patient, guests)
        except (OSError, MemdError) as error:
            self.catalog_problem = f"A catalog cannot be kept up: {error}"
            return True
        self.catalog_problem = None
        return waiting

    def problems(self) -> list[str]:
        indexer = self.indexer
        own = (indexer.error, self.catalog_problem, self._recovery_problem, indexer.watch_problem)
        found = [problem for problem in own if problem]
        made_on_demand = self.spec.kind != "named" and not self.path.exists()
        found += [
            f"{printable(path) or self.path}: {why}"
            for path, why in indexer.skipped.items()
            if not made_on_demand
        ]
        found += [
            f"{' and '.join(twins)} differ only in case or Unicode form, so they are one on macOS. "
            "Rename one."
            for twins in self.twins()
        ]
        troubled = sorted(self.index.troubled.copy().values(), key=lambda record: record.file)
        found += [f"{record.file}: {why}" for record in troubled for why in record.meta.problems]
        found += [
            f"{printable(file)}: This verdict is damaged or of a newer memd, and does not count."
            for file in self.index.verdicts.unreadable()
        ]
        more = len(found) - MAX_PROBLEMS
        return [*found[:MAX_PROBLEMS], f"… and {more} more."] if more > 0 else found

    def _indexed_as(self, name: str) -> list[IndexedRecord]:
        with self.index.lock:
            return self.index.graph.named(name)

    def _written(
        self, file: str, data: bytes | None, record: IndexedRecord | None = None
    ) -> Written:
        """The entry of a record as indexed or else, for one that is not, as these bytes have it."""
        if record is None:
            record = Document(0, file, 0, time.time(), "", 0, parse(file, data or b"").header)
        return cast(Written, self.index.entry(record))

    # The indexer's sink. It follows catalogs and verdicts too.

    def stamp(self, file: str) -> int | None:
        stamp = super().stamp(file)
        if stamp is None:
            return self.catalog_stamps.get(file, self._verdict_stamps.get(file))
        if file in self.index.catalogs and file not in self.catalog_stamps:  # after a restart
            return OUTDATED
        return stamp

    def files(self) -> Collection[str]:
        return [*super().files(), *self.catalog_stamps, *self._verdict_stamps]

    def _apply(self, changed: Mapping[str, FileState], removed: Collection[str]) -> None:
        self.index.take_in(changed, removed)

    def _emptied(self) -> None:
        self.catalog_stamps = dict.fromkeys(self.catalog_stamps, OUTDATED)

    def update(self, changed: Mapping[str, FileState], removed: Collection[str]) -> None:
        removed = dict.fromkeys(removed).keys()
        records = {file: state for file, state in changed.items() if is_record(file)}
        before = {f: self.index.by_file.get(f) for f in (*filter(is_record, removed), *records)}
        others = {file: state.stamp for file, state in changed.items() if file not in records}
        memories = {file: changed[file] for file in others if is_memory_catalog(file)}
        if records or memories or removed:
            super().update(records | memories, removed)
        catalogs = {file: stamp for file, stamp in others.items() if not is_verdict(file)}
        kept = {file: stamp for file, stamp in self.catalog_stamps.items() if file not in removed}
        self.catalog_stamps = kept | catalogs
        if verdicts := [*filter(is_verdict, (*others, *removed))]:
            kept = {file: s for file, s in self._verdict_stamps.items() if file not in removed}
            self._verdict_stamps = kept | {f: others[f] for f in verdicts if f in others}
            self.index.verdicts.note_change(verdicts)
        swaps = [Swap(file, old, self.index.by_file.get(file)) for file, old in before.items()]
        if swaps := [swap for swap in swaps if swap.is_change]:
            self._listeners.swapped(self, swaps)
        edited = [swap.file for swap in swaps if swap.new]
        if edited or others or removed:
            for listener in self._listeners.indexed:
                listener(self, [*edited, *others], list(removed))
