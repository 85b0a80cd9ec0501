"""Joins an open store to its git backend."""

import os
import threading

from memd.config import Config
from memd.paths import Paths
from memd.records.open_files import is_being_written
from memd.stores.layout import from_config
from memd.stores.store import Store
from memd.sync.addresses import is_local
from memd.sync.backends import GitBackend
from memd.sync.edits import Edits
from memd.sync.jobs import Restriction, Target, Write, WriteReport
from memd.sync.pool import Pool
from memd.timers import Timers

_FEW_FILES = 200


def target_of(store: Store, config: Config, paths: Paths) -> Target | None:
    """`None` for a store that is not synced."""
    remote = (store.spec.sync.remote or "").strip()
    if store.spec.sync.backend != "git" or not remote:
        return None
    project = None
    if (table := config.stores.get(store.name)) and table.project:
        project = str(from_config(table.project, paths))
    return Target(
        state=str(paths.state / "sync" / store.spec.key),
        root=str(store.path),
        project=project,
        remote=anchored(remote, paths),
        config=store.spec.sync,
        inner_stores=store.rules.inner_stores,
    )


def is_path(remote: str) -> bool:
    return is_local(remote) and not remote.startswith(("file://", "-"))


def anchored(remote: str, paths: Paths) -> str:
    """A remote of the config, where a relative path starts at the config's folder."""
    if is_path(remote):
        return os.path.abspath(paths.config.parent / os.path.expanduser(os.path.expandvars(remote)))
    return remote


class SyncedStore:
    def __init__(self, store: Store, target: Target, pool: Pool, timers: Timers) -> None:
        self.store = store
        self._timers = timers
        self._edits = Edits(store.writer)
        self._settings: object = None
        self._closed = False
        self.backend = GitBackend(target, self, pool, self._edits)
        store.index.authorship = self._edits.authorship

    def configure(self, target: Target) -> None:
        if self._settings != (settings := (target, self.store.policy)):
            self._settings = settings
            self.backend.configure(target)

    def close(self) -> None:
        self._closed = True
        self.backend.close()
        self.store.index.authorship = {}
        self.store.index.withheld = frozenset()

    def restrictions(self, files: list[str]) -> dict[str, Restriction]:
        policy = self.store.policy
        found: dict[str, Restriction] = dict.fromkeys(self.store.writer.unfinished(), "open")
        if policy.config.level != "strict" and not policy.config.always_block:
            return found
        return {file: level for file in files if (level := policy.check(file)) != "allow"} | found

    def requested(self, files: list[str], since_ns: int) -> list[str]:
        return self._edits.requested(files, since_ns)

    def is_being_written(self, file: str) -> bool:
        return file in self.store.writer.unfinished() or is_being_written(self.store.path / file)

    def withhold(self, files: list[str]) -> None:
        if not self._closed:
            self.store.index.withheld = frozenset(files)

    def write(self, groups: list[list[Write]]) -> WriteReport:
        arrivals = (write.file for group in groups for write in group if write.old is None)
        self.store.catalogs.note_arrivals(arrivals)
        return WriteReport() if self._closed else self._edits.write(groups)

    def index(self, files: list[str] | None) -> None:
        self.store.index_written(None if files is None or len(files) > _FEW_FILES else files)

    def wake_in(self, seconds: float) -> None:
        self._timers.later(seconds, self._wake, f"sync {self.store.spec.key}")

    def _wake(self) -> None:
        # Not on the scheduler's few threads, which silent remotes could all tie up.
        threading.Thread(target=self.backend.tick, name="sync", daemon=True).start()
