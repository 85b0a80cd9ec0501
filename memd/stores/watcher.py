"""One thread that turns file events into hints for all followers.

It watches exactly the folders that a scan entered, so `.git` and `node_modules` use no watches.
watchfiles cannot change a set of watches: a new set replaces the old before that is closed.
"""

import os
import sys
import threading
import time
from collections.abc import Iterable
from typing import Protocol

import structlog
from watchfiles._rust_notify import RustNotify

log = structlog.get_logger()

_DEBOUNCE_MS = 20
_TICK_MS = 250
# watchfiles polls its event queue. The short step costs most of a percent of a core.
_BUSY_STEP_MS, _IDLE_STEP_MS = 5, 40
_BUSY_SECONDS = 3
# FSEvents watches a whole tree for the price of one folder, and is slow with many paths.
_RECURSIVE = sys.platform == "darwin"


class Listener(Protocol):
    @property
    def prefix(self) -> str:
        """Its root, with a final slash."""

    def hint(self, parts: Iterable[str]) -> None: ...

    def tick(self) -> None: ...


class Watcher:
    def __init__(self) -> None:
        self._folders: dict[Listener, list[str]] = {}
        self._notifier: RustNotify | None = None
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def watch(self, listener: Listener, folders: Iterable[str]) -> bool:
        """Replaces a listener's watches. If the system refuses them, it says so with `False`."""
        paths = sorted(listener.prefix + folder for folder in folders)
        with self._lock:
            self._folders[listener] = paths[:1] if _RECURSIVE else paths
            if self._renew():
                return True
            self._folders[listener] = []
            return False

    def forget(self, listener: Listener) -> None:
        with self._lock:
            if self._folders.pop(listener, None) and not self._stopped.is_set():
                self._renew()

    def _renew(self) -> bool:
        for _ in range(3):
            paths = [*filter(os.path.isdir, {p for each in self._folders.values() for p in each})]
            try:
                self._notifier = RustNotify(paths, False, False, 0, _RECURSIVE, False)
            except FileNotFoundError:  # a folder went just now
                continue
            except Exception as error:
                log.warning("cannot watch", error=str(error), folders=len(paths))
                return False
            return True
        return False

    def _run(self) -> None:
        current = None
        last_event = last_tick = 0.0
        while not self._stopped.is_set():
            old, current = current, self._notifier
            if old is not None and old is not current:
                self._relay(old, step_ms=1, wait_ms=1)  # what it saw before its successor began
            busy = time.monotonic() - last_event < _BUSY_SECONDS
            if current is None:
                self._stopped.wait(_TICK_MS / 1000)
            elif self._relay(current, _BUSY_STEP_MS if busy else _IDLE_STEP_MS, _TICK_MS):
                last_event = time.monotonic()
            if time.monotonic() - last_tick > 1:
                last_tick = time.monotonic()
                for listener in list(self._folders):
                    listener.tick()

    def _relay(self, notifier: RustNotify, step_ms: int, wait_ms: int) -> bool:
        try:
            changes = notifier.watch(_DEBOUNCE_MS, step_ms, wait_ms, None)
        except Exception as error:  # one name that is not UTF-8 breaks it for good
            log.warning("watcher restarted", error=repr(error))
            with self._lock:
                if self._notifier is notifier and not self._renew():
                    self._stopped.wait(1)
            for listener in list(self._folders):
                listener.hint([""])
            return False
        if isinstance(changes, str):
            return False
        paths = {f"{path.rstrip('/')}/" for _, path in changes}
        for listener in list(self._folders):
            prefix = listener.prefix
            if parts := [p[len(prefix) : -1] for p in paths if p.startswith(prefix)]:
                listener.hint(parts)
        return True
