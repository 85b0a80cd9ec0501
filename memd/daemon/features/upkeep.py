"""Housekeeping off the query path: catalogs, old caches, and the report of `memd tidy`."""

import functools
import re
import time

from memd.daemon.core import Core
from memd.daemon.feature import Feature, Scoped, method
from memd.daemon.store import Store
from memd.protocol import Json
from memd.records.times import DAY, format_time
from memd.search.collection import drop_others
from memd.search.duplicates import similar
from memd.search.priority import yield_to_queries
from memd.search.record_index import RecordIndex

_QUIET_SECONDS = 0.5
_RETRY_SECONDS = 5.0
_CONFLICT_COPY = re.compile(r"\.conflict-[0-9a-f]+(?=\.\w+$)")


class Upkeep(Feature):
    def __init__(self, core: Core) -> None:
        super().__init__(core)
        self._modes: dict[str, str] = {}

    def start(self) -> None:
        self.core.later(3600, self._drop_old_caches, "old caches")  # many daemons live under a day
        self.core.every(DAY, self._drop_old_caches)
        self.core.every(60, self.core.rearrange)

    def configured(self) -> None:
        stores = self.core.stores.values()
        before, self._modes = self._modes, {s.spec.key: s.spec.catalog for s in stores}
        for store in stores:
            if before.get(store.spec.key) != store.spec.catalog:
                self._schedule(store, _QUIET_SECONDS)

    def store_changed(self, store: Store, changed: list[str], removed: list[str]) -> None:
        self._schedule(store, _QUIET_SECONDS)

    def settle(self) -> None:
        for store in self.core.stores.values():
            store.update_catalogs(patient=False)

    @method("tidy")
    def tidy(self, params: Scoped) -> Json:
        """Reports what a person may want to clean up. It changes nothing."""
        indexes = [store.index for store in self.core.scope(params)]
        now = time.time()
        notes = [(s, note) for s in indexes for note in sorted(s.documents(), key=lambda n: n.file)]
        return {
            "duplicates": [pair for index in indexes for pair in self._duplicates(index)],
            "expired": [
                {"id": index.id_of(note.file), "expires_at": format_time(note.meta.expires or 0)}
                for index, note in notes
                if note.meta.is_expired(now)
            ],
            "dead_links": [
                {"id": index.id_of(note.file), "target": link}
                for index, note in notes
                for link in note.meta.links
                if index.graph.resolve(link, note.file) is None
                and not (index.root / note.file).parent.joinpath(link[:255]).exists()
            ],
            "conflicts": [
                {
                    "id": index.id_of(_CONFLICT_COPY.sub("", note.file)),
                    "copy": index.id_of(note.file),
                }
                for index, note in notes
                if _CONFLICT_COPY.search(note.file)
            ],
        }

    def _duplicates(self, index: RecordIndex) -> list[tuple[str, str]]:
        settled = index.retired() | {n.id for n in index.documents() if ".conflict-" in n.file}
        pairs = set()
        for note in index.documents():
            yield_to_queries()
            for other in similar(index, note, self.core.embedder):
                if settled.isdisjoint((note.id, other.id)):
                    first, second = sorted((note.file, other.file))
                    pairs.add((index.id_of(first), index.id_of(second)))
        return sorted(pairs)

    def _schedule(self, store: Store, seconds: float) -> None:
        if store.catalogs.wanted(store.catalog_stamps):
            job = functools.partial(self._keep_up, store)
            self.core.later(seconds, job, f"catalogs {store.spec.key}")

    def _keep_up(self, store: Store) -> None:
        if not store.closed and (not store.is_current or store.update_catalogs(patient=True)):
            self._schedule(store, _RETRY_SECONDS)

    def _drop_old_caches(self) -> None:
        in_use = {store.index.folder for store in self.core.stores.values()}
        drop_others(self.core.paths.cache / "stores", in_use)
        self.core.embedder.trim_cache()
