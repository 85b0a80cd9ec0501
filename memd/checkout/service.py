"""Holding records against the reader's own checkout."""

import shutil
from contextlib import suppress
from pathlib import Path

from memd.api.base import PlaceParams, ScopeParams
from memd.api.checkout import Checked, CheckParams, Finding
from memd.checkout.background import Background, quietly
from memd.checkout.branches import TRUNKS, mark_here
from memd.checkout.caveats import CheckoutCaveats
from memd.checkout.checkout import Report
from memd.checkout.files import ignored_among
from memd.checkout.git import Git, GitProcesses
from memd.checkout.tracked_stores import TrackedStores
from memd.checkout.upkeep import Upkeep
from memd.errors import InvalidInput, MemdError
from memd.paths import Paths
from memd.records.record import BRANCH_KEY
from memd.search.reader import Caveats
from memd.stores import layout
from memd.stores.config_file import ConfigFile
from memd.stores.doubts import Caveat
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store
from memd.stores.workplace import Workplace, workplace_at
from memd.timers import Timers

_POLL_SECONDS = 2
_WRITE_SECONDS = 1.5


class Checkouts:
    def __init__(
        self, paths: Paths, config: ConfigFile, stores: OpenStores, timers: Timers
    ) -> None:
        self._paths, self._config, self._stores, self._timers = paths, config, stores, timers
        self._processes = processes = GitProcesses()
        self._background = background = Background(timers)
        self._upkeep = Upkeep(paths.cache / "checkouts", stores, processes, background)
        self._tracked = TrackedStores(processes, background)
        self._configured: set[Path] = set()
        self._has_git = shutil.which("git") is not None

    def start(self) -> None:
        self._timers.every(_POLL_SECONDS, self._poll)
        self._timers.later(3600, self._upkeep.drop_old_caches, "old histories")

    def settle(self) -> None:
        quietly(self._meet_configured)
        self._tracked.settle()  # first, since a mark ends by its record's age
        self._upkeep.settle()

    def stop(self) -> None:
        self._background.stop()
        self._processes.close()

    def follow_config(self) -> None:
        self._tracked.follow(self._stores.all())
        self._background.soon("config", 0, self._meet_configured)

    def note_change(self, store: Store, changed: list[str], removed: list[str]) -> None:
        self._tracked.note_change(store, changed)
        self._upkeep.note_change(store)

    def check(self, params: CheckParams) -> Checked:
        place = workplace_at(self._stores, params)
        if place.project is None:
            where = f"{params.cwd} is in no git repository" if params.cwd else "`cwd` is missing"
            raise InvalidInput(f"{where}, so there is no code to check the records against.")
        asked = self._stores.scope(params)
        for store in asked:
            store.indexer.await_caught_up()
        known = self._upkeep.meet(place)
        if params.since is None:
            report = self._upkeep.examine(known, place.project, [*place.stores, *asked])
        else:
            report = self._upkeep.examine_since(known, place.project, asked, params.since)
        result: Checked = {"findings": _findings(report, asked)}
        if report.limits:
            result["notes"] = report.limits
        if not any(store.index.by_file for store in asked if not store.spec.is_global):
            result["notes"] = [*report.limits, _no_own_records(place.root)]
        return result

    def outdated(self, params: ScopeParams) -> list[Finding]:
        """For `tidy`, which also runs outside a repository."""
        scope = CheckParams(
            cwd=params.cwd, store_dir=params.store_dir, stores=params.stores, all=params.all
        )
        try:
            return self.check(scope)["findings"]
        except MemdError:
            return []

    def last_caveats(self) -> list[Caveat]:
        """What the last look at each checkout in use has found."""
        return [
            Caveat(id, revision, known.root, sentence)
            for known in self._upkeep.known()
            for id, (revision, sentence) in known.conclusions.outdated.items()
        ]

    def learn_authors(self, store: Store) -> None:
        self._tracked.catch_up(store)

    def caveats_at(self, place: Workplace) -> Caveats:
        """On a hook's path, so it answers from what is known already."""
        if place.project is None or not self._has_git:
            return Caveats()
        known, tree = self._upkeep.meet(place), place.project.tree
        self._upkeep.note_reader(known, tree)
        return CheckoutCaveats(known.conclusions, tree, place.own_indexes)

    def branch_fields(self, place: PlaceParams, store: Store) -> dict[str, object]:
        """Header keys for a record that is written from here. `None` removes a key."""
        with suppress(MemdError, OSError):
            here = workplace_at(self._stores, place)
            if here.project is None:
                return {}
            self._upkeep.meet(here)
            if store not in here.own:
                return {}
            tree = here.project.tree
            git = Git(self._processes, tree.root, _WRITE_SECONDS)
            if tree.branch() in TRUNKS or _travels_with_branch(git, store):
                return {BRANCH_KEY: None}
            mark = mark_here(git, tree)
            return {BRANCH_KEY: mark.as_value() if mark else None}
        return {}

    def _poll(self) -> None:
        self._tracked.poll()
        self._upkeep.poll()

    def _meet_configured(self) -> None:
        """So that even the first conversation in a store's project has its notes."""
        tables = self._config.value.stores.values()
        folders = {layout.from_config(t.project, self._paths) for t in tables if t.project}
        folders |= {s.path for s in self._stores.all() if layout.is_in_repository(s.path)}
        for folder in folders - self._configured:
            place = workplace_at(self._stores, PlaceParams(cwd=str(folder)))
            if place.project:
                self._upkeep.note_reader(self._upkeep.meet(place), place.project.tree)
        self._configured = folders


def _no_own_records(root: Path) -> str:
    """A fresh clone, as in CI, has no store until someone asks for it."""
    if (root / ".memd/memory").is_dir():
        advice = "`memd store add .memd/memory` opens those that are committed."
    else:
        advice = "If the team shares some, `memd share` fetches them."
    return f"No record of this project is here to check. {advice}"


def _travels_with_branch(git: Git, store: Store) -> bool:
    """Whether its records are committed with the code, so that only the branch has them."""
    if store.spec.sync.is_on or not store.path.is_relative_to(git.root):
        return False
    record = (store.path / "record.md").relative_to(git.root)
    return not ignored_among(git, [record.as_posix()])


def _findings(report: Report, stores: list[Store]) -> list[Finding]:
    findings: list[Finding] = []
    prefixes = tuple(f"{store.name}:" for store in stores)
    for subject, losses in report.outdated:
        if not subject.id.startswith(prefixes):
            continue
        for anchor, loss in losses.items():
            if loss.to:
                findings.append(
                    {"id": subject.id, "anchor": anchor, "state": "moved", "to": loss.to}
                )
            else:
                findings.append({"id": subject.id, "anchor": anchor, "state": "gone"})
    return findings
