"""Sending the last edits when the daemon ends, and saying what could not go."""

import threading
import time

import structlog

from memd.api.sync import Unsent
from memd.sync.service import Sync
from memd.sync.status import MAX_LISTED
from memd.sync.synced_store import SyncedStore
from memd.wording import unsent_notes

log = structlog.get_logger()

SECONDS = 8.0  # a container gets ten after SIGTERM, and a released `memd stop` waits as long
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
        threads = {
            synced: threading.Thread(target=synced.send_last_edits, name="sync", daemon=True)
            for synced in self._sync.all()
            if synced.target.config.push
        }
        for thread in threads.values():
            thread.start()
        for thread in threads.values():
            thread.join(max(0, deadline - time.monotonic()))
        found = [_unsent(synced, thread.is_alive()) for synced, thread in threads.items()]
        return [each for each in found if each["files"] or each["sync"]["held"]]


def _unsent(synced: SyncedStore, is_late: bool) -> Unsent:
    state = synced.state()
    if is_late and not state["error"]:
        state["state"], state["error"] = "error", _TOO_SLOW
    store, files = synced.store, sorted(synced.unsent().union(synced.open_files))[:MAX_LISTED]
    return {"name": store.name, "path": str(store.path), "files": files, "sync": state}
