"""Notifications of changed records."""

import queue
import threading
from collections.abc import Generator
from dataclasses import dataclass, field
from weakref import WeakSet

from memd.daemon.core import Core
from memd.daemon.feature import Feature, Params, Scoped, method
from memd.daemon.rpc import Stream
from memd.daemon.store import Store
from memd.protocol import Change, Json
from memd.records.files import is_record

MAX_WAITING = 1000  # a subscriber that is further behind is dropped, and holds up nobody


class Subscribe(Params, kw_only=True):
    stores: list[str] | str | None = None


@dataclass(eq=False)
class _Subscriber:
    stores: set[str] | None
    waiting: queue.Queue[Change] = field(default_factory=lambda: queue.Queue(MAX_WAITING))
    dropped: bool = False

    def notifications(self) -> Generator[Json | None, None, None]:
        while not self.dropped:
            try:
                yield {"method": "changed", "params": self.waiting.get(timeout=2)}
            except queue.Empty:
                yield None


class Events(Feature):
    def __init__(self, core: Core) -> None:
        super().__init__(core)
        self._subscribers: WeakSet[_Subscriber] = WeakSet()  # each lives as long as its connection
        self._lock = threading.Lock()

    @method("subscribe")
    def subscribe(self, params: Subscribe) -> Stream:
        stores = self.core.scope(Scoped(stores=params.stores)) if params.stores else None
        subscriber = _Subscriber({store.name for store in stores} if stores else None)
        with self._lock:
            self._subscribers.add(subscriber)
        return Stream({}, subscriber.notifications())

    def store_changed(self, store: Store, changed: list[str], removed: list[str]) -> None:
        with self._lock:
            listening = [s for s in self._subscribers if not s.stores or store.name in s.stores]
        if not listening:
            return
        change: Change = {
            "store": store.name,
            "changed": [store.index.id_of(file) for file in changed if is_record(file)],
            "removed": [store.index.id_of(file) for file in removed if is_record(file)],
        }
        for subscriber in listening if change["changed"] or change["removed"] else ():
            try:
                subscriber.waiting.put_nowait(change)
            except queue.Full:
                subscriber.dropped = True
