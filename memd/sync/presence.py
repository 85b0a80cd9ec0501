"""Telling synced stores that someone is at work with them, off the path of the request."""

import time
from contextlib import suppress

from memd.api.base import PlaceParams, ScopeParams
from memd.errors import MemdError
from memd.stores.open_stores import OpenStores
from memd.sync.service import Sync
from memd.timers import Timers

_NEWS_SECONDS = 10.0  # a place that was noted so lately is no news
_MAX_PLACES = 1000


class Presence:
    def __init__(self, stores: OpenStores, sync: Sync, timers: Timers) -> None:
        self._stores, self._sync, self._timers = stores, sync, timers
        self._noted: dict[str, float] = {}

    def note(self, place: PlaceParams, is_start: bool = False) -> None:
        """`is_start` says that a conversation has begun there."""
        if not self._sync.all():
            return
        scope = ScopeParams(cwd=place.cwd, store_dir=place.store_dir)
        if isinstance(place, ScopeParams):
            scope.stores, scope.all = place.stores, place.all
        key, now = f"work {is_start} {vars(scope)}", time.monotonic()
        if is_start or key not in self._noted or now - self._noted[key] > _NEWS_SECONDS:
            if len(self._noted) > _MAX_PLACES:
                self._noted = {}
            self._noted[key] = now
            self._timers.later(0, lambda: self._tell(scope, is_start), key)

    def _tell(self, scope: ScopeParams, is_start: bool) -> None:
        with suppress(MemdError, OSError):  # the request itself reports that
            in_use = [*filter(None, map(self._sync.find, self._stores.scope(scope)))]
            for synced in in_use:
                synced.note_work(is_start, len(in_use))
