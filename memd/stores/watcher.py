"""One thread that turns file events into hints for all followers, and starts their looks.

It watches exactly the folders that a scan entered, so `.git` and `node_modules` use no watches.
watchfiles cannot change a set of watches: a new set replaces the old before that is closed. That
takes time for every folder, so wishes are gathered, and granted together.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Protocol

import structlog
import watchfiles

from memd.records.scan import ancestors
from memd.rota import Rota
from memd.stores.looks import Looks

log = structlog.get_logger()

# watchfiles polls its event queue. Without pauses, that costs most of a percent of a core.
_IDLE_PAUSE_SECONDS = 0.07
_BUSY_SECONDS = 3
_REST_PER_SECOND_OF_RENEWAL = 4
_TICKS_PER_SECOND = 8
# FSEvents watches a whole tree for the price of one folder, and is slow with many paths.
_RECURSIVE = sys.platform == "darwin"

_Changes = set[tuple[watchfiles.Change, str]]


class Listener(Protocol):
    @property
    def root(self) -> Path: ...

    def hint(self, parts: Iterable[str]) -> None:
        """Something has happened to these files or folders."""

    def look_again(self, parts: Collection[str]) -> None:
        """Something may have happened to them unseen."""

    def tick(self) -> None:
        """Its turn to see whether its root is still the same folder."""


class Watcher:
    def __init__(self) -> None:
        self.looks = Looks()
        self.refused: set[Listener] = set()  # the system has no watches left for them
        self._folders: dict[Listener, list[str]] = {}
        self._by_root: dict[str, list[Listener]] = {}  # as of the last renewal; replaced whole
        self._waiting: dict[Listener, set[str]] = {}  # with the folders that they scanned unwatched
        self._is_outdated = False
        self._resting_until = 0.0
        self._streams: deque[Iterator[_Changes]] = deque()  # all but the last are replaced
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def watch(self, listener: Listener, folders: Iterable[str], scanned: Collection[str]) -> None:
        """Replaces a listener's watches soon. Then it looks again at what it has `scanned`."""
        paths = sorted(os.path.join(listener.root, folder) for folder in folders)
        paths = paths[:1] if _RECURSIVE else paths
        with self._lock:
            is_same = paths == self._folders.get(listener) and listener not in self._waiting
            if _RECURSIVE and is_same and "" not in scanned:
                return
            self._folders[listener] = paths
            self._waiting.setdefault(listener, set()).update(scanned)
            self._is_outdated = True

    def hurry(self, listener: Listener) -> None:
        """Returns once its watches have begun, or were refused."""
        with self._lock:
            if listener in self._waiting:
                self._grant_wishes()

    def forget(self, listener: Listener) -> None:
        with self._lock:
            self._folders.pop(listener, None)
            self._waiting.pop(listener, None)
            self.refused.discard(listener)
            self._is_outdated = True

    def _grant_wishes(self) -> None:
        began, waiting = time.monotonic(), self._waiting
        self._waiting, self._is_outdated = {}, False
        by_root: dict[str, list[Listener]] = {}
        for listener in self._folders:
            by_root.setdefault(str(listener.root).rstrip("/"), []).append(listener)
        self._by_root = by_root
        self.refused.difference_update(waiting)
        modest_first = sorted(waiting, key=lambda listener: len(self._folders[listener]))
        try:
            while not self._renew() and modest_first:
                greediest = modest_first.pop()
                waiting[greediest] = {""}
                self.refused.add(greediest)
        except FileNotFoundError:  # a folder went just now
            self._waiting = {listener: scanned or {""} for listener, scanned in waiting.items()}
            self._is_outdated, waiting = True, {}
        now = time.monotonic()
        self._resting_until = now + (now - began) * _REST_PER_SECOND_OF_RENEWAL
        for listener, scanned in waiting.items():
            listener.look_again(scanned)

    def _renew(self) -> bool:
        wishes = (each for listener, each in self._folders.items() if listener not in self.refused)
        paths = [*filter(_is_readable, {path for each in wishes for path in each})]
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
        except FileNotFoundError:
            raise
        except Exception as error:
            log.warning("cannot watch", error=str(error), folders=len(paths))
            return False
        self._streams.append(stream)
        self._announce(changes)
        return True

    def _run(self) -> None:
        last_event = last_tick = 0.0
        ticks = Rota(_TICKS_PER_SECOND)
        while not self._stopped.is_set():
            if self._is_outdated and time.monotonic() >= self._resting_until:
                with self._lock:
                    self._grant_wishes()
            while len(self._streams) > 1:
                self._relay(self._streams.popleft())  # what it saw before its successor began
            if self._streams and self._relay(self._streams[0]):
                last_event = time.monotonic()
            elif not self._streams or time.monotonic() - last_event > _BUSY_SECONDS:
                self._stopped.wait(_IDLE_PAUSE_SECONDS)
            self.looks.start_due()
            if time.monotonic() - last_tick > 1:
                last_tick = time.monotonic()
                for listener in ticks.next_of(self._folders):
                    listener.tick()

    def _relay(self, stream: Iterator[_Changes]) -> bool:
        try:
            changes = next(stream)
        except Exception as error:  # one name that is not UTF-8 breaks it for good
            log.warning("watcher restarted", error=repr(error))
            with self._lock:
                if self._streams and self._streams[0] is stream:
                    self._streams.popleft()
                for listener in self._folders:
                    self._waiting.setdefault(listener, set()).add("")
                self._is_outdated = True
            return False
        self._announce(changes)
        return bool(changes)

    def _announce(self, changes: _Changes) -> None:
        hints: dict[Listener, list[str]] = {}
        for path in {path.rstrip("/") for _, path in changes}:
            for root in (*ancestors(path), path):
                for listener in self._by_root.get(root, ()):
                    hints.setdefault(listener, []).append(path[len(root) + 1 :])
        for listener, parts in hints.items():
            listener.hint(parts)


def _is_readable(folder: str) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.R_OK)
