"""The team's history as a source of changes, for `activity`."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise

from memd.errors import InvalidInput, NotFound
from memd.stores.changes import ChangeQuery, PastChange
from memd.stores.store import Store, Swap
from memd.sync.history import RecordHistory, action_of, revision_name
from memd.sync.history_index import HistoryIndex, Version
from memd.sync.service import Sync
from memd.sync.timeline import Timeline

_NOTICE_SECONDS = 3  # history has a file's own time, and the journal when it was noticed


class SharedChanges:
    """The `TeamChanges`. A store that is not synced has none."""

    def __init__(self, sync: Sync, history: RecordHistory) -> None:
        self._sync, self._history = sync, history

    def lacks_history(self, store: Store) -> bool:
        synced = self._sync.find(store)
        return synced is not None and synced.lacks_history

    def without_arrivals(self, store: Store, swaps: Sequence[Swap]) -> Sequence[Swap]:
        if (synced := self._sync.find(store)) is None:
            return swaps
        return [swap for swap in swaps if not synced.take_arrival(swap.file, swap.revision)]

    def newest(self, store: Store, query: ChangeQuery) -> list[PastChange]:
        with self._index(store) as index:
            if index is None:
                return []
            if query.file is None:
                versions = Timeline(index, query.authors).newest(query.since, query.limit)
            else:
                versions = list(index.versions(query.file))
            changes = (_change(store, index, version) for version in versions)
            return [change for change in changes if query.takes(change)][: query.limit]

    def counts(self, store: Store, query: ChangeQuery, bounds: Sequence[float]) -> list[int]:
        with self._index(store) as index:
            timeline = Timeline(index, query.authors) if index else None
            return [
                timeline.count(since, until, query.limit) if timeline else 0
                for since, until in pairwise(bounds)
            ]

    def authors(self, store: Store) -> set[str]:
        with self._index(store) as index:
            return index.authors() if index else set()

    def has_versions(self, store: Store, change: PastChange) -> bool:
        return True

    def versions_of(self, store: Store, change: PastChange) -> tuple[bytes | None, bytes | None]:
        before, after = (key.encode() if key else None for key in (change.before, change.after))
        contents = self._history.contents(store, [*filter(None, (before, after))])
        return contents.get(before), contents.get(after)

    def accounted_for(self, store: Store, changes: Sequence[PastChange]) -> list[PastChange]:
        sent_until: dict[str, float] = {}
        with self._index(store) as index:
            if index is None:
                return []
            for change in sorted(changes, key=lambda change: change.time):
                if _is_level(store, index, change.file) or _was_sent(store, index, change):
                    sent_until[change.file] = change.time
        return [change for change in changes if change.time <= sent_until.get(change.file, -1)]

    def holds(self, store: Store, files: Iterable[str]) -> set[str]:
        with self._index(store) as index:
            lasts = [index.last_change(file) for file in files] if index else []
        return {last.file for last in lasts if last and last.blob}

    def _index(self, store: Store) -> AbstractContextManager[HistoryIndex | None]:
        try:
            return self._history.index_of(store)
        except (InvalidInput, NotFound):  # it is not synced, or not yet
            return nullcontext()


def _change(store: Store, index: HistoryIndex, version: Version) -> PastChange:
    file, after, time, source = version.change
    before, last = index.blob_before(version), index.last_change(file)
    return PastChange(
        time,
        file,
        action_of(version, before),
        version.author,
        before.decode() if before else None,
        after.decode() if after else None,
        source,
        revision_name(version),
        is_current=file in store.index.authorship and last is not None and last.blob == after,
    )


def _is_level(store: Store, index: HistoryIndex, file: str) -> bool:
    """Whether history has the file as it is now, and so all that led to that."""
    if file in store.index.by_file:
        return file in store.index.authorship
    last = index.last_change(file)
    return last is not None and last.blob is None


def _was_sent(store: Store, index: HistoryIndex, change: PastChange) -> bool:
    """For a file that is not level. A commit bears the time of the edit that it sends."""
    record = store.index.by_file.get(change.file)
    if change.after == (record.revision if record else None):
        return False
    times = (version.change.time for version in index.versions(change.file))
    return any(0 <= change.time - time < _NOTICE_SECONDS for time in times)
