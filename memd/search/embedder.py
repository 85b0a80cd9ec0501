"""Keeps the vectors of every collection complete, in the background."""

import functools
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import structlog

from memd.api.daemon import ModelState, ModelStatus
from memd.config import SearchConfig
from memd.errors import Unavailable
from memd.search.backlog import Backlog, Step
from memd.search.collection import Collection
from memd.search.damage import CacheDamaged
from memd.search.meaning import Meaning
from memd.search.priority import lower_thread_priority
from memd.search.query import shortened

if TYPE_CHECKING:
    from memd.search.vector_maker import Progress, VectorMaker

log = structlog.get_logger()

_QUERY_SECONDS = 2.0
_ANSWERING_SECONDS = 0.15  # kept back of a deadline, for the rest of the answer
_IDLE_SECONDS = 1800.0
_RETRY_SECONDS = (5, 30, 120, 600)
_DOCUMENTS_AT_ONCE = {Step.LOOK_UP: 200, Step.HEADING: 32, Step.BODY: 8}


class Embedder:
    """Serves one `[search]` config. Until its model is ready, queries go by keywords."""

    def __init__(self, config: SearchConfig, cache_folder: Path) -> None:
        self.config = config
        self._cache_folder = cache_folder
        self._state: ModelState = "loading" if config.embeddings else "off"
        self._detail: str | None = None
        self._backlogs: dict[Collection[Any], Backlog] = {}
        self._waiting: set[Backlog] = set()  # the others cost nothing
        self._changed = threading.Condition()
        self._wants_probe = threading.Event()
        self._stopped = threading.Event()
        self._failures = 0
        self._maker: VectorMaker | None = None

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
        self._wants_probe.set()
        for collection in list(self._backlogs):
            self.detach(collection)
        with self._changed:
            self._changed.notify_all()

    def attach(self, collection: Collection[Any]) -> None:
        with collection.lock, self._changed:
            if self._state != "off":
                backlog = self._backlogs[collection] = Backlog(collection)
                collection.on_change = functools.partial(self._note_change, backlog)
                self._queue(backlog)

    def detach(self, collection: Collection[Any]) -> None:
        with collection.lock, self._changed:
            if (backlog := self._backlogs.pop(collection, None)) is not None:
                collection.on_change = collection.vectors = None
                self._queue(backlog)

    def favour(self, collections: Iterable[Collection[Any]]) -> None:
        """These have just been asked, so their vectors come before those of others."""
        now = time.monotonic()
        for collection in collections:
            if (backlog := self._backlogs.get(collection)) is not None:
                backlog.asked_at = now

    def wake(self) -> None:
        """A query may follow: gets the model back if it was let go, and keeps it for a while."""
        if maker := self._ready_maker():
            if time.monotonic() - maker.used_at >= _IDLE_SECONDS:
                self._wants_probe.set()
            maker.used_at = time.monotonic()

    def status(self) -> ModelStatus:
        with self._changed:
            pending = sum(map(len, self._waiting))
        maker, name = self._ready_maker(), self.config.model
        detail = maker.problem if maker else self._detail
        return {"state": self._state, "name": name, "detail": detail, "pending": pending}

    def pending_in(self, collection: Collection[Any]) -> int:
        with self._changed:
            return len(self._backlogs.get(collection, ()))

    def settle(self) -> None:
        """Waits until the documents that are there now have vectors, or the model has failed."""
        with self._changed:
            ends = {backlog.collection: backlog.end for backlog in self._waiting}
            while self._state not in ("off", "failed") and not self._stopped.is_set():
                if self.ready and all(
                    backlog.is_done_before(ends.get(backlog.collection, 0))
                    for backlog in self._waiting
                ):
                    return
                self._changed.wait()

    def meaning_of(self, text: str, deadline: float | None = None) -> Meaning | None:
        """Starts on a text's vector. `None` without a model, or without a text."""
        maker = self._ready_maker()
        if not maker or not text.strip():
            return None
        return Meaning(functools.partial(self._encode_query, maker, text, deadline))

    def embed_query(self, text: str) -> bytes | None:
        meaning = self.meaning_of(text)
        return meaning.vector() if meaning else None

    def why_without(self, meaning: Meaning | None) -> str:
        """A sentence on why a query had no vector."""
        if meaning and meaning.cause:
            return meaning.cause
        detail = f" ({self._detail.removesuffix('.')})" if self._detail else ""
        return f"The model is: {self._state}{detail}."

    def knows(self, text: str) -> bool:
        """Whether the model can read a text's language. Without a model, nothing speaks against."""
        maker = self._ready_maker()
        return not maker or maker.encoder.knows(text)

    def embed_cached(self, texts: Sequence[str], most_new: int) -> dict[str, bytes]:
        """Vectors of texts that recur. At most `most_new` are computed; others are left out."""
        maker = self._ready_maker()
        try:
            return maker.cached(texts, most_new, _QUERY_SECONDS) if maker else {}
        except Unavailable:
            return {}

    def trim_cache(self) -> None:
        if maker := self._ready_maker():
            with suppress(CacheDamaged):  # or closed just now; nothing has been dropped yet
                maker.trim_cache(list(self._backlogs))

    def _ready_maker(self) -> "VectorMaker | None":
        return self._maker if self.ready else None

    def _encode_query(self, maker: "VectorMaker", text: str, deadline: float | None) -> bytes:
        seconds = _QUERY_SECONDS
        if deadline is not None:
            seconds = min(seconds, deadline - time.time() - _ANSWERING_SECONDS)
        try:
            return maker.encode([self.config.query_prefix + shortened(text)], seconds)[0]
        except Unavailable:
            if seconds > 0:  # one bad reply proves nothing, so a probe decides
                self._wants_probe.set()
            raise

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._serve(self._load())
            except ImportError as error:
                self._set_state("off", _missing(error))
                self.stop()
            except Exception as error:
                self._set_state("failed", str(error))
            self._stopped.wait(_RETRY_SECONDS[min(self._failures, len(_RETRY_SECONDS) - 1)])
            self._failures += 1

    def _load(self) -> "VectorMaker":
        from memd.search import encoders  # numpy and onnxruntime stay out of a keyword-only daemon
        from memd.search.vector_maker import VectorMaker

        encoder = encoders.load(self.config, functools.partial(self._set_state, "downloading"))
        maker = VectorMaker(encoder, self.config.passage_prefix, self._cache_folder)
        if self._maker and self._maker.identity == maker.identity:
            self._maker.encoder = encoder
            return self._maker
        if self._maker:
            for backlog in list(self._backlogs.values()):
                with backlog.collection.lock:
                    backlog.collection.vectors = None
                    self._note_change(backlog, [*backlog.collection.by_id], ())
        self._maker = maker
        return maker

    def _serve(self, maker: "VectorMaker") -> None:
        """Returns once the model has failed, or the embedder is stopped."""
        while self._advance(maker, only=Step.LOOK_UP):
            pass
        self._set_state("ready", None)
        # A thread cannot raise its priority again, so the slow part gets one of its own.
        worker = threading.Thread(target=self._work, args=[maker], name="embedding", daemon=True)
        worker.start()
        try:
            self._watch(maker)
        except Exception as error:
            self._set_state("failed", str(error))
        worker.join()

    def _watch(self, maker: "VectorMaker") -> None:
        """Lets go of an idle model, and probes one that is wanted again or in doubt."""
        while self._is_serving():
            left = maker.used_at + _IDLE_SECONDS - time.monotonic()
            if left <= 0:
                maker.encoder.rest()
            if self._wants_probe.wait(left if left > 0 else _IDLE_SECONDS):
                self._wants_probe.clear()
                if self._is_serving():
                    maker.probe()

    def _work(self, maker: "VectorMaker") -> None:
        lower_thread_priority()
        try:
            while self._is_serving():
                self._advance(maker)
                self._failures = 0
                with self._changed:
                    self._changed.wait_for(lambda: self._waiting or not self._is_serving())
        except Exception as error:
            self._set_state("failed", str(error))
            self._wants_probe.set()  # ends the watch

    def _is_serving(self) -> bool:
        return self.ready and not self._stopped.is_set()

    def _advance(self, maker: "VectorMaker", only: Step | None = None) -> bool:
        """Takes the most urgent step. Says whether there was any."""
        with self._changed:
            backlog = min(self._waiting, key=Backlog.urgency, default=None)
            if backlog is None or only not in (None, backlog.next_step):
                return False
            step = backlog.next_step
            ids = backlog.take(step, _DOCUMENTS_AT_ONCE[step])
        is_attached = functools.partial(self._is_attached, backlog)
        try:
            made = maker.advance(backlog.collection, ids, step, is_attached)
        except CacheDamaged as damage:
            made = {}
            if is_attached():
                backlog.collection.repair(damage)  # its documents then come again, under new ids
        except Exception:
            with self._changed:
                backlog.mark([*filter(backlog.is_in_hand, ids)], step)
            raise
        self._keep(backlog, ids, made, maker.width)
        return True

    def _keep(
        self, backlog: Backlog, ids: list[int], made: "dict[int, Progress]", width: int
    ) -> None:
        from memd.search.vectors import Vectors

        collection = backlog.collection
        with collection.lock, self._changed:
            if not self._is_attached(backlog):
                return
            for document_id in filter(backlog.is_in_hand, ids):
                vectors, next_step = made.get(document_id, ({}, Step.DONE))
                backlog.mark([document_id], next_step)
                if vectors:
                    collection.vectors = collection.vectors or Vectors(width)
                    collection.vectors.put(document_id, vectors)
            self._queue(backlog)

    def _note_change(self, backlog: Backlog, added: Sequence[int], gone: Sequence[int]) -> None:
        with backlog.collection.lock, self._changed:
            if backlog.collection.vectors:
                backlog.collection.vectors.remove(gone)
            backlog.mark(gone, Step.DONE)
            backlog.mark(added, Step.LOOK_UP)
            self._queue(backlog)

    def _is_attached(self, backlog: Backlog) -> bool:
        return self._backlogs.get(backlog.collection) is backlog

    def _queue(self, backlog: Backlog) -> None:
        if len(backlog) and self._is_attached(backlog):
            self._waiting.add(backlog)
        else:
            self._waiting.discard(backlog)
        self._changed.notify_all()

    def _set_state(self, state: ModelState, why: str | None) -> None:
        if state != self._state:
            log.info("model", state=state, detail=why)
        with self._changed:
            self._state, self._detail = state, why
            self._changed.notify_all()


def _missing(error: ImportError) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"{error.name} is not installed"
    return f"its runtime cannot be loaded: {error}"
