"""`memd share` and `memd unshare`: starting a store's sync, and ending it."""

from collections.abc import MutableMapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from memd import config
from memd.api.sync import (
    ConfirmedShareParams,
    Shared,
    ShareParams,
    SharePlan,
    Unshared,
    UnshareParams,
)
from memd.errors import InvalidInput, Refused
from memd.paths import Paths
from memd.stores import layout
from memd.stores.config_file import ConfigFile
from memd.stores.open_stores import OpenStores
from memd.stores.projects import project_of
from memd.sync import addresses, manifest
from memd.sync.invitations import Invitations
from memd.sync.pool import MAX_WORKERS
from memd.sync.service import Sync
from memd.sync.share_plan import Plan, SharePlanner, store_meant


class Sharing:
    def __init__(
        self,
        paths: Paths,
        config: ConfigFile,
        stores: OpenStores,
        sync: Sync,
        invitations: Invitations,
    ) -> None:
        self._config, self._stores, self._sync = config, stores, sync
        self._invitations = invitations
        self._latest: dict[str, Plan] = {}  # by store
        self._planner = SharePlanner(paths, config, stores, invitations)

    def plan(self, params: ShareParams) -> SharePlan:
        return self._planner.describe(self._planner.plan(params))

    def share(self, params: ConfirmedShareParams) -> Shared:
        plan = self._planner.plan(params)
        if params.fingerprint not in (None, plan.fingerprint):
            raise Refused("The plan has changed since it was shown, so nothing was shared.")
        self._latest[plan.spec.name] = plan
        self._refuse_code(plan)
        with self._config.lock:
            if self._latest.get(plan.spec.name) is not plan:  # asking the host may take a while
                raise Refused(f"A later command has decided on {plan.spec.name}, and that stands.")
            self._carry_out(plan)

        names = [companion.name for companion in plan.companions]
        if plan.destination:
            names.append(plan.spec.name)
        with ThreadPoolExecutor(MAX_WORKERS) as threads:
            joined = threads.map(self._sync.join, map(self._stores.get, names))
            states = dict(zip(names, joined, strict=True))
        described = self._planner.describe(plan)
        for other in described["others"]:
            other["sync"] = states[other["store"]]
        return {**described, "sync": states.get(plan.spec.name) or Sync.local_state()}

    def unshare(self, params: UnshareParams) -> Unshared:
        self._config.reload()
        own = self._stores.own_spec(params)
        spec = store_meant(self._stores, params, self._stores.own_spec)
        others = [s.name for s in self._stores.around(params) if s.spec.sync.is_on]
        if not spec.sync.remote:
            hint = f" These are: {', '.join(others)}. Name one with --store." if others else ""
            raise InvalidInput(f"The store {spec.name} is not shared.{hint}")
        unpushed = self._sync.state_of(self._stores.get(spec.name))["unpushed"]

        def stop_sync(document: MutableMapping[str, Any]) -> None:
            table = document["stores"][spec.name]
            for key in ("backend", "remote", "branch"):
                table["sync"].pop(key, None)
            if not table["sync"]:
                del table["sync"]

        self._latest.pop(spec.name, None)
        self._config.edit(stop_sync)
        heir = self._stores.own_spec(params)
        if spec.name == own.name and params.cwd and (project := project_of(Path(params.cwd))):
            self._invitations.answer(project, heir)
        return {
            "store": spec.name,
            "path": str(spec.path),
            "remote": addresses.masked(spec.sync.remote),
            "branch": spec.sync.branch,
            "unpushed": unpushed,
            "still_shared": [name for name in others if name != spec.name],
            "takes_over": heir.name if heir.name != own.name and heir.sync.is_on else None,
        }

    def _carry_out(self, plan: Plan) -> None:
        new = [companion for companion in plan.companions if not companion.is_joined]
        if plan.destination and plan.spec.kind != "named":
            plan.spec.path.mkdir(parents=True, exist_ok=True)
        for companion in new:
            companion.path.mkdir(parents=True, exist_ok=True)
        self._config.edit(lambda document: _register(plan, document))
        if plan.project:
            for companion in new:
                if companion.destination:
                    self._stores.note_use(companion.path, plan.project.lasting_root)
            self._invitations.answer(plan.project, plan.spec, plan.companions)

    def _refuse_code(self, plan: Plan) -> None:
        project = str(plan.project.root) if plan.project else None
        if plan.destination:
            owner = None if plan.spec.is_global else project
            self._sync.refuse_code(*plan.destination, owner, project)
        for companion in plan.companions:
            if companion.destination and not companion.is_joined:
                try:
                    self._sync.refuse_code(*companion.destination, project, project)
                except Refused as error:
                    raise Refused(
                        f"{manifest.FILE} gives the store {companion.name} a branch of code, "
                        f"{companion.destination.branch}. Name another `branch` for it there."
                    ) from error


def _register(plan: Plan, document: MutableMapping[str, Any]) -> None:
    spec, project = plan.spec, plan.project
    if plan.destination:
        table = config.table(document, "stores", spec.name)
        if spec.kind in ("project", "folder"):
            table.setdefault("path", layout.for_config(spec.path))
            if project:  # whose git settings then apply
                table["project"] = layout.for_config(project.root)
        remote, branch = plan.destination
        config.table(table, "sync").update(backend="git", remote=remote, branch=branch)
    if project:
        for companion in plan.companions:
            companion.register(document, project)
