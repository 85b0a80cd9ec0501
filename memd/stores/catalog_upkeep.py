"""When catalogs are brought up to date: a moment after their store has come to rest."""

import functools
from pathlib import Path

from memd.records import infer
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store
from memd.timers import Timers

_QUIET_SECONDS = 0.5
_RETRY_SECONDS = 5.0


class CatalogUpkeep:
    def __init__(self, stores: OpenStores, timers: Timers) -> None:
        self._stores, self._timers = stores, timers
        self._modes: dict[str, str] = {}

    def follow_config(self) -> None:
        stores = self._stores.all()
        before, self._modes = self._modes, {s.spec.key: s.spec.catalog for s in stores}
        for store in stores:
            if before.get(store.spec.key) != store.spec.catalog:
                self._schedule(store, _QUIET_SECONDS)

    def note_change(self, store: Store, changed: list[str], removed: list[str]) -> None:
        around = store.path.parent
        for each in self._stores.all():
            if each.path == around:  # its catalog may list them
                self._schedule(each, _QUIET_SECONDS)
        self._schedule(store, _QUIET_SECONDS)

    def settle(self) -> None:
        for store in self._stores.all():
            self._update(store, patient=False)

    def _schedule(self, store: Store, seconds: float) -> None:
        if store.catalogs.wanted(store.catalog_stamps):
            job = functools.partial(self._keep_up, store)
            self._timers.later(seconds, job, f"catalogs {store.spec.key}")

    def _keep_up(self, store: Store) -> None:
        if not store.closed and (not store.is_current or self._update(store, patient=True)):
            self._schedule(store, _RETRY_SECONDS)

    def _update(self, store: Store, patient: bool) -> bool:
        """infer reads one catalog, which lists the records of its project folders too."""
        if not store.catalogs.wanted(store.catalog_stamps):
            return False
        inner = [each for each in self._stores.all() if each.path.parent == store.path]
        if inner and store.path != infer.settings_in(Path.home()).folder:
            inner = []
        return store.update_catalogs(patient, (s for s in inner if s.spec.catalog != "none"))
