"""A query's vector, made on another thread while the query's words are looked up."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from memd.errors import Unavailable
from memd.search.priority import is_only_query

_helper = ThreadPoolExecutor(1, "meaning")
_helper_is_free = threading.Lock()


class Meaning:
    """If the helper is busy, whoever wants the vector makes it. `cause` says why there is none."""

    def __init__(self, make: Callable[[], bytes | None]) -> None:
        self.cause: str | None = None
        self._make = make
        self._future: Future[bytes | None] | None = None
        if is_only_query() and _helper_is_free.acquire(blocking=False):
            # Otherwise the helper would wait for the interpreter's lock until the words are done.
            started = threading.Event()
            self._future = _helper.submit(self._help, started)
            started.wait()

    def vector(self) -> bytes | None:
        """It may wait for an endpoint, so hold no collection's lock."""
        if self._future is None:
            self._future = Future()
            self._future.set_result(self._made())
        return self._future.result()

    def _help(self, started: threading.Event) -> bytes | None:
        try:
            started.set()
            return self._made()
        finally:
            _helper_is_free.release()

    def _made(self) -> bytes | None:
        try:
            return self._make()
        except Unavailable as error:
            self.cause = str(error)
            return None


MeaningOf = Callable[[str], Meaning | None]
