"""The checkouts that memd has met, and its conclusions on each. They outlast a restart."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from memd.checkout.caveats import Conclusions
from memd.errors import MemdError
from memd.records import state
from memd.records.times import DAY

_VERSION = 1
_MAX_KNOWN = 50
_ACTIVE_DAYS = 7
_FORGOTTEN_SECONDS = 30 * DAY


class Known(msgspec.Struct):
    root: str
    stores: frozenset[str] = frozenset()  # those that have been read there
    day: int = 0  # when it was last used, counted from 1970
    head_stamp: tuple[int, ...] = ()  # at the last look
    rest_seconds: float = 0  # between looks, so that a slow one takes a small share of the time
    conclusions: Conclusions = Conclusions()


class KnownCheckouts:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._by_root: dict[str, Known] = {}  # replaced whole, so readers need no lock
        self._saved: object = None
        self._lock, self._saving = threading.Lock(), threading.Lock()
        with suppress(MemdError, OSError):  # it is only a cache
            for known in state.load(self._file, _VERSION, list[Known]) or []:
                if time.time() - known.day * DAY < _FORGOTTEN_SECONDS:
                    self._by_root[known.root] = known

    def save(self) -> None:
        with self._saving, suppress(OSError, UnicodeEncodeError):
            # A stamp alone is not worth a write: an old one costs one look after a restart.
            content = [(k.root, k.stores, k.day, k.conclusions) for k in self.all()]
            if content != self._saved:
                state.save(self._file, _VERSION, self.all())
                self._saved = content

    def all(self) -> list[Known]:
        return list(self._by_root.values())

    def active(self) -> list[Known]:
        """Those that are worth keeping current before anyone asks."""
        since = time.time() // DAY - _ACTIVE_DAYS
        return [known for known in self.all() if known.day >= since]

    def meet(self, root: Path, stores: Iterable[str]) -> Known:
        if (known := self._by_root.get(str(root))) is None:
            with self._lock:
                known = self._by_root.get(str(root)) or Known(str(root))
                latest = sorted(self.all(), key=lambda other: other.day)[1 - _MAX_KNOWN :]
                self._by_root = {other.root: other for other in (*latest, known)}
        known.day, known.stores = int(time.time() // DAY), known.stores.union(stores)
        return known

    def forget(self, known: Known) -> None:
        with self._lock:
            self._by_root = {root: k for root, k in self._by_root.items() if k is not known}
