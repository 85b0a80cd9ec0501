import threading
import time

import pytest

from memd.api.search import ContextParams
from memd.config import SearchConfig
from memd.records.rules import StoreRules
from memd.records.scan import scan
from memd.search import ranking
from memd.search.embedder import Embedder
from memd.search.filters import Filter
from memd.search.query import prepare
from memd.search.reader import Reader
from memd.search.record_index import RecordIndex
from memd.search.service import context
from tests.harness import put
from tests.search.endpoints import Endpoint


class Library(RecordIndex):
    """A real index, without a daemon."""

    def add(self, **texts):
        for name, text in texts.items():
            put(self.root / f"{name}.md", text)
        files = scan(self.root, StoreRules()).files
        self.apply(self.read(files), self.by_file.keys() - files.keys())
        return self

    def rank(self, text, *others, limit=5, **filters):
        indexes = [self, *others]
        query = prepare(text, None, indexes)
        accept = Filter(**{"current_at": time.time()} | filters)
        return query, ranking.rank(indexes, query, limit, accept, 0.3, time.time())

    def context(self, query="", budget=2000, folder=None, **params):
        """By keywords alone."""
        embedder = Embedder(SearchConfig(embeddings=False), self.folder)
        return context(
            Reader([self], folder), ContextParams(query=query, budget=budget, **params), embedder
        )

    def find(self, *arguments, **options):
        return [c.document.file.removesuffix(".md") for c in self.rank(*arguments, **options)[1]]


@pytest.fixture
def make_index(root):
    indexes = []

    def make(name="s"):
        indexes.append(Library(name, root / name, root / "cache" / name))
        return indexes[-1]

    yield make
    for index in indexes:
        index.close()


@pytest.fixture
def index(make_index):
    return make_index()


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.gate.set()
        server.shutdown()
