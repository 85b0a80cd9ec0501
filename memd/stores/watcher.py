"""One thread that turns file events into hints for all followers.

It watches exactly the folders that a scan entered, so `.git` and `node_modules` use no watches.
watchfiles cannot change a set of watches: a new set replaces the old before that is closed.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Protocol

import structlog
import watchfiles

log = structlog.get_logger()

# watchfiles polls its event queue. Without pauses, that costs most of a percent of a core.
_IDLE_PAUSE_SECONDS = 0.07
_BUSY_SECONDS = 3
# FSEvents watches a whole tree for the price of one folder, and is slow with many paths.
_RECURSIVE = sys.platform == "darwin"

_Changes = set[tuple[watchfiles.Change, str]]


class Listener(Protocol):
    @property
    def prefix(self) -> str:
        """Its root, with a final slash."""

    def hint(self, parts: Iterable[str]) -> None: ...

    def tick(self) -> None: ...


class Watcher:
    def __init__(self) -> None:
        self._folders: dict[Listener, list[str]] = {}
        self._streams: deque[Iterator[_Changes]] = deque()  # all but the last are replaced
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
            stream = watchfiles.watch(
                *paths,
                watch_filter=None,
                debounce=20,
                step=5,
                rust_timeout=5,
                yield_on_timeout=True,
                force_polling=False,
                recursive=_RECURSIVE,
            )
            try:
                changes = next(stream)  # the watches begin here, not before
            except FileNotFoundError:  # a folder went just now
                continue
            except Exception as error:
                log.warning("cannot watch", error=str(error), folders=len(paths))
                return False
            self._streams.append(stream)
            self._announce(changes)
            return True
        return False

    def _run(self) -> None:
        last_event = last_tick = 0.0
        while not self._stopped.is_set():
            while len(self._streams) > 1:
                self._relay(self._streams.popleft())  # what it saw before its successor began
            if self._streams and self._relay(self._streams[0]):
                last_event = time.monotonic()
            elif time.monotonic() - last_event > _BUSY_SECONDS:
                self._stopped.wait(_IDLE_PAUSE_SECONDS)
            if time.monotonic() - last_tick > 1:
                last_tick = time.monotonic()
                for listener in list(self._folders):
                    listener.tick()

    def _relay(self, stream: Iterator[_Changes]) -> bool:
        try:
            changes = next(stream)
        except Exception as error:  # one name that is not UTF-8 breaks it for good
            log.warning("watcher restarted", error=repr(error))
            with self._lock:
                if self._streams[-1] is stream and not self._renew():
                    self._stopped.wait(1)
            for listener in list(self._folders):
                listener.hint([""])
            return False
        self._announce(changes)
        return bool(changes)

    def _announce(self, changes: _Changes) -> None:
        paths = {f"{path.rstrip('/')}/" for _, path in changes}
        for listener in list(self._folders):
            prefix = listener.prefix
            if parts := [p[len(prefix) : -1] for p in paths if p.startswith(prefix)]:
                listener.hint(parts)
