"""Joins a follower, which says what changed, to a collection, which indexes it."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Collection as Files
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Generic

import structlog

from memd.records.scan import FileState
from memd.search.collection import CacheDamaged, Collection, M, Update
from memd.stores.folder_indexer import Restart

log = structlog.get_logger()


class CollectionSink(ABC, Generic[M]):
    """A follower's `Sink` that starts the collection afresh when its cache is damaged."""

    def __init__(self, collection: Collection[M]) -> None:
        self.collection = collection
        self._reset_wanted = False

    @abstractmethod
    def read(self, changed: Mapping[str, FileState]) -> Iterable[Update[M]]: ...

    def request_reset(self) -> None:
        """The next reconcile reads every file again."""
        self._reset_wanted = True

    def stamp(self, file: str) -> int | None:
        document = self.collection.by_file.get(file)
        return None if document is None else -1 if self._reset_wanted else document.stamp

    def files(self) -> Files[str]:
        return list(self.collection.by_file)

    def update(self, changed: Mapping[str, FileState], removed: Files[str]) -> None:
        with self._healing():
            self.collection.apply(self.read(changed), removed)

    def release_writers(self) -> None:
        with self._healing():
            self.collection.release_writers()
        release_memory()

    @contextmanager
    def _healing(self) -> Iterator[None]:
        try:
            if self._reset_wanted:
                raise CacheDamaged("asked to")
            yield
        except CacheDamaged as error:
            folder = str(self.collection.folder)
            log.warning("rebuilding a cache", folder=folder, cause=str(error))
            self.collection.reset()
            self._reset_wanted = False
            raise Restart(f"The cache in {folder} keeps failing. See `memd logs`.") from error


def release_memory() -> None:
    """glibc keeps what an import has freed, unless it is asked to give it back."""
    with suppress(AttributeError, OSError):
        ctypes.CDLL(None).malloc_trim(0)
