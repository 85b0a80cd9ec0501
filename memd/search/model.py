"""The embedding model in force, which changes with the config."""

import threading
from pathlib import Path
from typing import Any

from memd.config import SearchConfig
from memd.search.collection import Collection
from memd.search.embedder import Embedder


class Model:
    def __init__(self, config: SearchConfig, cache_folder: Path) -> None:
        self.embedder = Embedder(config, cache_folder)
        self._cache_folder = cache_folder
        self._collections: set[Collection[Any]] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def configure(self, config: SearchConfig) -> None:
        with self._lock:
            if config == self.embedder.config or self._stopped:
                return
            self.embedder.stop()
            self.embedder = Embedder(config, self._cache_folder)
            for collection in self._collections:
                self.embedder.attach(collection)
            self.embedder.start()

    def attach(self, collection: Collection[Any]) -> None:
        """Keeps a collection's vectors complete from now on."""
        with self._lock:
            if collection not in self._collections:
                self._collections.add(collection)
                self.embedder.attach(collection)

    def detach(self, collection: Collection[Any]) -> None:
        with self._lock:
            self._collections.discard(collection)
            self.embedder.detach(collection)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self.embedder.stop()
