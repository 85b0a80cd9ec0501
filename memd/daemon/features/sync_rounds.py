"""Sync, as the daemon schedules and offers it."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from memd.daemon.feature import Edit, Feature, Params, ReviewItem, method
from memd.daemon.features.sync_site import StoreSite, target_of
from memd.daemon.store import Store
from memd.errors import InvalidInput, MemdError, NotFound, Refused
from memd.protocol import Json, SyncResult
from memd.sync import ledger
from memd.sync.addresses import masked
from memd.sync.backends import Backend, GitBackend, LocalBackend
from memd.sync.jobs import CheckJob, CodeJob, Decision, Decisions
from memd.sync.pool import MAX_WORKERS, Pool
from memd.sync.review import REVIEW_FILE, Queue

if TYPE_CHECKING:
    from memd.daemon.core import Core

log = structlog.get_logger()

_NO_REMOTE = 'Its sync has `backend = "git"` but no `remote`, so the store stays on this machine.'
_NO_BACKEND = (
    'Its sync has a `remote` but not `backend = "git"`, so the store stays on this machine.'
)
_TRIM_SECONDS = 30
_GLANCE_SECONDS = 10


class Round(Params, kw_only=True):
    store: str | None = None
    deletions: Decision | None = None
    allow: tuple[str, ...] = ()


class Sync(Feature):
    """Also the `ReviewSource` of teammates' changes."""

    def __init__(self, core: "Core") -> None:
        super().__init__(core)
        self.pool = Pool()
        self._sites: dict[Store, StoreSite] = {}  # replaced whole, so readers need no lock
        core.review_sources.append(self)

    def start(self) -> None:
        self.core.every(_TRIM_SECONDS, self.pool.trim)

    def stop(self) -> None:
        for site in self._sites.values():
            site.close()
        self.pool.close()

    def configured(self) -> None:
        for store in self.core.stores.values():
            target = target_of(self.core, store)
            if target is None:
                self.store_closing(store)
                continue
            if store not in self._sites:
                self._sites = self._sites | {store: StoreSite(self.core, store, target, self.pool)}
                if (shown := masked(target.remote)) != target.remote:
                    log.warning("a remote's address holds a password", remote=shown)
            self._sites[store].configure(target)
        self._mark_paused()

    def store_closing(self, store: Store) -> None:
        if site := self._sites.get(store):
            self._sites = {other: s for other, s in self._sites.items() if other is not store}
            site.close()

    def store_changed(self, store: Store, changed: list[str], removed: list[str]) -> None:
        self.backend(store).note_change([*changed, *removed])

    def edited(self, edit: Edit) -> Json:
        reason = edit.new and self.backend(edit.store).note_request(edit.file, edit.new)
        return {"held": reason} if reason else {}

    def store_status(self, store: Store) -> Json:
        return {"sync": self.backend(store).state()}

    def backend(self, store: Store) -> Backend:
        if site := self._sites.get(store):
            return site.backend
        if store.spec.sync.backend == "git":
            return LocalBackend(_NO_REMOTE)
        return LocalBackend(_NO_BACKEND) if store.spec.sync.remote else LocalBackend()

    def git_backend(self, store: Store) -> GitBackend:
        if (site := self._sites.get(store)) is None:
            raise InvalidInput(f"The store {store.name} is not synced. `memd share` sets that up.")
        return site.backend

    def refuse_code(self, job: CodeJob) -> None:
        """A remote that does not answer now is judged by the first round that reaches it."""
        is_code = False
        with suppress(MemdError):
            is_code = self.pool.run(job, _GLANCE_SECONDS, bool)
        if is_code:
            raise Refused(
                f"{job.branch} of {masked(job.remote)} is a branch of code. Memory needs one of "
                "its own: name it with --branch, as in `--branch memd`."
            )

    @method("sync")
    def sync(self, params: Round) -> SyncResult:
        self.core.reload_config(eager=True)
        stores = [self.core.store(params.store)] if params.store else [*self.core.stores.values()]
        allowed = [self._held_file(typed, stores) for typed in params.allow]
        if missing := [(s, file) for s, file in allowed if not (s.path / file).is_file()]:
            raise NotFound(f"There is no record {missing[0][0].index.id_of(missing[0][1])}.")

        def run(store: Store, deletions: Decision | None = None) -> None:
            files = tuple(file for owner, file in allowed if owner is store)
            store.recover_late_words()
            self.backend(store).sync(Decisions(deletions, files))
            store.indexer.caught_up.wait()

        if params.store:
            run(stores[0], params.deletions)
        else:
            with ThreadPoolExecutor(MAX_WORKERS) as threads:
                list(threads.map(run, stores))
            if params.deletions and (store := self._the_held_store(stores)):
                run(store, params.deletions)
        return {"stores": [{"name": s.name, "sync": self.backend(s).state()} for s in stores]}

    @method("sync.check")
    def check(self, params: Params) -> Json:
        """Tries each remote, with the daemon's own environment and credentials."""

        def attempt(site: StoreSite) -> Json:
            target, error = site.backend.target, None
            try:
                self.pool.run(CheckJob(target), target.config.timeout_seconds, bytes | None)
            except MemdError as failure:
                error = str(failure)
            shown = masked(target.remote)
            return {"store": site.store.name, "remote": shown, "ok": not error, "error": error}

        self.core.reload_config(eager=True)
        with ThreadPoolExecutor(MAX_WORKERS) as threads:
            return {"remotes": list(threads.map(attempt, self._sites.values()))}

    def pending(self) -> Sequence[ReviewItem]:
        return [item for site in self._sites.values() for item in _waiting(site)]

    def approve(self, key: str) -> None:
        self.decide([key], approved=True)

    def reject(self, key: str) -> None:
        self.decide([key], approved=False)

    def decide(self, keys: Collection[str], approved: bool) -> None:
        """Each call costs a round per store, however many of its changes it decides."""
        sites = {item.key: site for site in self._sites.values() for item in _waiting(site)}
        if not sites.keys() >= set(keys):
            raise NotFound("That change is no longer waiting. `memd review` shows those that are.")
        for site in {sites[key] for key in keys}:
            ids = (key.rpartition(":")[2] for key in keys if sites[key] is site)
            site.backend.decide(dict.fromkeys(ids, approved))

    def _mark_paused(self) -> None:
        """Whatever happens to a folder while it is not synced was not meant for the team."""
        active = {site.backend.target.state for site in self._sites.values()}
        for folder in self.core.paths.state.glob("sync/*/"):
            if str(folder) not in active and not (folder / ledger.PAUSED_FILE).exists():
                with suppress(OSError):
                    (folder / ledger.PAUSED_FILE).touch()

    def _held_file(self, typed: str, stores: list[Store]) -> tuple[Store, str]:
        """By its id, or by the name that status shows, which serves for a catalog too."""
        found = [
            (store, file)
            for store in stores
            for file in (held["file"] for held in self.backend(store).state()["held"])
            if typed in (file, store.index.id_of(file), f"{store.name}:{file}")
        ]
        if not found:  # a catalog of which only some lines are held back
            found = [
                (store, file)
                for store in stores
                for file in store.catalog_stamps
                if typed in (file, f"{store.name}:{file}")
            ]
        return found[0] if len(found) == 1 else self.core.locate(typed)

    def _the_held_store(self, stores: list[Store]) -> Store | None:
        held = [s for s in stores if s in self._sites and self._sites[s].backend.awaits_decision]
        if len(held) > 1:
            names = " and ".join(store.name for store in held)
            raise InvalidInput(f"{names} each await a decision. Name one with --store.")
        return held[0] if held else None


def _waiting(site: StoreSite) -> Iterator[ReviewItem]:
    name = site.store.name
    queue = ledger.load(Path(site.backend.target.state) / REVIEW_FILE, Queue)
    for id, change in queue.changes.items():
        file, key = change.change.file, f"{name}:{id}"
        yield ReviewItem(key, "incoming", name, file, change.author, change.old, change.new)
