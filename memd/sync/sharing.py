"""`memd share`: choosing where a store goes, saying who will read it, and setting that up."""

import os
import tomllib
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

from memd import config
from memd.api.sync import Shared, ShareParams, SharePlan
from memd.errors import ConfigError, InvalidInput, Refused
from memd.records.ignoring import IgnoredRecords
from memd.stores import layout
from memd.stores.config_file import ConfigFile
from memd.stores.layout import StoreSpec
from memd.stores.open_stores import OpenStores
from memd.stores.projects import Project, project_of
from memd.sync import addresses
from memd.sync.jobs import Decisions, ProjectFacts, ProjectJob
from memd.sync.service import Sync

PROJECT_FILE = ".memd.toml"
MEMORY_BRANCH = "memd"


class _Plan(NamedTuple):
    spec: StoreSpec
    project: Project | None
    remote: str
    branch: str
    chosen_by: str
    is_origin: bool


class Sharing:
    def __init__(self, config: ConfigFile, stores: OpenStores, sync: Sync) -> None:
        self._config, self._stores, self._sync = config, stores, sync

    def plan(self, params: ShareParams) -> SharePlan:
        return self._describe(self._plan(params))

    def share(self, params: ShareParams) -> Shared:
        plan = self._plan(params)
        spec, project = plan.spec, str(plan.project.root) if plan.project else None
        self._sync.refuse_code(
            plan.remote, plan.branch, None if spec.is_global else project, project
        )

        def register(document: MutableMapping[str, Any]) -> None:
            table = config.table(document, "stores", spec.name)
            if spec.kind in ("project", "folder"):
                table.setdefault("path", layout.for_config(spec.path))
                if plan.project:  # whose git settings then apply
                    table["project"] = layout.for_config(plan.project.root)
            config.table(table, "sync").update(
                backend="git", remote=plan.remote, branch=plan.branch
            )

        if spec.kind != "named":
            spec.path.mkdir(parents=True, exist_ok=True)
        self._config.edit(register)
        store = self._stores.get(spec.name)
        self._sync.run_round(store, Decisions())
        return {**self._describe(plan), "sync": self._sync.state_of(store)}

    def _plan(self, params: ShareParams) -> _Plan:
        self._config.reload()
        own = self._stores.own_spec(params)
        spec = self._stores.get(params.store).spec if params.store else own
        project = project_of(Path(params.cwd)) if params.cwd else None
        if spec.kind == "brain" and not params.store:
            raise InvalidInput("This is no git repository. Name a store with --store.")
        if spec.kind == "brain" and not (params.remote or spec.sync.remote):
            raise Refused("The brain is yours alone. Give it a remote of its own with --remote.")
        plan = _choose(params, spec, project)
        addresses.check(plan.remote, plan.branch)
        for other in self._stores.all():
            sync = other.spec.sync
            is_taken = (sync.backend, sync.remote, sync.branch) == ("git", plan.remote, plan.branch)
            if is_taken and other.name != spec.name:
                raise Refused(
                    f"The store {other.name} syncs with that branch. Pass another --branch."
                )
        job = ProjectJob(
            str(spec.path), str(project.root) if project else None, plan.remote, plan.branch
        )
        facts = self._sync.pool.run(job, spec.sync.timeout_seconds, ProjectFacts)
        if facts.declined:
            raise Refused(facts.declined)
        is_origin = plan.is_origin or facts.is_origin
        if is_origin and (plan.branch in ("main", "master") or facts.is_code_branch):
            raise Refused(
                f"{plan.branch} is a branch of this project's code. Memory needs one of its own: "
                "name it with --branch."
            )
        return plan

    def _describe(self, plan: _Plan) -> SharePlan:
        store = self._stores.by_name.get(plan.spec.name)
        if store:
            store.indexer.await_fill()
        records = store.index.documents() if store else []
        personal, ignored = bool(plan.spec.sync.share_personal), IgnoredRecords(plan.spec.path)
        kept = sum(
            record.meta.private or (record.meta.personal and not personal) or record.file in ignored
            for record in records
        )
        remote = addresses.masked(plan.remote)
        whom = f"this project's repository, {remote}" if plan.is_origin else remote
        return {
            "store": plan.spec.name,
            "path": str(plan.spec.path),
            "remote": remote,
            "branch": plan.branch,
            "chosen_by": plan.chosen_by,
            "readers": f"Everyone who can read {whom}. If that is public, so are the records.",
            "records": len(records) - kept,
            "kept": kept,
            "share_personal": personal,
        }


def _choose(params: ShareParams, spec: StoreSpec, project: Project | None) -> _Plan:
    """The first that names a remote decides. A store that was named keeps the one that it has."""
    origin = _anchored(project.origin, project) if project and project.origin else None
    committed = _committed_choice(project) if project and not params.remote else {}
    present = spec.sync.remote
    choices = [
        ("--remote", params.remote, spec.sync.branch if params.remote == present else None),
        ("the config", present if params.store else None, spec.sync.branch),
        (
            PROJECT_FILE,
            committed.get("remote", origin) if committed else None,
            committed.get("branch"),
        ),
        ("the config", present, spec.sync.branch),
        ("origin", origin, None),
    ]
    for chosen_by, remote, branch in choices:
        if remote:
            if project and chosen_by != "the config":
                remote = origin if remote == "origin" and origin else _anchored(remote, project)
            is_origin = origin is not None and addresses.place(remote) == addresses.place(origin)
            branch = params.branch or branch or (MEMORY_BRANCH if is_origin else "main")
            return _Plan(spec, project, remote, branch, chosen_by, is_origin)
    raise InvalidInput("There is no origin here to share through. Name a repository with --remote.")


def _committed_choice(project: Project) -> dict[str, str]:
    path = project.root / PROJECT_FILE
    try:
        document = tomllib.loads(config.read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}.") from error
    if isinstance(document.get("sync"), dict):  # as it would stand in the config
        document |= document.pop("sync")
    for key, value in document.items():
        if key not in ("remote", "branch") or not isinstance(value, str):
            raise ConfigError(
                f"{path} may set `remote` and `branch`, to a string each. See `{key}`."
            )
    return document


def _anchored(remote: str, project: Project) -> str:
    """No variable is expanded: a repository's files are not the user's own words."""
    if addresses.is_path(remote):
        return str(layout.real(os.path.expanduser(remote), project.root))
    return remote
