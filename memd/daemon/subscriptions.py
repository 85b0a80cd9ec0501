"""Notifications of changed records."""

import queue
import threading
from dataclasses import dataclass, field
from weakref import WeakSet

from memd.api.base import ScopeParams
from memd.api.records import RecordsChanged, SubscribeParams
from memd.daemon.rpc import Notifications
from memd.records.files import is_record
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store

MAX_WAITING = 1000  # a subscriber that is further behind is dropped, and holds up nobody


@dataclass(eq=False)
class _Subscriber:
    stores: set[str]  # without any, all
    waiting: queue.Queue[RecordsChanged] = field(default_factory=lambda: queue.Queue(MAX_WAITING))
    dropped: bool = False

    def notifications(self) -> Notifications:
        while not self.dropped:
            try:
                yield {"method": "changed", "params": self.waiting.get(timeout=2)}
            except queue.Empty:
                yield None


class Subscriptions:
    def __init__(self, stores: OpenStores) -> None:
        self._stores = stores
        self._subscribers: WeakSet[_Subscriber] = WeakSet()  # each lives as long as its connection
        self._lock = threading.Lock()

    def subscribe(self, params: SubscribeParams) -> Notifications:
        stores = self._stores.scope(ScopeParams(stores=params.stores)) if params.stores else []
        subscriber = _Subscriber({store.name for store in stores})
        with self._lock:
            self._subscribers.add(subscriber)
        return subscriber.notifications()

    def note_change(self, store: Store, changed: list[str], removed: list[str]) -> None:
        with self._lock:
            listening = [s for s in self._subscribers if not s.stores or store.name in s.stores]
        if not listening:
            return
        change: RecordsChanged = {
            "store": store.name,
            "changed": [store.index.id_of(file) for file in changed if is_record(file)],
            "removed": [store.index.id_of(file) for file in removed if is_record(file)],
        }
        if not change["changed"] and not change["removed"]:
            return
        for subscriber in listening:
            try:
                subscriber.waiting.put_nowait(change)
            except queue.Full:
                subscriber.dropped = True
