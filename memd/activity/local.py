"""The journal as a source of changes. The versions are in the folder and in the trash."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from memd.activity.journal import THIS_USER, Journal
from memd.errors import MemdError, NotFound
from memd.records.files import revision_of
from memd.stores.changes import ChangeQuery, PastChange
from memd.stores.store import Store


class LocalChanges:
    """A `ChangeSource`, for one request."""

    def __init__(self, journal: Journal, user_name: Callable[[Store], str]) -> None:
        self._journal, self._user_name = journal, user_name

    def newest(self, store: Store, query: ChangeQuery) -> list[PastChange]:
        key, query = store.spec.key, self._as_stored(store, query)
        if query.file is None:
            found = self._journal.newest(key, query)
        else:
            found = [c for c in self._journal.of_file(key, query.file) if query.takes(c)]
        return [self._completed(store, change) for change in found[: query.limit]]

    def counts(self, store: Store, query: ChangeQuery, bounds: Sequence[float]) -> list[int]:
        return self._journal.counts(store.spec.key, self._as_stored(store, query), bounds)

    def authors(self, store: Store) -> set[str]:
        names = self._journal.authors(store.spec.key)
        return {self._user_name(store) if name == THIS_USER else name for name in names}

    def has_versions(self, store: Store, change: PastChange) -> bool:
        needed = {change.before, change.after} - {None}
        if change.is_current:
            needed.discard(change.after)
        return all(_version(store, change.file, revision) is not None for revision in needed)

    def versions_of(self, store: Store, change: PastChange) -> tuple[bytes | None, bytes | None]:
        before, after = (_version(store, change.file, r) for r in (change.before, change.after))
        if (change.before and before is None) or (change.after and after is None):
            raise NotFound(
                "Another program has changed this file, so memd has no copy of the version "
                "that was replaced."
            )
        return before, after

    def _as_stored(self, store: Store, query: ChangeQuery) -> ChangeQuery:
        if query.authors and self._user_name(store) in query.authors:
            return query._replace(authors=[*query.authors, THIS_USER])
        return query

    def _completed(self, store: Store, change: PastChange) -> PastChange:
        record = store.index.by_file.get(change.file)
        return change._replace(
            author=self._user_name(store) if change.author == THIS_USER else change.author,
            is_current=record is not None and record.revision == change.after,
        )


def _version(store: Store, file: str, revision: str | None) -> bytes | None:
    if revision is None:
        return None
    return next((data for data in _kept(store, file) if revision_of(data) == revision), None)


def _kept(store: Store, file: str) -> Iterator[bytes]:
    with suppress(MemdError, OSError):
        if (present := store.bytes_of(file)) is not None:
            yield present
        for version in store.trash.versions(file):
            yield version.path.read_bytes()
