"""Sending the last edits when the daemon ends, and saying what could not go."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

import structlog

from memd.api.sync import Unsent
from memd.sync.jobs import Decisions
from memd.sync.service import Sync
from memd.sync.status import MAX_LISTED
from memd.sync.synced_store import SyncedStore
from memd.wording import unsent_notes

log = structlog.get_logger()

SECONDS = 8.0  # a container gets ten after SIGTERM, and a released `memd stop` waits as long
_LOOKERS = 4
_TOO_SLOW = (
    f"The remote took over {SECONDS:g} seconds, and a push may yet land. `memd sync` waits longer."
)


class Farewell:
    def __init__(self, sync: Sync) -> None:
        self._sync = sync
        self._unsent: list[Unsent] | None = None
        self._lock = threading.Lock()

    def send(self) -> list[Unsent]:
        """It is done once, and each caller gets the result."""
        with self._lock:
            if self._unsent is None:
                self._unsent = self._send()
                for each in self._unsent:
                    log.warning("not sent", store=each["name"], why=" ".join(unsent_notes(each)))
            return self._unsent

    def _send(self) -> list[Unsent]:
        deadline = time.monotonic() + SECONDS
        stores = [synced for synced in self._sync.all() if synced.target.config.push]
        ended = {synced: threading.Event() for synced in stores}
        # Looking at a store that is still being indexed takes long, so those come last.
        pending = deque(sorted(stores, key=lambda s: not s.store.indexer.caught_up.is_set()))

        def send(synced: SyncedStore) -> None:
            synced.sync(Decisions())
            ended[synced].set()

        def look() -> None:
            for synced in _draining(pending):
                if _has_last_edits(synced):
                    _start(send, synced)  # on a thread of its own, since its host may be silent
                else:
                    ended[synced].set()

        for _ in range(_LOOKERS):
            _start(look)
        for event in ended.values():
            event.wait(max(0, deadline - time.monotonic()))
        found = [_unsent(synced, not event.is_set()) for synced, event in ended.items()]
        return [each for each in found if each["files"] or each["sync"]["held"]]


def _draining(pending: deque[SyncedStore]) -> Iterator[SyncedStore]:
    with suppress(IndexError):
        while True:
            yield pending.popleft()


def _has_last_edits(synced: SyncedStore) -> bool:
    try:
        return synced.find_last_edits()
    except Exception:  # the other stores must still have their turn
        log.exception("cannot look for the last edits", store=synced.store.name)
        return False


def _start(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, name="sync", daemon=True).start()


def _unsent(synced: SyncedStore, is_late: bool) -> Unsent:
    state = synced.state()
    if is_late and not state["error"]:
        state["state"], state["error"] = "error", _TOO_SLOW
    store, files = synced.store, sorted(synced.unsent().union(synced.open_files))[:MAX_LISTED]
    return {"name": store.name, "path": str(store.path), "files": files, "sync": state}
