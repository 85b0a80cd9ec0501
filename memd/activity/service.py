"""One list of changes, from the team's history and from this machine's journal."""

import functools
import time
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

import structlog

from memd.activity.journal import Journal
from memd.activity.local import LocalChanges
from memd.activity.recorder import Recorder
from memd.api.activity import (
    MOST_IN_A_DAY,
    Activity,
    ActivityParams,
    ChangeParams,
    Day,
    RecordChange,
)
from memd.api.sync import Undone
from memd.errors import InvalidInput, MemdError, NotFound, TooLarge
from memd.paths import Paths
from memd.records.diffs import diff
from memd.records.times import format_time, parse_since, start_of_day
from memd.stores.changes import (
    ChangeQuery,
    ChangeSource,
    FileVersions,
    PastChange,
    TeamChanges,
    take_back,
)
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store
from memd.timers import Timers

_ALL = 2**31


class _Feed(NamedTuple):
    store: Store
    source: ChangeSource


class Activities:
    def __init__(
        self,
        paths: Paths,
        stores: OpenStores,
        team: TeamChanges,
        timers: Timers,
        user_name: Callable[[Store], str],
        learn_authors: Callable[[Store], None],
    ) -> None:
        self._stores, self._team, self._user_name = stores, team, user_name
        self._journal = Journal(paths.state / "activity.sqlite")
        self.recorder = Recorder(self._journal, team, timers, learn_authors)

    def close(self) -> None:
        try:
            self.recorder.write_all()
        except (MemdError, OSError) as error:  # the daemon must still stop in good order
            structlog.get_logger().warning("cannot log the last changes", error=str(error))
        self._journal.close()

    def listing(self, params: ActivityParams) -> Activity:
        if params.id is not None:
            store, file = self._stores.locate(params.id)
            stores = [store]
        elif params.rev is not None:
            raise InvalidInput("`rev` goes with the `id` of a record.")
        else:
            stores, file = self._stores.scope(params), None
        feeds = self._feeds(stores)
        authors = sorted({name for store, source in feeds for name in source.authors(store)})
        limit = min(params.limit, _ALL)
        query = ChangeQuery(limit + 1, _since(params.since), _meant(params.author, authors), file)
        if file is not None and params.rev is not None:
            changes = [self._with_diff(*_find(feeds, file, params.rev))]
            more = False
        else:
            found = [(feed, c) for feed in feeds for c in feed.source.newest(feed.store, query)]
            found.sort(key=lambda each: each[1].time, reverse=True)
            changes, more = [self._described(*each) for each in found[:limit]], len(found) > limit
        absent = [store.name for store in stores if self._team.lacks_history(store)]
        return {
            "changes": changes,
            "more": more,
            "authors": authors,
            "days": _days(feeds, query, params.days),
            "notes": [f"The history of {name} is still on its way." for name in absent],
        }

    def undo(self, params: ChangeParams) -> Undone:
        store, file = self._stores.locate(params.id)
        (_, source), change = _find(self._feeds([store]), file, params.rev)
        before, after = source.versions_of(store, change)
        steps = [FileVersions(change.file, before, after)]
        if change.old_file:
            steps = [
                FileVersions(change.file, None, after),
                FileVersions(change.old_file, before, None),
            ]
        return take_back(store, steps, params.by_person)

    def _feeds(self, stores: Sequence[Store]) -> list[_Feed]:
        """What is not yet sent comes first."""
        stores = [store for store in stores if not self._team.lacks_history(store)]
        self.recorder.catch_up(stores)
        local = LocalChanges(self._journal, functools.cache(self._user_name))
        return [_Feed(store, source) for source in (local, self._team) for store in stores]

    def _described(self, feed: _Feed, change: PastChange) -> RecordChange:
        index = feed.store.index
        described: RecordChange = {
            "id": index.id_of(change.file),
            "action": change.action,
            "author": change.author,
            "time": format_time(change.time),
            "store": index.name,
            "rev": change.rev,
            "shared": feed.source is self._team,
            "undoable": feed.source.has_versions(feed.store, change),
        }
        if change.old_file:
            described["was"] = index.id_of(change.old_file)
        if record := index.by_file.get(change.file):
            described["description"] = record.meta.description
            if change.is_current and change.action != "renamed" and record.meta.written_by:
                described["written_by"] = record.meta.written_by
        return described

    def _with_diff(self, feed: _Feed, change: PastChange) -> RecordChange:
        described = self._described(feed, change)
        if described["undoable"]:
            try:
                versions = feed.source.versions_of(feed.store, change)
            except TooLarge as limit:
                described["undoable"], described["diff"] = False, f"{limit}\n"
            else:
                described["diff"] = diff(change.old_file or change.file, change.file, *versions)
        return described


def _find(feeds: Sequence[_Feed], file: str, rev: str) -> tuple[_Feed, PastChange]:
    for feed in feeds:
        for change in feed.source.newest(feed.store, ChangeQuery(_ALL, file=file)):
            if change.rev == rev:
                return feed, change
    raise NotFound(
        f"{file} has no change {rev!r}. One that has gone out to the team since has a new "
        "revision, which `memd activity` shows."
    )


def _since(typed: str | None) -> float:
    try:
        return parse_since(typed, time.time()) if typed else 0
    except ValueError as error:
        raise InvalidInput(f"Bad `since`: {error}, or as a span such as 7d.") from None


def _meant(typed: str | None, authors: list[str]) -> list[str] | None:
    if not typed:
        return None
    sought = typed.strip().casefold()
    whole = [name for name in authors if name.casefold() == sought]
    return whole or [name for name in authors if sought in name.casefold()]


def _days(feeds: Sequence[_Feed], query: ChangeQuery, count: int) -> list[Day]:
    if not count:
        return []
    days = [date.today() + timedelta(step) for step in range(1 - count, 2)]  # tomorrow ends today
    bounds, query = [*map(start_of_day, days)], query._replace(limit=MOST_IN_A_DAY)
    counts = [source.counts(store, query, bounds) for store, source in feeds]
    return [
        {"day": day.isoformat(), "changes": min(sum(each[i] for each in counts), MOST_IN_A_DAY)}
        for i, day in enumerate(days[:-1])
    ]
