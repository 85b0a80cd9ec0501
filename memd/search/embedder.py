"""Keeps the vectors of every collection complete, in the background."""

import functools
import threading
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import structlog

from memd.api.daemon import ModelState, ModelStatus
from memd.config import SearchConfig
from memd.errors import Unavailable
from memd.search.collection import Collection
from memd.search.damage import CacheDamaged
from memd.search.passages import DIGEST_BYTES, digest_of
from memd.search.priority import lower_thread_priority, yield_to_queries
from memd.search.query import shortened
from memd.search.tables import batches
from memd.search.vector_cache import VectorCache

if TYPE_CHECKING:
    from memd.search.encoders import Encoder

log = structlog.get_logger()

QUERY_SECONDS = 2.0
BATCH_SECONDS = 60.0
_RETRY_SECONDS = (5, 30, 120, 600)
_LOOKUP_DOCUMENTS = 500
_SPARE_VECTORS = 100_000


class _Backlog:
    """The documents of a collection that have no vectors yet. Dicts serve as ordered sets."""

    def __init__(self, collection: Collection[Any]) -> None:
        self.collection = collection
        self.unseen = dict.fromkeys(collection.by_id)  # perhaps all in the cache
        self.uncached: dict[int, None] = {}

    def __len__(self) -> int:
        return len(self.unseen) + len(self.uncached)


class Embedder:
    """Serves one `[search]` config. Until its model is ready, queries go by keywords."""

    def __init__(self, config: SearchConfig, cache_folder: Path) -> None:
        self.config = config
        self._cache_folder = cache_folder
        self._state: ModelState = "loading" if config.embeddings else "off"
        self._detail: str | None = None
        self._backlogs: dict[Collection[Any], _Backlog] = {}
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._encoder: Encoder
        self._cache: VectorCache
        self._width = 0

    @property
    def ready(self) -> bool:
        return self._state == "ready"

    @property
    def min_hit_similarity(self) -> float:
        """What a search asks of a passage that has none of the query's words."""
        return self.config.min_similarity * 2 / 3

    def start(self) -> None:
        if self.config.embeddings:
            threading.Thread(target=self._run, name="embedder", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        for collection in list(self._backlogs):
            self.detach(collection)

    def attach(self, collection: Collection[Any]) -> None:
        if self.config.embeddings:
            with collection.lock, self._changed:
                backlog = self._backlogs[collection] = _Backlog(collection)
                collection.on_change = functools.partial(self._note_change, backlog)
                self._changed.notify_all()

    def detach(self, collection: Collection[Any]) -> None:
        with collection.lock, self._changed:
            if self._backlogs.pop(collection, None) is not None:
                collection.on_change = collection.vectors = None
            self._changed.notify_all()

    def status(self) -> ModelStatus:
        pending = sum(map(len, list(self._backlogs.values())))
        name = self.config.model
        return {"state": self._state, "name": name, "detail": self._detail, "pending": pending}

    def settle(self) -> None:
        """Waits until the documents that are there now have vectors, or the model has failed."""
        with self._changed:
            awaited = [(b, [*b.unseen, *b.uncached]) for b in self._backlogs.values()]
            while self._state not in ("off", "failed") and not self._stopped.is_set():
                for backlog, ids in awaited:
                    gone = backlog.collection not in self._backlogs
                    while ids and (gone or not _is_pending(backlog, ids[-1])):
                        ids.pop()
                if self.ready and not any(ids for _, ids in awaited):
                    return
                self._changed.wait(1)

    def embed_query(self, text: str) -> bytes | None:
        """A text's vector, on the caller's thread; `None` without a model, or without a text."""
        if not self.ready or not text.strip():
            return None
        try:
            return self._encode([shortened(text)], QUERY_SECONDS)[0]
        except Unavailable as error:
            self._set_state("failed", str(error))
            return None

    def knows(self, text: str) -> bool:
        """Whether the model can read a text's language. Without a model, nothing speaks against."""
        return not self.ready or self._encoder.knows(text)

    def embed_cached(self, texts: Sequence[str], most_new: int) -> dict[str, bytes]:
        """Vectors of texts that recur. At most `most_new` are computed; others are left out."""
        if not self.ready:
            return {}
        digests = {digest_of(text): text for text in texts}
        known = self._cache.get([*digests])
        new = [text for digest, text in digests.items() if digest not in known][:most_new]
        try:
            known |= self._compute(new, QUERY_SECONDS)
        except Unavailable:
            return {}
        return {digests[digest]: vector for digest, vector in known.items()}

    def trim_cache(self) -> None:
        if self.ready:
            tables = (c.tables.digests([*c.by_id]) for c in list(self._backlogs))
            in_use = {d for table in tables for joined in table.values() for d in _split(joined)}
            self._cache.trim(in_use, _SPARE_VECTORS)

    def _run(self) -> None:
        failures = 0
        while not self._stopped.is_set():
            try:
                self._load()
                failures = 0
                while self._restore_some():
                    pass
                self._set_state("ready", None)
                # A thread cannot raise its priority again, so the slow part gets one of its own.
                worker = threading.Thread(target=self._work, name="embedding", daemon=True)
                worker.start()
                worker.join()
            except Exception as error:
                self._set_state("failed", str(error))
            self._stopped.wait(_RETRY_SECONDS[min(failures, len(_RETRY_SECONDS) - 1)])
            failures += 1

    def _load(self) -> None:
        from memd.search import encoders  # numpy and onnxruntime stay out of a keyword-only daemon

        if not self._width:
            report = functools.partial(self._set_state, "downloading")
            self._encoder = encoders.load(self.config, report)
        width = len(self._encoder.encode(["memory"], QUERY_SECONDS * 5)[0])
        if not self._width:
            name = digest_of(f"{self._encoder.identity} {width}").hex()
            self._cache = VectorCache(self._cache_folder / f"{name}.sqlite", width)
            self._width = width

    def _work(self) -> None:
        lower_thread_priority()
        try:
            while self.ready and not self._stopped.is_set():
                if not (self._restore_some() or self._embed_some()):
                    with self._changed:
                        if not any(self._backlogs.values()) and not self._stopped.is_set():
                            self._changed.wait(60 if self.ready else 0)
        except Exception as error:
            self._set_state("failed", str(error))

    def _restore_some(self) -> bool:
        """Takes from the cache what it holds. Says whether there was anything to do."""
        with self._changed:
            backlog = next((b for b in self._backlogs.values() if b.unseen), None)
            if backlog is None:
                return False
            ids = [*islice(backlog.unseen, _LOOKUP_DOCUMENTS)]
        self._fill(backlog, ids, compute=False)
        return True

    def _embed_some(self) -> bool:
        """The shortest backlog and the newest document first: an edit overtakes an import."""
        with self._changed:
            waiting = [backlog for backlog in self._backlogs.values() if backlog.uncached]
            if not waiting:
                return False
            backlog = min(waiting, key=len)
            ids = [*islice(reversed(backlog.uncached), self._encoder.batch_size)]
        self._fill(backlog, ids, compute=True)
        return True

    def _fill(self, backlog: _Backlog, ids: list[int], compute: bool) -> None:
        from memd.search.vectors import Vectors

        collection = backlog.collection
        try:
            found = self._vectors_of(collection, ids, compute)
        except CacheDamaged as damage:
            collection.repair(damage)  # its documents then come again, under new ids
            found, compute = {}, True
        with collection.lock, self._changed:
            if collection not in self._backlogs:
                return
            if collection.vectors is None:
                collection.vectors = Vectors(self._width)
            for document_id in [i for i in ids if _is_pending(backlog, i)]:
                backlog.unseen.pop(document_id, None)
                backlog.uncached.pop(document_id, None)
                if document_id in found:
                    collection.vectors.add(document_id, found[document_id])
                elif not compute:
                    backlog.uncached[document_id] = None
            self._changed.notify_all()

    def _vectors_of(
        self, collection: Collection[Any], ids: list[int], compute: bool
    ) -> dict[int, bytes]:
        digests = {i: _split(joined) for i, joined in collection.tables.digests(ids).items()}
        known = self._cache.get([digest for each in digests.values() for digest in each])
        if compute:
            documents = filter(None, map(collection.by_id.get, ids))
            contents = {p.content for document in documents for p in collection.passages(document)}
            missing = [content for content in contents if digest_of(content) not in known]
            for batch in batches(missing, self._encoder.batch_size):
                if self._stopped.is_set() or collection not in self._backlogs:
                    break
                yield_to_queries()
                known |= self._compute(batch, BATCH_SECONDS)
        complete = {i: each for i, each in digests.items() if all(d in known for d in each)}
        return {i: b"".join(known[digest] for digest in each) for i, each in complete.items()}

    def _compute(self, texts: Sequence[str], seconds: float) -> dict[bytes, bytes]:
        vectors = dict(zip(map(digest_of, texts), self._encode(texts, seconds), strict=True))
        self._cache.put(vectors)
        return vectors

    def _encode(self, texts: Sequence[str], seconds: float) -> list[bytes]:
        vectors = self._encoder.encode(texts, seconds) if texts else []
        if any(len(vector) != self._width for vector in vectors):
            raise Unavailable("The model's vectors changed their width. Restart memd.")
        return vectors

    def _note_change(self, backlog: _Backlog, added: Sequence[int], gone: Sequence[int]) -> None:
        with backlog.collection.lock, self._changed:
            if backlog.collection.vectors is not None:
                backlog.collection.vectors.remove(gone)
            for document_id in gone:
                backlog.unseen.pop(document_id, None)
                backlog.uncached.pop(document_id, None)
            backlog.unseen.update(dict.fromkeys(added))
            self._changed.notify_all()

    def _set_state(self, state: Literal["downloading", "ready", "failed"], why: str | None) -> None:
        if state != self._state:
            log.info("model", state=state, detail=why)
        with self._changed:
            self._state, self._detail = state, why
            self._changed.notify_all()


def _is_pending(backlog: _Backlog, document_id: int) -> bool:
    return document_id in backlog.unseen or document_id in backlog.uncached


def _split(joined: bytes) -> list[bytes]:
    return [joined[start : start + DIGEST_BYTES] for start in range(0, len(joined), DIGEST_BYTES)]
