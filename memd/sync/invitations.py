"""Saying that a project's team has memory which this machine has not joined, without nagging."""

import hashlib
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field

from memd.api.base import PlaceParams
from memd.api.conversations import AgentEventParams
from memd.errors import ConfigError
from memd.paths import Paths
from memd.records import state
from memd.search.excerpts import inert
from memd.stores.config_file import ConfigFile
from memd.stores.layout import StoreSpec
from memd.stores.open_stores import OpenStores
from memd.stores.projects import Project, project_of
from memd.sync import addresses, manifest
from memd.sync.companions import Companion, Companions
from memd.sync.destinations import MEMORY_BRANCH, ProjectRemotes
from memd.sync.manifest import Manifest

_VERSION = 1
_TRACKED = ".memd/memory"
_SHARE, _TRUST = "memd share", f"memd store add {_TRACKED}"
_FOR_PEOPLE = "This project's team has memory that you have not joined. To join, run {}."
_FOR_AGENTS = (
    "From memd: this project's team keeps shared memory that this machine has not joined. Tell "
    "the user that they can join by running {} in a terminal. Leave that to them: it decides "
    "whose notes they trust, and who reads theirs."
)


class _Known(Struct):
    """An offer stands as a hash over whom it is made to and what it is."""

    # By a store's folder: what `.memd.toml` proposed when the user last shared or unshared it.
    decided: dict[str, str] = field(default_factory=dict)
    joined: set[str] = field(default_factory=set)  # companions, whatever became of them since
    told: set[str] = field(default_factory=set)  # to an agent


class Invitations:
    def __init__(self, paths: Paths, config: ConfigFile, stores: OpenStores) -> None:
        self._paths, self._config, self._stores = paths, config, stores
        self._file = paths.state / "invitations.json"
        self._lock = threading.Lock()

    def for_person(self, place: PlaceParams) -> str | None:
        try:
            offers = self._open_offers(place)
        except ConfigError as error:
            return f"`memd share` cannot read the team's set-up. {error}"
        return _worded(_FOR_PEOPLE, offers) if offers else None

    def for_agent(self, start: AgentEventParams) -> str | None:
        """Each offer is made to one conversation only."""
        try:
            offers = self._open_offers(start)
        except ConfigError:
            return None
        if not offers or (start.deadline is not None and start.deadline < time.time()):
            return None
        with self._lock:
            known = self._load()
            if known.told.issuperset(offers):
                return None
            known.told.update(offers)
            state.save(self._file, _VERSION, known)
        return inert(_worded(_FOR_AGENTS, offers))

    def answer(
        self, project: Project, store: StoreSpec, companions: Iterable[Companion] = ()
    ) -> None:
        """Whatever the user does with this store and the companions, they know of the offer."""
        with self._lock:
            known = self._load()
            known.joined.update(_offer(project.slug, each.subject) for each in companions)
            with suppress(ConfigError):
                known.decided[str(store.path)] = _offer_to(store, manifest.read(project.root))
            state.save(self._file, _VERSION, known)

    def is_answered(self, store: StoreSpec, proposed: Manifest) -> bool:
        """Whether the user has chosen the store's remote with this very proposal before them."""
        return self._load().decided.get(str(store.path)) == _offer_to(store, proposed)

    def _open_offers(self, place: PlaceParams) -> dict[str, str]:
        """Each with the command that takes it up."""
        project = project_of(Path(place.cwd)) if place.cwd else None
        if project is None:
            return {}
        proposed, own = manifest.read(project.root), self._stores.own_spec(place)
        offers = {}
        if _is_apart(own, project, proposed) and not self.is_answered(own, proposed):
            offers[_offer_to(own, proposed)] = _SHARE
        if proposed.stores or proposed.include:
            joined = self._load().joined
            for each in Companions(self._paths, self._config, self._stores, project).of(proposed):
                offer = _offer(project.slug, each.subject)
                if not each.is_joined and offer not in joined:
                    offers[offer] = _SHARE
        if not offers and not own.is_shared and (project.root / _TRACKED).is_dir():
            offers[_offer(project.slug, _TRACKED)] = _TRUST
        return offers

    def _load(self) -> _Known:
        return state.load(self._file, _VERSION, _Known) or _Known()


def _is_apart(own: StoreSpec, project: Project, proposed: Manifest) -> bool:
    """Whether the team keeps this project's records somewhere that the store does not go."""
    if own.sync.is_on:
        named = proposed.remote if proposed.remote != "origin" else None
        wanted = addresses.place(named or project.origin or "")
        if wanted != addresses.place(own.sync.remote or ""):
            # Without a remote, the file has no word on one that the user chose.
            return named is not None and not addresses.is_path(named)
        return proposed.branch not in (None, own.sync.branch)
    if own.is_shared:
        return False
    refs = (f"refs/remotes/{remote}/{MEMORY_BRANCH}" for remote in ("origin", "upstream"))
    return proposed.is_made or any(map(ProjectRemotes(project).has_fetched, refs))


def _offer_to(store: StoreSpec, proposed: Manifest) -> str:
    return _offer(str(store.path), f"{proposed.remote} {proposed.branch}")


def _offer(whom: str, subject: str) -> str:
    return hashlib.sha256(f"{whom} {subject}".encode(errors="replace")).hexdigest()[:16]


def _worded(template: str, offers: dict[str, str]) -> str:
    return template.format(f"`{next(iter(offers.values()))}`")
