"""Joins an open store to its git backend."""

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from memd.daemon.store import Store
from memd.records.open_files import is_being_written
from memd.stores.layout import real
from memd.sync.addresses import is_local
from memd.sync.backends import GitBackend
from memd.sync.edits import Edits
from memd.sync.jobs import Restriction, Target, Write, WriteReport
from memd.sync.pool import Pool

if TYPE_CHECKING:
    from memd.daemon.core import Core

_FEW_FILES = 200


def target_of(core: "Core", store: Store) -> Target | None:
    """`None` for a store that is not synced. Relative paths start at the config's folder."""
    config, base = store.spec.sync, core.paths.config.parent
    remote = (config.remote or "").strip()
    if config.backend != "git" or not remote:
        return None
    table = core.config.stores.get(store.name)
    project = table and table.project and real(os.path.expandvars(table.project.strip()), base)
    return Target(
        state=str(core.paths.state / "sync" / store.spec.key),
        root=str(store.path),
        project=str(project) if project else None,
        remote=anchored(remote, base),
        config=config,
        inner_stores=store.rules.inner_stores,
    )


def anchored(remote: str, base: Path) -> str:
    if is_local(remote) and not remote.startswith(("file://", "-")):
        return os.path.abspath(base / os.path.expanduser(os.path.expandvars(remote)))
    return remote


class StoreSite:
    def __init__(self, core: "Core", store: Store, target: Target, pool: Pool) -> None:
        self.store = store
        self._core = core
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
        self._core.later(seconds, self._wake, f"sync {self.store.spec.key}")

    def _wake(self) -> None:
        # Not on the scheduler's few threads, which silent remotes could all tie up.
        threading.Thread(target=self.backend.tick, name="sync", daemon=True).start()
