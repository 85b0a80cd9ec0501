"""A code root at work: its tree followed, its files parsed by the workers and indexed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from memd.code.index import CodeIndex
from memd.code.rules import CodeRules
from memd.code.source import Source
from memd.code.worker import Job
from memd.code.workers import Workers
from memd.daemon.indexing import CollectionSink
from memd.protocol import Json
from memd.records.ignoring import IGNORE_FILE
from memd.records.scan import FileState
from memd.search.collection import Update
from memd.search.embedder import Embedder
from memd.stores.folder_indexer import FolderIndexer
from memd.stores.policy import Policy
from memd.stores.watcher import Watcher

_BYTES_PER_COMMIT = 3 * 2**20


class _TreeIndexer(FolderIndexer):
    """Its rules are files in the tree that it follows, so each look starts with fresh ones."""

    def __init__(self, root: "CodeRoot", watcher: Watcher) -> None:
        super().__init__(root.path, root.fresh_rules(), root, watcher)
        self._owner = root

    def hint(self, parts: Iterable[str]) -> None:
        super().hint(
            part.rpartition("/")[0] if part.rpartition("/")[2] == IGNORE_FILE else part
            for part in parts
        )

    def reconcile(self, parts: Iterable[str] = ("",)) -> None:
        self.rules = self._owner.fresh_rules()
        super().reconcile(parts)
        self._owner.start_embedding()


class CodeRoot(CollectionSink[Source]):
    def __init__(
        self,
        policy: Policy,
        cache_folder: Path,
        own_folders: Collection[Path],
        watcher: Watcher,
        workers: Workers,
    ) -> None:
        self.path = policy.root
        self.policy = policy
        self.index = CodeIndex(self.path, cache_folder)
        self.closed = False
        self._own_folders = own_folders
        self._workers = workers
        self._embedder: Embedder | None = None
        self.indexer = _TreeIndexer(self, watcher)
        super().__init__(self.index)

    def configure(self, policy: Policy, embedder: Embedder) -> None:
        self._embedder = embedder
        # The vectors of a new root wait for its keywords, which they would slow down.
        if self.indexer.caught_up.is_set() or (self.index.by_id and not self.indexer.backlog):
            self.start_embedding()
        if policy != self.policy:
            self.policy = policy
            self.indexer.hint([""])

    def start_embedding(self) -> None:
        with self.index.lock:
            embedder = self._embedder
            if embedder and not self.closed and self.index not in embedder.collections():
                embedder.attach(self.index)

    def fresh_rules(self) -> CodeRules:
        return CodeRules(self.path, self.policy.blocks, self._own_folders)

    def close(self) -> None:
        self.closed = True
        self.indexer.stop()
        if self._embedder:
            self._embedder.detach(self.index)
        self.index.close()

    def describe(self) -> Json:
        indexer = self.indexer
        problems = [indexer.error] if indexer.error else []
        if "" in indexer.skipped:
            problems.append(indexer.skipped[""])
        if indexer.polling:
            problems.append("The system has no file watches left, so changes show with a delay.")
        return {
            "root": str(self.path),
            "files": sum(file.passages > 0 for file in self.index.documents()),
            "indexing": indexer.backlog > 0 or not indexer.caught_up.is_set(),
            "problems": problems,
        }

    def update(self, changed: Mapping[str, FileState], removed: Collection[str]) -> None:
        """The workers parse the next files while the last ones are being indexed."""
        if self._reset_wanted or not changed:
            super().update({}, removed)
            return
        updates = self.read(changed)
        with self._healing(), ThreadPoolExecutor(1) as ahead:
            batch = _take_batch(updates)
            while batch or removed:
                upcoming = ahead.submit(_take_batch, updates)
                self.index.apply(batch, removed)
                batch, removed = upcoming.result(), ()

    def read(self, changed: Mapping[str, FileState]) -> Iterator[Update[Source]]:
        indexed = {file: old for file in changed if (old := self.index.by_file.get(file))}
        root = str(self.path)
        jobs = [Job(root, f, indexed[f].revision if f in indexed else None) for f in changed]
        for job, outcome in self._workers.run(jobs):
            if self.closed:
                return
            meta, content = outcome.parsed or (indexed[job.file].meta, None)
            yield Update(job.file, changed[job.file], outcome.revision, meta, content)


def _take_batch(updates: Iterator[Update[Source]]) -> list[Update[Source]]:
    batch, size = [], 0
    for update in updates:
        batch.append(update)
        size += len(update.content.terms) if update.content else 0
        if size > _BYTES_PER_COMMIT:
            break
    return batch
