"""Joins a folder's indexer, which says what changed, to the collection that indexes it."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Collection as Files
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Generic

from memd.records.scan import FileState
from memd.search.collection import Collection, M
from memd.search.damage import CacheDamaged
from memd.stores.folder_indexer import FolderIndexer, Restart

OUTDATED = -1  # a stamp that no file has


class IndexFeed(ABC, Generic[M]):
    """An indexer's `Sink`. Every rebuild of a collection happens here, on the indexer's turn."""

    def __init__(self, collection: Collection[M], indexer: FolderIndexer) -> None:
        self.indexer = indexer
        self._collection = collection
        self._reset_cause: str | None = None
        collection.rebuild = self.rebuild

    @abstractmethod
    def _apply(self, changed: Mapping[str, FileState], removed: Files[str]) -> None: ...

    def _emptied(self) -> None:
        """For subclasses: the collection has been reset."""

    def rebuild(self, cause: str = "asked to") -> None:
        """Throws the index away, and returns once it has been made again."""
        self._reset_cause = cause
        self.indexer.reconcile()

    def stamp(self, file: str) -> int | None:
        stamp = self._collection.by_file.stamp(file)
        return OUTDATED if stamp is not None and self._reset_cause else stamp

    def files(self) -> Files[str]:
        return list(self._collection.by_file)

    def update(self, changed: Mapping[str, FileState], removed: Files[str]) -> None:
        with self._resetting_if_need_be():
            self._apply(changed, removed)

    def release_writers(self) -> None:
        with self._resetting_if_need_be():
            self._collection.release_writers()
        # glibc keeps what an import has freed, unless it is asked to give it back.
        with suppress(AttributeError, OSError):
            ctypes.CDLL(None).malloc_trim(0)

    @contextmanager
    def _resetting_if_need_be(self) -> Iterator[None]:
        try:
            if self._reset_cause:
                raise CacheDamaged(self._collection, self._reset_cause)
            yield
        except CacheDamaged as damage:
            self._collection.reset(str(damage))
            self._emptied()
            self.indexer.expect_fill()
            self._reset_cause = None
            folder = self._collection.folder
            raise Restart(f"The cache in {folder} keeps failing. See `memd logs`.") from damage
