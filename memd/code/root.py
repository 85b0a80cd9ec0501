"""A code root at work: its tree followed, its files parsed by the workers and indexed."""

import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from memd.api.code import CodeRootStatus
from memd.code.index import CodeIndex
from memd.code.rules import CodeRules
from memd.code.source import Source
from memd.code.worker import Job
from memd.code.workers import Workers
from memd.records.ignoring import IGNORE_FILE
from memd.records.scan import FileState
from memd.search.collection import Update
from memd.search.model import Model
from memd.stores.feed import IndexFeed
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
        super().hint(map(_affected_by, parts))

    def reconcile(self, parts: Iterable[str] = ("",)) -> None:
        self.rules = self._owner.fresh_rules()
        super().reconcile(parts)
        self._owner.start_embedding()


class CodeRoot(IndexFeed[Source]):
    def __init__(
        self,
        policy: Policy,
        cache_folder: Path,
        own_folders: Collection[Path],
        watcher: Watcher,
        workers: Workers,
        model: Model,
    ) -> None:
        self.path = policy.root
        self.policy = policy
        self.index = CodeIndex(self.path, cache_folder)
        self.closed = False
        self._own_folders = own_folders
        self._workers = workers
        self._model = model
        self._attaching = threading.Lock()
        super().__init__(self.index, _TreeIndexer(self, watcher))

    def start(self) -> None:
        if self.index.by_id:  # a new root's vectors wait for its keywords, which they would slow
            self.start_embedding()
        self.indexer.start()

    def configure(self, policy: Policy) -> None:
        if policy != self.policy:
            self.policy = policy
            self.indexer.look_again([""])

    def start_embedding(self) -> None:
        with self._attaching:
            if not self.closed:
                self._model.attach(self.index)

    def fresh_rules(self) -> CodeRules:
        return CodeRules(self.path, self.policy.blocks, self._own_folders)

    def close(self) -> None:
        self.closed = True
        self.indexer.stop()
        with self._attaching:
            self._model.detach(self.index)
        self.index.close()

    def describe(self) -> CodeRootStatus:
        indexer = self.indexer
        problems = (indexer.error, indexer.skipped.get(""), indexer.watch_problem)
        return {
            "root": str(self.path),
            "files": sum(file.passages > 0 for file in self.index.documents()),
            "indexing": indexer.backlog > 0 or not indexer.caught_up.is_set(),
            "problems": [problem for problem in problems if problem],
        }

    def _apply(self, changed: Mapping[str, FileState], removed: Collection[str]) -> None:
        """The workers parse the next files while the last ones are being indexed."""
        updates = self._read(changed)
        with ThreadPoolExecutor(1) as ahead:
            batch = _take_batch(updates)
            while batch or removed:
                upcoming = ahead.submit(_take_batch, updates)
                self.index.apply(batch, removed)
                batch, removed = upcoming.result(), ()

    def _read(self, changed: Mapping[str, FileState]) -> Iterator[Update[Source]]:
        indexed = {file: old for file in changed if (old := self.index.by_file.get(file))}
        root = str(self.path)
        jobs = [Job(root, f, indexed[f].revision if f in indexed else None) for f in changed]
        for job, outcome in self._workers.run(jobs):
            if self.closed:
                return
            meta, content = outcome.parsed or (indexed[job.file].meta, None)
            yield Update(job.file, changed[job.file], outcome.revision, meta, content)


def _affected_by(path: str) -> str:
    """Some entries decide what counts of their whole folder."""
    folder, _, name = path.rpartition("/")
    return folder if name == IGNORE_FILE or (folder and name == ".git") else path


def _take_batch(updates: Iterator[Update[Source]]) -> list[Update[Source]]:
    batch, size = [], 0
    for update in updates:
        batch.append(update)
        size += len(update.content.terms) if update.content else 0
        if size > _BYTES_PER_COMMIT:
            break
    return batch
