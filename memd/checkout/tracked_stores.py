"""Keeps the ages and authors current of those stores that lie in a user's repository."""

import functools
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from memd.checkout.ages import StoreAges
from memd.checkout.background import Background, quietly
from memd.checkout.git import GitProcesses
from memd.rota import Rota
from memd.stores.projects import Project, project_of
from memd.stores.store import Store

_DELAY_SECONDS = 0.3  # a pull changes many files
_POLLED_AT_ONCE = 8


@dataclass
class _Tracked:
    project: Project
    ages: StoreAges = field(default_factory=StoreAges)
    head_stamp: tuple[int, ...] = ()
    read_at: float = 0


class TrackedStores:
    def __init__(self, processes: GitProcesses, background: Background) -> None:
        self._processes, self._background = processes, background
        self._tracked: dict[Store, _Tracked] = {}  # replaced whole, so readers need no lock
        self._reading = threading.Lock()
        self._polls = Rota(_POLLED_AT_ONCE)

    def follow(self, stores: list[Store]) -> None:
        tracked = {}
        for store in stores:
            if store.spec.sync.is_on:  # sync knows better
                continue
            old = self._tracked.get(store)
            if project := project_of(store.path):
                tracked[store] = old if old and old.project == project else _Tracked(project)
            elif old:
                store.index.set_authorship({})
        before, self._tracked = self._tracked, tracked
        self._look_at(each for each in tracked.items() if before.get(each[0]) is not each[1])

    def poll(self) -> None:
        self._look_at(self._polls.next_of(self._tracked.items()))

    def _look_at(self, stores: Iterable[tuple[Store, _Tracked]]) -> None:
        for store, tracked in stores:
            if tracked.project.tree.head_stamp() != tracked.head_stamp:
                self._read_soon(store, 0)

    def note_change(self, store: Store, changed: list[str]) -> None:
        if (tracked := self._tracked.get(store)) is None:
            return
        # Until git has been asked again, a file that was saved since goes by its own time.
        records = filter(None, map(store.index.by_file.get, changed))
        saved = {record.file for record in records if record.modified > tracked.read_at}
        if saved & store.index.authorship.keys():
            authorship = store.index.authorship.items()
            store.index.set_authorship({f: edit for f, edit in authorship if f not in saved})
        self._read_soon(store, _DELAY_SECONDS)

    def settle(self) -> None:
        for store in self._tracked:
            self.catch_up(store)

    def catch_up(self, store: Store) -> None:
        """Returns once the store's authors are those of its repository, if it lies in one."""
        quietly(functools.partial(self._read, store))

    def _read_soon(self, store: Store, seconds: float) -> None:
        self._background.soon(f"ages {store.name}", seconds, lambda: self._read(store))

    def _read(self, store: Store) -> None:
        with self._reading:
            if (tracked := self._tracked.get(store)) is None:
                return
            project = tracked.project
            tracked.head_stamp, tracked.read_at = project.tree.head_stamp(), time.time()
            folder = "/".join(store.path.relative_to(project.root).parts)
            authorship = tracked.ages.read(self._processes, project, folder)
            if not store.spec.sync.is_on:
                store.index.set_authorship(authorship)
