"""What `memd share` would do: where the store goes, what else is joined, and who will read it."""

import hashlib
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from memd.api.base import PlaceParams
from memd.api.sync import OtherStore, ShareParams, SharePlan, UnshareParams
from memd.errors import ConfigError, InvalidInput, MemdError, Refused
from memd.paths import Paths
from memd.records.files import is_record
from memd.records.ignoring import IgnoredRecords
from memd.records.rules import StoreRules
from memd.records.scan import scan
from memd.stores import layout
from memd.stores.config_file import ConfigFile
from memd.stores.layout import StoreSpec
from memd.stores.open_stores import OpenStores
from memd.stores.projects import Project, project_of
from memd.stores.questions import settling
from memd.sync import addresses, manifest
from memd.sync.companions import Companion, Companions
from memd.sync.destinations import MEMORY_BRANCH, Destination, ProjectRemotes
from memd.sync.git.checkout import is_code_branch
from memd.sync.invitations import Invitations
from memd.sync.manifest import Proposal
from memd.sync.other_syncers import reason_to_decline
from memd.wording import counted


@dataclass
class Plan:
    spec: StoreSpec
    project: Project | None
    destination: Destination | None = None  # without one, only the companions are joined
    chosen_by: str = ""
    is_with_code: bool = False
    companions: list[Companion] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def fingerprint(self) -> str:
        """Of which folder goes where."""
        routes = [(each.path, each.destination) for each in self.companions]
        routes.append((self.spec.path, self.destination))
        return hashlib.sha256(ascii(routes).encode()).hexdigest()[:16]


class SharePlanner:
    def __init__(
        self, paths: Paths, config: ConfigFile, stores: OpenStores, invitations: Invitations
    ) -> None:
        self._paths, self._config, self._stores = paths, config, stores
        self._invitations = invitations

    def plan(self, params: ShareParams) -> Plan:
        self._config.reload()
        spec = store_meant(self._stores, params, self._stores.project_spec)
        if spec.kind == "brain" and not (params.remote or spec.sync.remote):
            raise Refused("The brain is yours alone. Give it a remote of its own with --remote.")
        plan = Plan(spec, project_of(Path(params.cwd)) if params.cwd else None)
        proposal = self._take_manifest(plan, params)
        try:
            self._choose(plan, params, proposal)
        except MemdError as error:
            if not plan.companions or params.remote or params.branch:
                raise
            plan.notes.append(f"The store {spec.name} is left as it is. {error}")
        self._refuse_twins(plan, params)
        if plan.destination and not params.store:
            plan.notes += self._left_behind(plan, params)
        return plan

    def describe(self, plan: Plan) -> SharePlan:
        remote, branch = plan.destination or ("", "")
        remote, readers = addresses.masked(remote), "Nobody else."
        if remote:
            whom = f"this project's repository, {remote}" if plan.is_with_code else remote
            readers = f"Everyone who can read {whom}. If that is public, so are the records."
        records, kept = self._count(plan.spec.name)
        return {
            "store": plan.spec.name,
            "path": str(plan.spec.path),
            "remote": remote,
            "branch": branch,
            "chosen_by": plan.chosen_by,
            "readers": readers,
            "records": records,
            "kept": kept,
            "share_personal": bool(plan.spec.sync.share_personal),
            "others": list(map(self._describe_companion, plan.companions)),
            "notes": plan.notes,
            "fingerprint": plan.fingerprint,
        }

    def _take_manifest(self, plan: Plan, params: ShareParams) -> Proposal:
        """Adds the companions to the plan, and gives what is proposed for its own store."""
        if plan.project is None:
            return Proposal()
        companions = Companions(self._paths, self._config, self._stores, plan.project)
        try:
            proposed = manifest.read(plan.project.root)
            if params.store and plan.spec.used_in and plan.spec.is_global:
                return Proposal(*companions.named(proposed, plan.spec.path) or ())
            if not params.store:
                plan.companions = companions.of(proposed)
                plan.notes += companions.notes
        except ConfigError as error:
            if not params.remote:
                raise
            plan.notes.append(f"{error} Nothing of it is joined.")
            return Proposal()
        present = plan.spec.sync
        if params.remote or not (present.is_on and present.remote):
            return proposed
        if self._invitations.is_answered(plan.spec, proposed):
            return Proposal()
        if proposed.remote:
            return proposed
        if proposed.branch and ProjectRemotes(plan.project).holds_the_code(present.remote):
            return Proposal(present.remote, proposed.branch)
        return Proposal()

    def _choose(self, plan: Plan, params: ShareParams, proposal: Proposal) -> None:
        remotes = ProjectRemotes(plan.project) if plan.project else None
        destination = _destination(plan, params, proposal, remotes)
        if not params.store:
            # Such as Claude Code's folder, which the user has shared in the project store's place.
            written_to = self._stores.own_spec(params)
            if destination.is_used_by(written_to.sync):
                plan.spec = written_to
        spec = plan.spec
        if (table := self._config.value.stores.get(spec.name)) and not table.enabled:
            back = shlex.join(["memd", "store", "add", str(spec.path)])
            raise Refused(f"The store at {spec.path} was removed. `{back}` brings it back.")
        if reason := reason_to_decline(spec.path, str(plan.project.root) if plan.project else None):
            raise Refused(reason)
        if any(layout.is_in_repository(each.path) for each in plan.companions):
            raise Refused("New records go to .memd/memory, and travel with the code.")
        plan.destination = destination
        if destination.is_used_by(spec.sync):
            return
        if spec.sync.is_on:
            plan.notes.append(
                f"This moves the store. It syncs with {addresses.masked(spec.sync.remote or '')}, "
                f"branch {spec.sync.branch}, and all that it has from there goes to the new remote."
            )
        if remotes:
            plan.notes += remotes.cautions(destination)

    def _left_behind(self, plan: Plan, params: ShareParams) -> Iterator[str]:
        for store in self._stores.around(params):
            is_apart = store.spec.kind == "project" and not store.spec.is_shared
            if is_apart and store.name != plan.spec.name and (count := self._count(store.name)[0]):
                yield (
                    f"This project also reads {counted(count, 'record')} in {store.path}, which "
                    f"stay here. To share any, move its file to {plan.spec.path}."
                )

    def _refuse_twins(self, plan: Plan, params: ShareParams) -> None:
        """Two stores on one branch would each get all of the other's records."""
        wanted = [(each.name, each.destination) for each in plan.companions]
        if plan.destination:
            for other in self._stores.all():
                if plan.destination.is_used_by(other.spec.sync) and other.name != plan.spec.name:
                    remedy = "Pass another --branch."
                    if plan.project and self._stores.site(params).doubts(other.spec):
                        remedy = settling(other.spec, plan.project.root)
                    raise Refused(f"The store {other.name} syncs with that branch. {remedy}")
            wanted.append((plan.spec.name, plan.destination))
        names: dict[str, str] = {}
        for name, destination in wanted:
            if destination and names.setdefault(destination.key, name) != name:
                raise ConfigError(
                    f"{manifest.FILE} would have {names[destination.key]} and {name} sync with "
                    "one branch. Give each a `branch` of its own."
                )

    def _describe_companion(self, companion: Companion) -> OtherStore:
        destination, records = companion.destination, self._count(companion.name)[0]
        if destination and companion.name not in self._stores.by_name:  # it may have been removed
            records = sum(map(is_record, scan(companion.path, StoreRules()).files))
        return {
            "store": companion.name,
            "path": str(companion.path),
            "remote": addresses.masked(destination.remote) if destination else None,
            "branch": destination.branch if destination else None,
            "joined": companion.is_joined,
            "records": records,
        }

    def _count(self, name: str) -> tuple[int, int]:
        """A store's records that may go out, and those that are marked to stay."""
        store = self._stores.by_name.get(name)
        if store is None:
            return 0, 0
        store.indexer.await_fill()
        records = list(store.index.documents())
        personal, ignored = bool(store.spec.sync.share_personal), IgnoredRecords(store.path)
        kept = sum(
            record.meta.private or (record.meta.personal and not personal) or record.file in ignored
            for record in records
        )
        return len(records) - kept, kept


def store_meant(
    stores: OpenStores,
    params: ShareParams | UnshareParams,
    default: Callable[[PlaceParams], StoreSpec],
) -> StoreSpec:
    if params.store:
        return stores.get(params.store).spec
    spec = default(params)
    if spec.kind == "brain":
        raise InvalidInput("This is no git repository. Name a store with --store.")
    return spec


def _destination(
    plan: Plan, params: ShareParams, proposal: Proposal, remotes: ProjectRemotes | None
) -> Destination:
    """Also notes in the plan who chose it."""
    plan.chosen_by, remote, branch = _first_choice(params, plan.spec, proposal, remotes)
    if remotes and plan.chosen_by != "the config":
        remote = remotes.address(remote)
    plan.is_with_code = bool(remotes and remotes.holds_the_code(remote))
    if plan.is_with_code and not proposal.remote and not params.store:
        branch = branch or proposal.branch  # it holds for a fork's upstream too
    branch = params.branch or branch or (MEMORY_BRANCH if plan.is_with_code else "main")
    addresses.check(remote, branch)
    if plan.project and plan.is_with_code:
        is_code = branch in ("main", "master") or is_code_branch(str(plan.project.root), branch)
        if is_code:
            raise Refused(
                f"{branch} is a branch of this project's code. Memory needs one of its own: "
                "name it with --branch."
            )
    return Destination(remote, branch)


def _first_choice(
    params: ShareParams, spec: StoreSpec, proposal: Proposal, remotes: ProjectRemotes | None
) -> tuple[str, str, str | None]:
    """Who decides, the remote and the branch. A store that was named keeps what it has."""
    present = spec.sync.remote
    origin = remotes.origin if remotes else None
    if params.remote:
        return "--remote", params.remote, spec.sync.branch if params.remote == present else None
    if params.store and present:
        return "the config", present, spec.sync.branch
    if proposal.is_made and (remote := proposal.remote or origin):
        return manifest.FILE, remote, proposal.branch
    if present:
        return "the config", present, spec.sync.branch
    if spec.used_in and spec.is_global:
        raise InvalidInput(f"{spec.name} is not this project's own. Name its home with --remote.")
    if origin:
        return "origin", origin, None
    raise InvalidInput("There is no origin here to share through. Name a repository with --remote.")
