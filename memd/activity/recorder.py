"""Writes the journal, from what the indexes say has changed."""

import heapq
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakSet

from memd.activity.journal import MAX_CHANGES, THIS_USER, Journal
from memd.search.graph import IndexedRecord
from memd.stores.changes import ChangeQuery, PastChange, TeamChanges
from memd.stores.store import Store, Swap
from memd.timers import Timers

_DELAY_SECONDS = 2  # the two halves of a rename are indexed apart
_FRESH_SECONDS = 60
_UNKNOWN_VERSION = "?"


class _Sighting(NamedTuple):
    old: IndexedRecord | None
    new: IndexedRecord | None
    time: float
    is_live: bool  # else it happened while memd was not running


class Recorder:
    def __init__(
        self,
        journal: Journal,
        team: TeamChanges,
        timers: Timers,
        learn_authors: Callable[[Store], None],
    ) -> None:
        """`learn_authors` brings a store's authors up to date with the user's own repository."""
        self._journal, self._team, self._timers = journal, team, timers
        self._learn_authors = learn_authors
        self._seen: dict[Store, deque[_Sighting]] = {}
        self._surveyed: WeakSet[Store] = WeakSet()
        self._noting, self._writing = threading.Lock(), threading.Lock()

    def note(self, store: Store, swaps: Sequence[Swap]) -> None:
        if not (swaps := self._team.without_arrivals(store, swaps)):
            return
        is_live, now = store.indexer.caught_up.is_set(), time.time()
        with self._noting:
            if not is_live and store not in self._seen and not any(swap.old for swap in swaps):
                self._surveyed.discard(store)  # an index is being filled, which may be no news
                return
            if not self._seen:
                self._timers.later(_DELAY_SECONDS, self.write_all, "activity")
            seen = self._seen.setdefault(store, deque(maxlen=2 * MAX_CHANGES))
            seen.extend(_Sighting(old, new, now, is_live) for _, old, new in swaps)

    def write_all(self) -> None:
        with self._writing:
            with self._noting:
                seen, self._seen = self._seen, {}
            for store, sightings in seen.items():
                self._learn_authors(store)
                self._add(store, self._changes(store, sightings))

    def catch_up(self, stores: Sequence[Store]) -> None:
        """Returns once the journal tells of every record, and of nothing that history does."""
        self.write_all()
        with self._writing:
            for store in stores:
                if store not in self._surveyed:
                    self._surveyed.add(store)
                    self._survey(store)
                if store.spec.sync.is_on:
                    logged = self._journal.newest(store.spec.key, ChangeQuery(MAX_CHANGES))
                    self._journal.remove(self._team.accounted_for(store, logged))

    def _survey(self, store: Store) -> None:
        """Of a record that it has not seen change, memd knows the last edit alone."""
        self._learn_authors(store)
        records = store.index.documents()
        if store.spec.sync.is_on:  # history tells of the others
            records = (each for each in records if each.file not in store.index.authorship)
        newest = heapq.nlargest(MAX_CHANGES, records, key=store.index.edited)
        sightings = [_Sighting(None, record, time.time(), False) for record in reversed(newest)]
        self._add(store, self._changes(store, sightings))

    def _add(self, store: Store, changes: list[PastChange]) -> None:
        known = set(self._team.accounted_for(store, changes))
        news = [each for each in changes if each not in known and not self._is_repeat(store, each)]
        self._journal.add(store.spec.key, news)

    def _is_repeat(self, store: Store, change: PastChange) -> bool:
        """Each return to a branch brings its commits' versions again."""
        if change.author in (THIS_USER, None):
            return False
        logged = self._journal.of_file(store.spec.key, change.file)
        return any((each.after, each.time) == (change.after, change.time) for each in logged)

    def _changes(self, store: Store, sightings: Sequence[_Sighting]) -> list[PastChange]:
        files = {record.file for each in sightings for record in (each.old, each.new) if record}
        last = self._journal.last_of(store.spec.key, files)
        shared = self._team.holds(store, files)
        changes = []
        for old, new, moment, is_live in _with_renames(sightings):
            if old and old.file not in last and not store.spec.sync.is_on:
                changes.append(_first_of(store, old, moment))
            if new and not old and (earlier := last.get(new.file)) and earlier.after:
                if earlier.after == new.revision or (new.file in shared and not is_live):
                    continue  # only the index is new, or a teammate's edit was merged in
                change = _change(store, None, new, moment, is_live)
                change = change._replace(action="changed", before=earlier.after)
            else:
                change = _change(store, old, new, moment, is_live)
            if change.action == "added" and change.file in shared and change.file not in last:
                change = change._replace(action="changed", before=_UNKNOWN_VERSION)
            last[change.file] = change
            if change.old_file:
                last[change.old_file] = change._replace(after=None)
            changes.append(change)
        return changes


def _with_renames(sightings: Sequence[_Sighting]) -> list[_Sighting]:
    """Joins each file that went to one that came with the same content."""
    joined = dict(enumerate(sightings))
    halves: dict[tuple[str, bool], int] = {}  # by revision, and whether it came
    for place, (old, new, *_) in enumerate(sightings):
        if (record := old or new) is None or (old and new):
            continue
        has_come = new is not None
        other = halves.pop((record.revision, not has_come), None)
        first = None if other is None else sightings[other].old or sightings[other].new
        if other is None or first is None or first.file == record.file:
            halves[record.revision, has_come] = place
            continue
        del joined[other]
        went, came = (first, record) if has_come else (record, first)
        joined[place] = joined[place]._replace(old=went, new=came)
    return list(joined.values())


def _change(
    store: Store, old: IndexedRecord | None, new: IndexedRecord | None, now: float, is_live: bool
) -> PastChange:
    before = old.revision if old else None
    if new is None:
        assert old
        return PastChange(now, old.file, "deleted", _who_moved(store, old, now), before, None)
    if old and old.file != new.file:
        who = _who_moved(store, old, now)
        return PastChange(now, new.file, "renamed", who, before, new.revision, old.file)
    author: str | None = THIS_USER
    moment = now if is_live else min(new.modified, now)
    if new.id not in store.index.by_id:  # git can no longer say whose it was
        author = _who_moved(store, new, now)
    elif new.file in store.index.authorship:
        author, moment = store.index.authorship[new.file]
    return PastChange(moment, new.file, "changed" if old else "added", author, before, new.revision)


def _first_of(store: Store, record: IndexedRecord, now: float) -> PastChange:
    author = None if _is_tracked(store) else THIS_USER
    return PastChange(
        min(record.modified, now), record.file, "added", author, None, record.revision
    )


def _is_tracked(store: Store) -> bool:
    """In the user's own repository, a pull or a change of branch moves files too."""
    return not store.spec.sync.is_on and (store.spec.is_shared or bool(store.index.authorship))


def _who_moved(store: Store, record: IndexedRecord, now: float) -> str | None:
    if not _is_tracked(store):
        return THIS_USER
    trashed = store.trash.versions(record.file)
    return THIS_USER if trashed and now - trashed[0].time_ns / 1e9 < _FRESH_SECONDS else None
