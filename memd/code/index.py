"""A code root as search sees it: a collection of source files, with their import graph."""

from collections.abc import Sequence
from pathlib import Path

from memd.code.graph import File, ImportGraph
from memd.code.source import FORMAT, Source
from memd.search.collection import Collection


class CodeIndex(Collection[Source]):
    def __init__(self, root: Path, cache_folder: Path) -> None:
        self.root = root
        self._graph: ImportGraph | None = None
        super().__init__(cache_folder, Source, FORMAT)

    @property
    def graph(self) -> ImportGraph:
        """Built when first needed."""
        with self.lock:
            if self._graph is None:
                self._graph = ImportGraph(self.root.name or "root", self.documents())
            return self._graph

    def _emptied(self) -> None:
        self._graph = None

    def _swapped(self, added: Sequence[File], gone: Sequence[File]) -> None:
        if self._graph is not None:
            for file in gone:
                self._graph.remove(file)
            for file in added:
                self._graph.add(file)
