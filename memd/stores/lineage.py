"""The slugs that each repository on this machine has had.

Gaining a first origin, or another spelling of it, surely leaves a project the same. Changing or
losing it may not: a rename looks just like a template that becomes a product.
"""

import itertools
import os
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec
import structlog
from msgspec.structs import replace

from memd.paths import Paths
from memd.records import state
from memd.repositories import WorkTree, place_of, work_tree_at
from memd.stores.projects import Project, project_of, slug_of

_VERSION = 1
_PRUNE_FROM = 200


class Slugs(NamedTuple):
    """What a project goes by."""

    sure: tuple[str, ...] = ()  # the present one comes first
    doubtful: tuple[str, ...] = ()  # these may be another project's


class _Checkout(msgspec.Struct, frozen=True):
    """A repository with all its work trees."""

    root: str
    inode: int
    birthmarks: tuple[int, ...]
    origin: tuple[str, ...] = ()  # its slugs when it was last seen
    upstream: tuple[str, ...] = ()
    eras: tuple[tuple[str, ...], ...] = ()  # oldest first; the slugs in each are of one project
    claimed: tuple[str, ...] = ()  # those that it has had for want of an origin

    def was_born_with(self, tree: WorkTree) -> bool:
        """An archive keeps only whole seconds."""
        pairs = zip(self.birthmarks, tree.birthmarks(), strict=False)
        return any(then and now in (then, then - then % 10**9) for then, now in pairs)

    def is_there(self) -> bool:
        try:
            tree = work_tree_at(Path(self.root))
        except OSError:
            return True
        return tree is not None and self.was_born_with(tree)


class _Answer(NamedTuple):
    slugs: Slugs
    project: Project
    lenders: list[Project]  # other clones, whose past it reads for as long as they stay so

    def holds_for(self, project: Project) -> bool:
        return self.project is project and all(project_of(p.root) is p for p in self.lenders)


class Lineage:
    """Its lock is taken last."""

    def __init__(self, paths: Paths) -> None:
        self.changes = 0
        self._file, self._stores = paths.state / "checkouts.json", paths.projects
        self._checkouts = state.load(self._file, _VERSION, dict[str, list[_Checkout]]) or {}
        self._answers: dict[Path, _Answer] = {}
        self._lock = threading.Lock()

    def slugs_of(self, project: Project) -> Slugs:
        """Also takes note of a repository that is new or has changed."""
        answer = self._answers.get(project.root)
        if answer and answer.holds_for(project):
            return answer.slugs
        with self._lock:
            lenders = self._lenders_of(self._meet(project))
            for lender in lenders:
                self._meet(lender)
            slugs = self._pooled(self._meet(project))
            self._answers[project.root] = _Answer(slugs, project, lenders)
            return slugs

    def note_earlier(self, project: Project, slug: str) -> None:
        """Something else shows that the repository once went by this slug."""
        with self._lock:
            checkout = self._meet(project)
            at_home = self._checkouts[str(project.home)]
            at_home[at_home.index(checkout)] = replace(checkout, eras=((slug,), *checkout.eras))
            self._save()

    def projects(self) -> list[Project]:
        """One for each repository that memd has met and that is still there."""
        with self._lock:
            roots = dict.fromkeys(Path(checkout.root) for checkout in self._all())
        return [found for root in roots if (found := project_of(root)) and found.root == root]

    def _all(self) -> list[_Checkout]:
        return [checkout for at_home in self._checkouts.values() for checkout in at_home]

    def _lenders_of(self, checkout: _Checkout) -> list[Project]:
        slug = checkout.eras[-1][0]
        others = (each for each in self._all() if each.root != checkout.root)
        roots = [Path(each.root) for each in others if each.claimed and slug in each.eras[-1]]
        return [found for root in roots if (found := project_of(root)) and found.root == root]

    def _meet(self, project: Project) -> _Checkout:
        home, old = self._find(project)
        root = project.lasting_root
        if old and project.tree.main is None and home == str(project.home) and old.is_there():
            root = Path(old.root)  # any work tree of a bare repository will do
        seen = _Checkout(
            str(root),
            _inode(project),
            project.tree.birthmarks(),
            project.origin_slugs,
            project.upstream_slugs,
        )
        new = self._continued(old, seen, project) if old else self._begun(seen, project)
        if new != old or home != str(project.home):
            if old:
                self._checkouts[home].remove(old)
            self._checkouts.setdefault(str(project.home), []).append(new)
            self._save()
        return new

    def _find(self, project: Project) -> tuple[str, _Checkout | None]:
        """The same repository at the same place, or else moved from another."""
        for checkout in self._checkouts.get(str(project.home), ()):
            if checkout.was_born_with(project.tree):
                return str(project.home), checkout
        inode = _inode(project)
        for home, checkouts in self._checkouts.items():
            for checkout in checkouts:
                is_alike = checkout.inode == inode and checkout.was_born_with(project.tree)
                if is_alike and not checkout.is_there():
                    return home, checkout
        return "", None

    def _begun(self, seen: _Checkout, project: Project) -> _Checkout:
        """Looks for traces of a past that memd did not watch."""
        by_path = slug_of(str(project.home))
        claimed: tuple[str, ...] = ()
        if not seen.origin:
            claimed = (self._unclaimed(project, may_exist=True),)
        elif by_path not in self._claims() and is_younger(self._stores / by_path, project):
            claimed = (by_path,)
        eras = [(*seen.origin, *claimed)]
        if url := project.tree.cloned_from():
            first = slug_of(place_of(url, project.home))
            is_in_use = any(first in each.eras[-1] and each.is_there() for each in self._all())
            if first not in eras[0] and not is_in_use:
                eras.insert(0, (first,))
        return replace(seen, eras=tuple(eras), claimed=claimed)

    def _continued(self, old: _Checkout, seen: _Checkout, project: Project) -> _Checkout:
        eras, claimed = list(old.eras), old.claimed
        if old.origin and not seen.origin:
            claimed += (self._unclaimed(project, may_exist=False),)
            eras.append(claimed[-1:])
        elif seen.origin != old.origin:
            is_same = not old.origin or not set(old.origin).isdisjoint(seen.origin)
            carried = eras.pop() if is_same else ()
            resumed = [era for era in eras if seen.origin[0] in era]
            eras = [era for era in eras if era not in resumed]
            eras.append(_united(seen.origin, *resumed, carried))
        return replace(seen, eras=tuple(eras), claimed=claimed)

    def _claims(self) -> set[str]:
        return {slug for checkout in self._all() for slug in checkout.claimed}

    def _unclaimed(self, project: Project, may_exist: bool) -> str:
        """The path's slug, unless that stands for whatever was at this path before."""
        claims = self._claims()
        places = (f"{project.home}#{n}" if n > 1 else str(project.home) for n in itertools.count(1))
        free = (slug for slug in map(slug_of, places) if slug not in claims)
        return next(slug for slug in free if may_exist or not (self._stores / slug).exists())

    def _pooled(self, checkout: _Checkout) -> Slugs:
        """What is known of one clone holds for the others with the same origin.

        A store from before another clone had that origin may be of any project, so it is in doubt.
        """
        slug, everyone, claims = checkout.eras[-1][0], self._all(), self._claims()
        alike = (era for other in everyone for era in other.eras if slug in era)
        spellings = [each for each in _united(*alike) if each not in claims]
        sure = _united(checkout.eras[-1], spellings if slug not in claims else ())
        earlier = (era for other in everyone if slug in other.eras[-1] for era in other.eras)
        possible = _united(*earlier, checkout.upstream)
        return Slugs(sure, tuple(each for each in possible if each not in sure))

    def _save(self) -> None:
        if len(self._checkouts) > _PRUNE_FROM:
            self._prune()
        self._answers = {}
        self.changes += 1
        try:
            state.save(self._file, _VERSION, self._checkouts)
        except OSError as error:  # reading must go on; the next change tries again
            structlog.get_logger().warning("cannot save", path=str(self._file), why=error.strerror)

    def _prune(self) -> None:
        def matters(checkout: _Checkout) -> bool:
            if len(_united(*checkout.eras)) > 1 or checkout.is_there():
                return True
            return any((self._stores / slug).exists() for slug in checkout.claimed)

        kept = {home: list(filter(matters, each)) for home, each in self._checkouts.items()}
        self._checkouts = {home: each for home, each in kept.items() if each}


def is_younger(store: Path, project: Project) -> bool:
    """Whether a store has records, and none from before this repository was made."""
    born = min(filter(None, project.tree.birthmarks()), default=None)
    try:
        oldest = min((file.stat().st_mtime_ns for file in store.rglob("*.md")), default=None)
    except OSError:
        return False
    return born is not None and oldest is not None and oldest >= born


def _inode(project: Project) -> int:
    try:
        return os.stat(project.tree.common).st_ino
    except OSError:
        return 0


def _united(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(itertools.chain(*groups)))
