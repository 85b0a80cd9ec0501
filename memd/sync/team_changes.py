"""The team's history as a source of changes, for `activity`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import pairwise, zip_longest

from memd.errors import InvalidInput, NotFound
from memd.stores.changes import ChangeQuery, PastChange
from memd.stores.store import Store, Swap
from memd.sync.history import RecordHistory, action_of, revision_name
from memd.sync.history_index import HistoryIndex, Version
from memd.sync.ledger import Id
from memd.sync.service import Sync

_NOTICE_SECONDS = 2  # history has a file's own time, and the journal when it was noticed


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
                versions = index.newest(query.since, query.authors, query.limit)
                pairs = [(version, index.blob_before(version)) for version in versions]
            else:
                versions = list(index.versions(query.file))
                earlier = [version.change.blob for version in versions[1:]]
                pairs = list(zip_longest(versions, earlier))
            changes = (_change(store, index, *pair) for pair in pairs)
            return [change for change in changes if query.takes(change)][: query.limit]

    def counts(self, store: Store, query: ChangeQuery, bounds: Sequence[float]) -> list[int]:
        with self._index(store) as index:
            return [
                index.count(since, until, query.authors, query.limit) if index else 0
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

    def accounted_for(self, store: Store, changes: Iterable[PastChange]) -> list[PastChange]:
        with self._index(store) as index:
            return [change for change in changes if index and _has(store, index, change)]

    @contextmanager
    def _index(self, store: Store) -> Iterator[HistoryIndex | None]:
        opened: closing[HistoryIndex] | None = None
        with suppress(InvalidInput, NotFound):
            opened = self._history.index_of(store)
        if opened is None:
            yield None
        else:
            with opened as index:
                yield index


def _change(store: Store, index: HistoryIndex, version: Version, before: Id | None) -> PastChange:
    file, after, time, source = version.change
    last = index.last_change(file)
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


def _has(store: Store, index: HistoryIndex, change: PastChange) -> bool:
    """Whether history has reached the change's time, or the file as it is now."""
    if change.file in store.index.authorship:
        return True
    if (last := index.last_change(change.file)) is None:
        return False
    record = store.index.by_file.get(change.file)
    if record is None and last.blob is None:
        return True
    is_unsent = change.after == (record.revision if record else None)
    return not is_unsent and change.time < last.time + _NOTICE_SECONDS
