"""Code search: which roots are open, and the methods on them."""

import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import structlog
from msgspec import Meta

from memd.code.places import root_around, valid_root
from memd.daemon.feature import Feature, Params, method
from memd.errors import InvalidInput, MemdError, Stopping, Unavailable
from memd.protocol import CodeResult, Json
from memd.records import state
from memd.records.times import DAY
from memd.search.collection import CacheDamaged, drop_others
from memd.search.priority import foreground
from memd.search.query import shortened
from memd.stores.layout import real
from memd.stores.policy import Policy
from memd.stores.projects import slug_of

if TYPE_CHECKING:
    from memd.code.workers import Workers
    from memd.daemon.code_root import CodeRoot
    from memd.daemon.core import Core

log = structlog.get_logger()

_ROOTS_VERSION = 1
_RESUME_SECONDS = 5.0
_UPKEEP_SECONDS = 300.0
_HIT_SIMILARITY_SHARE = 2 / 3  # of `min_similarity`, for a chunk with none of the query's words


class Rooted(Params, kw_only=True):
    root: str | None = None
    cwd: str | None = None  # instead of `root`: the project around this folder
    store_dir: str | None = None  # clients send it with `cwd`


class Index(Rooted, kw_only=True):
    wait: bool = False


class Reload(Rooted, kw_only=True):
    force: bool = False


class Search(Rooted, kw_only=True):
    query: str
    limit: Annotated[int, Meta(ge=0)] = 10
    expand: bool = False


class Code(Feature):
    """Most of `memd.code` is imported with the first root: a daemon without one pays nothing."""

    def __init__(self, core: "Core") -> None:
        super().__init__(core)
        self._open: dict[Path, CodeRoot] = {}  # replaced whole, so readers need no lock
        self._lock = threading.RLock()
        self._workers: Workers | None = None
        self._own_folders = [real(core.paths.cache), real(core.paths.state)]
        self._roots_file = core.paths.state / "code-roots.json"
        self._saved = state.load(self._roots_file, _ROOTS_VERSION, dict[str, float]) or {}
        self._last_used = {Path(root): used for root, used in self._saved.items()}

    def start(self) -> None:
        self.core.later(_RESUME_SECONDS, self._resume, "code roots")
        self.core.every(_UPKEEP_SECONDS, self._keep_up)

    def stop(self) -> None:
        with self._lock:
            for root in self._open.values():
                root.closed = True
            if self._workers:
                self._workers.close()
            for path in self._open:
                self._close(path)

    def configured(self) -> None:
        with self._lock:
            for root in self._open.values():
                root.configure(Policy(self.core.config.policy, root.path), self.core.embedder)

    def settle(self) -> None:
        self._resume()
        for root in self._open.values():
            root.indexer.caught_up.wait()
            root.indexer.reconcile()

    def status(self) -> Json:
        return {"code": [root.describe() for root in self._open.values()]}

    @method("code.index")
    def index(self, params: Index) -> Json:
        root = self._use(params)
        if params.wait:
            self._await(root)
        return root.describe()

    @method("code.reload")
    def reload(self, params: Reload) -> Json:
        root = self._use(params)
        self._await(root)
        if params.force:
            root.request_reset()
        root.indexer.reconcile()
        return root.describe()

    @method("code.search")
    def search(self, params: Search) -> CodeResult:
        root = self._use(params)
        self._await(root)
        try:
            result = self._search(root, params)
        except CacheDamaged:
            root.request_reset()
            root.indexer.reconcile()
            self._await(root)
            result = self._search(root, params)
        if notes := self._notes(root):
            result["notes"] = notes
        return result

    def _search(self, root: "CodeRoot", params: Search) -> CodeResult:
        from memd.code.search import search

        text = shortened(params.query).strip()
        floor = self.core.config.search.min_similarity * _HIT_SIMILARITY_SHARE
        with foreground():
            vector = self.core.embedder.embed_query(text) if text else None
            return search(root.index, text, vector, params.limit, params.expand, floor)

    def _notes(self, root: "CodeRoot") -> list[str]:
        notes = [root.indexer.error] if root.indexer.error else []
        if root.indexer.backlog > 1:
            notes.append("Changed files are still being indexed.")
        vectors = root.index.vectors
        if (
            self.core.embedder.config.embeddings
            and len(vectors or ()) < len(root.index.by_id) * 0.9
        ):
            model = self.core.embedder.status()["state"]
            cause = "Vectors are still being made" if model == "ready" else f"The model is: {model}"
            notes.append(f"Searched mostly by keywords. {cause}.")
        return notes

    def _await(self, root: "CodeRoot") -> None:
        root.indexer.caught_up.wait()
        if root.closed:
            kind = Stopping if self.core.stopping.is_set() else Unavailable
            raise kind(f"The index of {root.path} was closed just now. Try again.")

    def _use(self, params: Rooted) -> "CodeRoot":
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
            if now - self._saved.get(str(path), 0) > self.core.config.code.unused_days * DAY / 100:
                self._save()
        return root

    def _opened(self, path: Path) -> "CodeRoot":
        from memd.code.workers import Workers
        from memd.daemon.code_root import CodeRoot

        if self.core.stopping.is_set():
            raise Stopping("The daemon is stopping. Try again.")
        if path not in self._open:
            self._workers = self._workers or Workers()
            policy, cache = Policy(self.core.config.policy, path), self._cache_of(path)
            root = CodeRoot(policy, cache, self._own_folders, self.core.watcher, self._workers)
            root.configure(policy, self.core.embedder)
            root.indexer.start()
            self._open = self._open | {path: root}
        return self._open[path]

    def _close(self, path: Path) -> None:
        if root := self._open.get(path):
            self._open = {other: kept for other, kept in self._open.items() if other != path}
            root.close()

    def _resume(self) -> None:
        """Opens the roots of the last run. One whose folder is away waits for its next use."""
        self._drop_unused()
        for path in list(self._last_used):
            try:
                with self._lock:
                    if path in self._last_used and path.is_dir():
                        self._opened(path)
            except (OSError, MemdError) as error:
                log.warning("cannot open a code root", root=str(path), error=str(error))

    def _keep_up(self) -> None:
        self._drop_unused()
        if self._workers:
            self._workers.end_idle(_UPKEEP_SECONDS)

    def _drop_unused(self) -> None:
        with self._lock:
            oldest = time.time() - self.core.config.code.unused_days * DAY
            if unused := [path for path, used in self._last_used.items() if used < oldest]:
                for path in unused:
                    self._close(path)
                    del self._last_used[path]
                self._save()
            drop_others(self.core.paths.cache / "code", set(map(self._cache_of, self._last_used)))

    def _save(self) -> None:
        self._saved = {str(path): used for path, used in self._last_used.items()}
        try:
            state.save(self._roots_file, _ROOTS_VERSION, self._saved)
        except OSError as error:  # a search is still worth answering
            log.warning("cannot save the code roots", error=str(error))

    def _cache_of(self, root: Path) -> Path:
        return self.core.paths.cache / "code" / slug_of(str(root))
