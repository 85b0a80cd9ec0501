"""Sync for all open stores: which of them are synced, and rounds on request."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import structlog

from memd.api.sync import Decision, RemoteCheck, RemoteChecks, SyncParams, SyncResult, SyncState
from memd.config import Config
from memd.errors import InvalidInput, MemdError, NotFound, Refused
from memd.paths import Paths
from memd.stores.config_file import ConfigFile
from memd.stores.layout import from_config
from memd.stores.open_stores import OpenStores
from memd.stores.review import ReviewItem
from memd.stores.store import Edit, Store
from memd.sync import ledger
from memd.sync.addresses import anchored, masked
from memd.sync.jobs import CheckJob, CodeJob, Decisions, Target
from memd.sync.pool import MAX_WORKERS, Pool
from memd.sync.review import REVIEW_FILE, Queue
from memd.sync.synced_store import SyncedStore
from memd.timers import Timers

log = structlog.get_logger()

_NO_REMOTE = 'Its sync has `backend = "git"` but no `remote`, so the store stays on this machine.'
_NO_BACKEND = (
    'Its sync has a `remote` but not `backend = "git"`, so the store stays on this machine.'
)
_GLANCE_SECONDS = 10
_GOLDEN_RATIO = 0.618034  # its multiples spread evenly, however many there are


class Sync:
    """Also the `ReviewSource` of teammates' changes."""

    def __init__(
        self, paths: Paths, config: ConfigFile, stores: OpenStores, timers: Timers
    ) -> None:
        self.pool = Pool()
        self._paths, self._config, self._stores, self._timers = paths, config, stores, timers
        self._synced: dict[Store, SyncedStore] = {}  # replaced whole, so readers need no lock

    def stop(self) -> None:
        for synced in self._synced.values():
            synced.close()
        self.pool.close()

    def all(self) -> list[SyncedStore]:
        return list(self._synced.values())

    def find(self, store: Store) -> SyncedStore | None:
        return self._synced.get(store)

    def follow_config(self) -> None:
        for store in self._stores.all():
            target = _target_of(store, self._config.value, self._paths)
            if target is None:
                self.drop(store)
                continue
            if store not in self._synced:
                phase = len(self._synced) * _GOLDEN_RATIO % 1
                synced = SyncedStore(store, target, self.pool, self._timers, phase)
                self._synced = self._synced | {store: synced}
                if (shown := masked(target.remote)) != target.remote:
                    log.warning("a remote's address holds a password", remote=shown)
            self._synced[store].configure(target)
        self._mark_paused()

    def drop(self, store: Store) -> None:
        if synced := self._synced.get(store):
            self._synced = {other: s for other, s in self._synced.items() if other is not store}
            synced.close()

    def note_change(self, store: Store, changed: list[str], removed: list[str]) -> None:
        if synced := self._synced.get(store):
            synced.note_change([*changed, *removed])

    def note_edit(self, edit: Edit) -> str | None:
        """memd was asked to write this. Says why it will be held, if it will."""
        synced = self._synced.get(edit.store)
        if synced is None or not edit.new:
            return None
        return synced.note_request(edit.file, edit.new)

    def state_of(self, store: Store) -> SyncState:
        if synced := self._synced.get(store):
            return synced.state()
        state = self.local_state()
        if store.spec.sync.backend == "git":
            state["warnings"] = [_NO_REMOTE]
        elif store.spec.sync.remote:
            state["warnings"] = [_NO_BACKEND]
        return state

    @staticmethod
    def local_state() -> SyncState:
        return SyncState(state="local", error=None, unpushed=0, last_success=None, held=[])

    def synced(self, store: Store) -> SyncedStore:
        if (synced := self._synced.get(store)) is None:
            raise InvalidInput(f"The store {store.name} is not synced. `memd share` sets that up.")
        return synced

    def refuse_code(self, remote: str, branch: str, project: str | None, cwd: str | None) -> None:
        """A remote that does not answer now is judged by the first round that reaches it."""
        address = anchored(remote.strip(), self._paths)
        job = CodeJob(address, branch, project or cwd, bool(project), _GLANCE_SECONDS)
        is_code = False
        with suppress(MemdError):
            is_code = self.pool.run(job, _GLANCE_SECONDS, bool)
        if is_code:
            raise Refused(
                f"{branch} of {masked(address)} is a branch of code. Memory needs one of "
                "its own: name it with --branch, as in `--branch memd`."
            )

    def sync(self, params: SyncParams) -> SyncResult:
        self._config.reload()
        stores = self._stores.one_or_all(params.store)
        allowed = [self._held_file(typed, stores) for typed in params.allow or ()]
        for store, file in allowed:
            is_held = store in self._synced and file in self._synced[store].held  # a deletion too
            if not is_held and not (store.path / file).is_file():
                raise NotFound(f"There is no record {store.index.id_of(file)}.")

        def run(store: Store, deletions: Decision | None = None) -> None:
            files = tuple(file for owner, file in allowed if owner is store)
            self._run_round(store, Decisions(deletions, files))

        if params.store:
            run(stores[0], params.deletions)
        else:
            with ThreadPoolExecutor(MAX_WORKERS) as threads:
                list(threads.map(run, stores))
            if params.deletions and (undecided := self._the_undecided_store(stores)):
                run(undecided, params.deletions)
        return {"stores": [{"name": s.name, "sync": self.state_of(s)} for s in stores]}

    def _run_round(self, store: Store, decisions: Decisions) -> None:
        store.recover_late_words()
        if synced := self._synced.get(store):
            synced.sync(decisions)
        store.indexer.await_caught_up()

    def join(self, store: Store) -> SyncState:
        """Returns once the team's records are searchable, or that has failed."""
        if synced := self._synced.get(store):
            synced.join()
        store.indexer.await_caught_up()
        return self.state_of(store)

    def check(self) -> RemoteChecks:
        def attempt(synced: SyncedStore) -> RemoteCheck:
            target, error = synced.target, None
            try:
                self.pool.run(CheckJob(target), target.config.timeout_seconds, bytes | None)
            except MemdError as failure:
                error = str(failure)
            shown = masked(target.remote)
            return {"store": synced.store.name, "remote": shown, "ok": not error, "error": error}

        self._config.reload()
        with ThreadPoolExecutor(MAX_WORKERS) as threads:
            return {"remotes": list(threads.map(attempt, self._synced.values()))}

    def waiting(self) -> list[ReviewItem]:
        return [item for synced in self._synced.values() for item in _waiting(synced).values()]

    def decide(self, keys: Sequence[str], approved: bool) -> dict[str, str]:
        """It costs one round for each store, however many of its changes are decided."""
        gone = "That change is no longer waiting. `memd review` shows those that are."
        failures = dict.fromkeys(keys, gone)
        for synced in self._synced.values():
            chosen = {id: item.key for id, item in _waiting(synced).items() if item.key in failures}
            if not chosen:
                continue
            try:
                synced.decide(dict.fromkeys(chosen, approved))
            except (MemdError, OSError) as error:
                failures |= dict.fromkeys(chosen.values(), str(error))
            else:
                for key in chosen.values():
                    del failures[key]
        return failures

    def _mark_paused(self) -> None:
        """Whatever happens to a folder while it is not synced was not meant for the team."""
        active = {synced.target.state for synced in self._synced.values()}
        for folder in self._paths.state.glob("sync/*/"):
            if str(folder) not in active and not (folder / ledger.PAUSED_FILE).exists():
                with suppress(OSError):
                    (folder / ledger.PAUSED_FILE).touch()

    def _held_file(self, typed: str, stores: list[Store]) -> tuple[Store, str]:
        """By its id, or by the name that status shows, which serves for a catalog too."""
        found = [
            (store, file)
            for store in stores
            for file in (held["file"] for held in self.state_of(store)["held"])
            if typed in (file, store.index.id_of(file), f"{store.name}:{file}")
        ]
        if not found:  # a catalog of which only some lines are held back
            found = [
                (store, file)
                for store in stores
                for file in store.catalog_stamps
                if typed in (file, f"{store.name}:{file}")
            ]
        return found[0] if len(found) == 1 else self._stores.locate(typed)

    def _the_undecided_store(self, stores: list[Store]) -> Store | None:
        synced = self._synced
        undecided = [s for s in stores if s in synced and synced[s].awaits_decision]
        if len(undecided) > 1:
            names = " and ".join(store.name for store in undecided)
            raise InvalidInput(f"{names} each await a decision. Name one with --store.")
        return undecided[0] if undecided else None


def _waiting(synced: SyncedStore) -> dict[str, ReviewItem]:
    """By the ids that a round knows them by."""
    name = synced.store.name
    queue = ledger.load(Path(synced.target.state) / REVIEW_FILE, Queue)
    return {
        id: ReviewItem(
            f"{name}:{id}", "incoming", name, each.change.file, each.author, each.old, each.new
        )
        for id, each in queue.changes.items()
    }


def _target_of(store: Store, config: Config, paths: Paths) -> Target | None:
    """`None` for a store that is not synced."""
    remote = (store.spec.sync.remote or "").strip()
    if store.spec.sync.backend != "git" or not remote:
        return None
    project = None
    if (table := config.stores.get(store.name)) and table.project:
        project = str(from_config(table.project, paths))
    elif table and table.used_in:  # whose git settings then apply
        project = str(from_config(table.used_in[0], paths))
    return Target(
        state=str(paths.state / "sync" / store.spec.key),
        root=str(store.path),
        project=project,
        remote=anchored(remote, paths),
        config=store.spec.sync,
        inner_stores=store.rules.inner_stores,
    )
