"""Joins an open store to its git backend."""

import os
import threading
from typing import TYPE_CHECKING

import structlog

from memd.daemon.store import Store
from memd.errors import MemdError
from memd.stores.layout import real
from memd.sync import writing
from memd.sync.addresses import is_local
from memd.sync.backends import GitBackend
from memd.sync.edits import Edits
from memd.sync.jobs import Restriction, Target, Write, Written
from memd.sync.pool import Pool

if TYPE_CHECKING:
    from memd.daemon.core import Core

log = structlog.get_logger()

_FEW_FILES = 200


def target_of(core: "Core", store: Store) -> Target | None:
    """`None` for a store that is not synced. Relative paths start at the config's folder."""
    config, base = store.spec.sync, core.paths.config.parent
    remote = (config.remote or "").strip()
    if config.backend != "git" or not remote:
        return None
    if is_local(remote) and not remote.startswith(("file://", "-")):
        remote = os.path.abspath(base / os.path.expanduser(os.path.expandvars(remote)))
    table = core.config.stores.get(store.name)
    project = table and table.project and real(os.path.expandvars(table.project.strip()), base)
    return Target(
        state=str(core.paths.state / "sync" / store.spec.key),
        root=str(store.path),
        project=str(project) if project else None,
        remote=remote,
        config=config,
        inner_stores=store.rules.inner_stores,
    )


class StoreSite:
    def __init__(self, core: "Core", store: Store, target: Target, pool: Pool) -> None:
        self.store = store
        self._core = core
        self._edits = Edits(store.path)
        self._settings: object = None
        self._closed = False
        self.backend = GitBackend(target, self, pool, self._edits)
        store.shelf.authorship = self._edits.authorship

    def configure(self, target: Target) -> None:
        if self._settings != (settings := (target, self.store.policy)):
            self._settings = settings
            self.backend.configure(target)

    def close(self) -> None:
        self._closed = True
        self.backend.close()
        self.store.shelf.authorship = {}

    def restrictions(self, files: list[str]) -> dict[str, Restriction]:
        policy = self.store.policy
        if policy.config.level != "strict" and not policy.config.always_block:
            return {}
        return {file: level for file in files if (level := policy.check(file)) != "allow"}

    def forgotten(self, files: list[str], since_ns: int) -> list[str]:
        return writing.forgotten(self.store.trash, files, since_ns)

    def write(self, moves: list[list[Write]]) -> Written:
        arrivals = (write.file for move in moves for write in move if write.old is None)
        self.store.catalogs.note_arrivals(arrivals)
        with self._core.editing, self._core.writing:
            return Written() if self._closed else self._edits.write(self.store.trash, moves)

    def index(self, files: list[str] | None) -> None:
        try:
            if files != [] and not self._closed:
                self.store.reconcile(files if files and len(files) <= _FEW_FILES else None)
        except MemdError as error:  # the words are safe, and the index will catch up
            log.warning("synced, but not indexed", error=str(error))

    def wake_in(self, seconds: float) -> None:
        self._core.later(seconds, self._wake, f"sync {self.store.spec.key}")

    def _wake(self) -> None:
        # Not on the scheduler's few threads, which silent remotes could all tie up.
        threading.Thread(target=self.backend.tick, name="sync", daemon=True).start()
