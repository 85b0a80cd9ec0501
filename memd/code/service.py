"""Code search: which roots are open, and the methods on them."""

import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import structlog

from memd.api.code import (
    CodeIndexParams,
    CodeReloadParams,
    CodeResult,
    CodeRootStatus,
    CodeSearchParams,
    RootParams,
)
from memd.code.places import root_around, valid_root
from memd.errors import InvalidInput, MemdError, Stopping, Unavailable
from memd.paths import Paths
from memd.records import state
from memd.records.times import DAY
from memd.search.collection import Collection, drop_others
from memd.search.engine import with_repair
from memd.search.model import Model
from memd.search.priority import foreground
from memd.search.query import shortened
from memd.stores.config_file import ConfigFile
from memd.stores.layout import real
from memd.stores.policy import Policy
from memd.stores.projects import slug_of
from memd.stores.watcher import Watcher

if TYPE_CHECKING:
    from memd.code.root import CodeRoot
    from memd.code.workers import Workers

log = structlog.get_logger()

_ROOTS_VERSION = 1
_WORKER_IDLE_SECONDS = 300.0


class CodeSearch:
    """Most of `memd.code` is imported with the first root: a daemon without one pays nothing."""

    def __init__(self, paths: Paths, config: ConfigFile, watcher: Watcher, model: Model) -> None:
        self._paths, self._config, self._watcher, self._model = paths, config, watcher, model
        self._stopped = False
        self._open: dict[Path, CodeRoot] = {}  # replaced whole, so readers need no lock
        self._lock = threading.RLock()
        self._workers: Workers | None = None
        self._own_folders = [real(paths.cache), real(paths.state)]
        self._roots_file = paths.state / "code-roots.json"
        self._saved = state.load(self._roots_file, _ROOTS_VERSION, dict[str, float]) or {}
        self._last_used = {Path(root): used for root, used in self._saved.items()}

    def stop(self) -> None:
        self._stopped = True
        with self._lock:
            for root in self._open.values():
                root.closed = True
            if self._workers:
                self._workers.close()
            for path in self._open:
                self._close(path)

    def follow_config(self) -> None:
        with self._lock:
            for root in self._open.values():
                root.configure(Policy(self._config.value.policy, root.path))

    def resume(self) -> None:
        """Opens the roots of the last run. One whose folder is away waits for its next use."""
        self._drop_unused()
        for path in list(self._last_used):
            try:
                with self._lock:
                    if path in self._last_used and path.is_dir():
                        self._opened(path)
            except (OSError, MemdError) as error:
                log.warning("cannot open a code root", root=str(path), error=str(error))

    def keep_up(self) -> None:
        self._drop_unused()
        if self._workers:
            self._workers.end_idle(_WORKER_IDLE_SECONDS, _WORKER_IDLE_SECONDS)

    def indexes(self) -> list[Collection[Any]]:
        return [root.index for root in self._open.values()]

    def settle(self) -> None:
        self.resume()
        for root in self._open.values():
            root.indexer.await_caught_up()
            root.indexer.reconcile()

    def status(self) -> list[CodeRootStatus]:
        return [root.describe() for root in self._open.values()]

    def index(self, params: CodeIndexParams) -> CodeRootStatus:
        root = self._use(params)
        if params.wait:
            self._await(root)
        return root.describe()

    def reload(self, params: CodeReloadParams) -> CodeRootStatus:
        root = self._use(params)
        self._await(root)
        if params.force:
            root.rebuild()
        else:
            root.indexer.reconcile()
        return root.describe()

    def search(self, params: CodeSearchParams) -> CodeResult:
        root = self._use(params)
        result = with_repair([root.index], lambda: self._search(root, params))
        if notes := self._notes(root) + result.get("notes", []):
            result["notes"] = notes
        return result

    def _search(self, root: "CodeRoot", params: CodeSearchParams) -> CodeResult:
        from memd.code.search import notes_on, search

        self._await(root)
        text, embedder = shortened(params.query).strip(), self._model.embedder
        with foreground():
            meaning, floor = embedder.meaning_of(text), embedder.min_hit_similarity
            embedder.favour([root.index])
            result = search(root.index, text, meaning, params.limit, params.expand, floor)
        if notes := notes_on(root.index, meaning, embedder):
            result["notes"] = notes
        return result

    def _notes(self, root: "CodeRoot") -> list[str]:
        notes = [root.indexer.error] if root.indexer.error else []
        if root.indexer.backlog > 1:
            notes.append("Changed files are still being indexed.")
        return notes

    def _await(self, root: "CodeRoot") -> None:
        root.indexer.await_caught_up()
        if root.closed:
            kind = Stopping if self._stopped else Unavailable
            raise kind(f"The index of {root.path} was closed just now. Try again.")

    def _use(self, params: RootParams) -> "CodeRoot":
        if params.root is not None:
            named = params.root
        elif params.cwd is not None:
            named = str(root_around(params.cwd, list(self._last_used)))
        else:
            raise InvalidInput("Give `root`, the folder to search, or a `cwd` inside the project.")
        path = valid_root(named, self._own_folders)
        with self._lock:
            root = self._opened(path)
            now = self._last_used[path] = time.time()
            # A use is noted on disk only now and then, to keep searches quick.
            kept_seconds = self._config.value.code.unused_days * DAY
            if now - self._saved.get(str(path), 0) > kept_seconds / 100:
                self._save()
        return root

    def _opened(self, path: Path) -> "CodeRoot":
        from memd.code.root import CodeRoot
        from memd.code.workers import Workers

        if self._stopped:
            raise Stopping("The daemon is stopping. Try again.")
        if path not in self._open:
            self._workers = self._workers or Workers()
            policy, cache = Policy(self._config.value.policy, path), self._cache_of(path)
            root = CodeRoot(
                policy, cache, self._own_folders, self._watcher, self._workers, self._model
            )
            root.start()
            self._open = self._open | {path: root}
        return self._open[path]

    def _close(self, path: Path) -> None:
        if root := self._open.get(path):
            self._open = {other: kept for other, kept in self._open.items() if other != path}
            root.close()

    def _drop_unused(self) -> None:
        with self._lock:
            oldest = time.time() - self._config.value.code.unused_days * DAY
            if unused := [path for path, used in self._last_used.items() if used < oldest]:
                for path in unused:
                    self._close(path)
                    del self._last_used[path]
                self._save()
            drop_others(self._paths.cache / "code", set(map(self._cache_of, self._last_used)))

    def _save(self) -> None:
        self._saved = {str(path): used for path, used in self._last_used.items()}
        try:
            state.save(self._roots_file, _ROOTS_VERSION, self._saved)
        except OSError as error:  # a search is still worth answering
            log.warning("cannot save the code roots", error=str(error))

    def _cache_of(self, root: Path) -> Path:
        return self._paths.cache / "code" / slug_of(str(root))
