"""Keeps the conclusions on each known checkout current, as HEAD moves and records change."""

import functools
import threading
import time
from contextlib import suppress
from copy import copy
from pathlib import Path

from memd.api.base import PlaceParams
from memd.checkout.background import Background, quietly
from memd.checkout.caveats import Conclusions, conclusions_of
from memd.checkout.checkout import Checkout, Report
from memd.checkout.git import GitProcesses
from memd.checkout.known import Known, KnownCheckouts
from memd.checkout.subjects import Subjects
from memd.records.times import DAY
from memd.repositories import WorkTree, work_tree_at
from memd.rota import Rota
from memd.stores.open_stores import OpenStores
from memd.stores.projects import Project, project_of
from memd.stores.store import Store
from memd.stores.workplace import Workplace

_AFTER_RECORDS_SECONDS = 0.5
_AFTER_READER_SECONDS = 3
_REST_PER_SECOND_OF_WORK = 10
_MAX_REST_SECONDS = 30
_MAX_OPEN = 4  # checkouts whose history and files are held in memory
_OPEN_SECONDS = 900
_POLLED_AT_ONCE = 6
_CACHE_SECONDS = 60 * DAY


class Upkeep:
    def __init__(
        self, folder: Path, stores: OpenStores, processes: GitProcesses, background: Background
    ) -> None:
        self._folder, self._stores = folder, stores
        self._processes, self._background = processes, background
        self._known = KnownCheckouts(folder / "known.json")
        self._subjects = Subjects()
        self._open: dict[WorkTree, Checkout] = {}  # the one used last comes last
        self._opening = threading.Lock()
        self._polls = Rota(_POLLED_AT_ONCE)
        self._last_outcome: object = None

    def meet(self, place: Workplace) -> Known:
        return self._known.meet(place.root, (store.name for store in place.stores))

    def known(self) -> list[Known]:
        return self._known.active()

    def note_reader(self, known: Known, tree: WorkTree) -> None:
        """Uncommitted edits show in no stamp, so each reader asks for another look."""
        if tree.head_stamp() != known.head_stamp:
            self._refresh_soon(known, 0)
        else:
            self._refresh_soon(known, max(_AFTER_READER_SECONDS, known.rest_seconds))

    def note_change(self, store: Store) -> None:
        for known in self._known.active():
            if store.name in known.stores:
                self._refresh_soon(known, max(_AFTER_RECORDS_SECONDS, known.rest_seconds))

    def poll(self) -> None:
        """Looks at those that are open, and at a few of the others."""
        active = {known.root: known for known in self._known.active()}
        in_use = [str(tree.root) for tree in list(self._open)]
        for known in filter(None, map(active.get, {*in_use, *self._polls.next_of(active)})):
            with suppress(OSError):
                tree = work_tree_at(Path(known.root))
                if tree is None or tree.head_stamp() != known.head_stamp:
                    self._refresh_soon(known, 0)
        with self._opening:
            since = time.monotonic() - _OPEN_SECONDS
            self._open = {tree: c for tree, c in self._open.items() if c.used_at > since}

    def settle(self) -> None:
        for known in self._known.all():
            quietly(functools.partial(self._refresh, known, to_the_end=True))

    def examine(
        self, known: Known, project: Project, stores: list[Store], is_asked: bool = True
    ) -> Report:
        """Unless `is_asked`, git is left alone where no record names anything."""
        checkout, tree = self._checkout(project.tree), project.tree
        own = self._own(known)
        with checkout.lock:  # so that older conclusions never replace newer ones
            stamp, branch = tree.head_stamp(), tree.branch()
            subjects = self._subjects.of(dict.fromkeys(stores), own, project)
            report = checkout.examine(subjects) if subjects or is_asked else Report([], {}, [])
            known.head_stamp = stamp
            if (known, report, branch) != self._last_outcome:
                known.conclusions = conclusions_of(report, branch)
                self._last_outcome = copy(known), report, branch
                self._known.save()
        if report.has_more_to_read:
            self._read_on_soon(known, checkout)
        return report

    def examine_since(
        self, known: Known, project: Project, stores: list[Store], revision: str
    ) -> Report:
        subjects = self._subjects.of(stores, self._own(known), project)
        report = self._checkout(project.tree).examine_since(subjects, revision)
        old, new = known.conclusions, conclusions_of(report, project.tree.branch())
        if old.branch != new.branch:
            old = Conclusions()
        known.conclusions = Conclusions(new.outdated | old.outdated, new.branch, old.arrivals)
        return report

    def drop_old_caches(self) -> None:
        for file in self._folder.glob("*.history"):
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > _CACHE_SECONDS:
                    file.unlink()

    def _own(self, known: Known) -> frozenset[str]:
        site = self._stores.site(PlaceParams(cwd=known.root))
        return known.stores - {s.name for s in self._stores.all() if site.borrows(s.spec)}

    def _refresh_soon(self, known: Known, seconds: float) -> None:
        self._background.soon(known.root, seconds, lambda: self._refresh(known))

    def _refresh(self, known: Known, to_the_end: bool = False) -> None:
        project = project_of(Path(known.root))
        if project is None or str(project.root) != known.root:
            self._known.forget(known)
            return
        known.head_stamp = project.tree.head_stamp()  # a failure is not tried again at each poll
        stores = self._stores.around(PlaceParams(cwd=known.root))
        known.stores |= {store.name for store in stores}
        stores += [
            s for s in self._stores.all() if s.spec.kind == "folder" and s.name in known.stores
        ]
        was_open, started = project.tree in self._open, time.monotonic()
        report = self.examine(known, project, stores, is_asked=False)
        if was_open:  # a first look takes longer than the next one will
            rest = _REST_PER_SECOND_OF_WORK * (time.monotonic() - started)
            known.rest_seconds = min(rest, _MAX_REST_SECONDS)
        if to_the_end and report.has_more_to_read:
            checkout = self._checkout(project.tree)
            while checkout.read_on():
                pass
            self.examine(known, project, stores, is_asked=False)

    def _read_on_soon(self, known: Known, checkout: Checkout) -> None:
        def read_on() -> None:
            if checkout.read_on():
                self._read_on_soon(known, checkout)
            else:
                checkout.save()
                self._refresh(known)

        self._background.soon(f"older {known.root}", 0.5, read_on)

    def _checkout(self, tree: WorkTree) -> Checkout:
        with self._opening:
            checkout = self._open.pop(tree, None) or Checkout(self._processes, tree, self._folder)
            checkout.used_at = time.monotonic()
            self._open = dict([*self._open.items(), (tree, checkout)][-_MAX_OPEN:])
            return checkout
