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
from memd.stores import layout
from memd.stores.config_file import ConfigFile
from memd.stores.open_stores import OpenStores
from memd.stores.projects import Project, project_of
from memd.sync import addresses, manifest
from memd.sync.companions import Companion, Companions
from memd.sync.destinations import MEMORY_BRANCH, Remotes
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
    """Offers, each as a hash over its project and what it is."""

    answered: set[str] = field(default_factory=set)  # by joining or by leaving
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
        return _worded(_FOR_AGENTS, offers)

    def answer(self, project: Project, companions: Iterable[Companion] = ()) -> None:
        """Whatever the user does with the project's store and these, they know of them."""
        subjects = [companion.subject for companion in companions]
        with suppress(ConfigError):
            subjects.append(_own_subject(manifest.read(project.root)))
        with self._lock:
            known = self._load()
            known.answered.update(_offer(project, subject) for subject in subjects)
            state.save(self._file, _VERSION, known)

    def is_answered(self, project: Project, proposed: Manifest) -> bool:
        """Whether the user has made their choice of a remote with this proposal before them."""
        return _offer(project, _own_subject(proposed)) in self._load().answered

    def _open_offers(self, place: PlaceParams) -> dict[str, str]:
        """Each with the command that takes it up."""
        project = project_of(Path(place.cwd)) if place.cwd else None
        if project is None:
            return {}
        proposed, own = manifest.read(project.root), self._stores.own_spec(place)
        subjects = {}
        if _is_apart(own, project, proposed):
            subjects[_own_subject(proposed)] = _SHARE
        if proposed.stores or proposed.include:
            companions = Companions(self._paths, self._config, self._stores, project).of(proposed)
            subjects |= {each.subject: _SHARE for each in companions if not each.is_joined}
        if not subjects and not own.is_shared and (project.root / _TRACKED).is_dir():
            subjects[_TRACKED] = _TRUST
        answered = self._load().answered if subjects else set()
        offers = {_offer(project, subject): command for subject, command in subjects.items()}
        return {offer: command for offer, command in offers.items() if offer not in answered}

    def _load(self) -> _Known:
        return state.load(self._file, _VERSION, _Known) or _Known()


def _is_apart(own: layout.StoreSpec, project: Project, proposed: Manifest) -> bool:
    """Whether the team keeps this project's records somewhere that the store does not go."""
    if own.sync.is_on:
        if proposed.branch and proposed.branch != own.sync.branch:
            return True
        if proposed.remote and not addresses.is_path(proposed.remote):
            return addresses.place(proposed.remote) != addresses.place(own.sync.remote or "")
    if own.is_shared:
        return False
    refs = (f"refs/remotes/{remote}/{MEMORY_BRANCH}" for remote in ("origin", "upstream"))
    return proposed.is_made or any(map(Remotes(project).has_fetched, refs))


def _own_subject(proposed: Manifest) -> str:
    return f"own {proposed.remote} {proposed.branch}"


def _offer(project: Project, subject: str) -> str:
    return hashlib.sha256(f"{project.slug} {subject}".encode(errors="replace")).hexdigest()[:16]


def _worded(template: str, offers: dict[str, str]) -> str:
    return template.format(f"`{next(iter(offers.values()))}`")
