"""Which stores a folder sees, and which of them its records go to."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from memd.config import BRAIN
from memd.paths import Paths
from memd.repositories import place_of
from memd.stores import layout
from memd.stores.layout import StoreSpec
from memd.stores.lineage import Lineage, Slugs
from memd.stores.projects import Project, slug_of


class Site(NamedTuple):
    """A folder, with all that decides which stores are its own."""

    cwd: Path | None = None
    project: Project | None = None
    slugs: Slugs = Slugs()
    superproject: "Site | None" = None

    def owns(self, spec: StoreSpec) -> bool:
        """Beyond doubt, so that its words may go there."""
        if any(map(self._is_named, spec.owners)):
            return True
        return self._may_own(spec) and self._syncs_with_origin(spec)

    def doubts(self, spec: StoreSpec) -> bool:
        """The store is of an earlier origin or of the upstream, which may be another project."""
        return self._may_own(spec) and not self.owns(spec)

    def uses(self, spec: StoreSpec) -> bool:
        slugs = (self.project.slug, *self.slugs.doubtful) if self.project else ()
        return any(self._is_named(key) or key in slugs for key in spec.used_in)

    def sees(self, spec: StoreSpec) -> bool:
        if spec.is_global and not spec.used_in:
            return True
        is_here = self.owns(spec) or self._may_own(spec) or self.uses(spec)
        return is_here or (self.superproject is not None and self.superproject.sees(spec))

    def borrows(self, spec: StoreSpec) -> bool:
        """It is seen here, but its records' paths and branches are not this repository's."""
        return self.sees(spec) and not (self.owns(spec) or self._may_own(spec))

    def _is_named(self, key: str) -> bool:
        if key.startswith("/"):
            return self.cwd is not None and self.cwd.is_relative_to(key)
        return key in self.slugs.sure

    def _may_own(self, spec: StoreSpec) -> bool:
        is_possible = any(slug in self.slugs.doubtful for slug in spec.owners)
        return is_possible and self.slugs.sure[0] not in spec.not_of

    def _syncs_with_origin(self, spec: StoreSpec) -> bool:
        if not (self.project and spec.sync.is_on and spec.sync.remote):
            return False
        return slug_of(place_of(spec.sync.remote, self.project.home)) in self.project.origin_slugs


def site_of(cwd: Path, project: Project | None, lineage: Lineage) -> Site:
    if project is None:
        return Site(cwd)
    outer = site_of(cwd, project.superproject, lineage) if project.superproject else None
    return Site(cwd, project, lineage.slugs_of(project), outer)


def own_store(
    specs: Sequence[StoreSpec], paths: Paths, site: Site, store_dir: str | None
) -> StoreSpec:
    """The store that a folder's records go to. It may not be among `specs`, nor exist, yet."""
    if store_dir:
        return _as_opened(layout.folder_store(store_dir), specs)
    if site.project is None:
        return next((s for s in specs if s.name == BRAIN), StoreSpec(BRAIN, paths.brain, "brain"))
    root, slug = site.project.root, site.slugs.sure[0]
    # A store that is bound to a plain folder above the repository is not the repository's.
    bound = [spec for spec in specs if site._replace(cwd=None).owns(spec)]
    if trusted := [spec for spec in bound if layout.is_in_repository(spec.path)]:
        return max(trusted, key=lambda spec: spec.path.is_relative_to(root))
    made = [spec for spec in bound if spec.kind == "project"]
    own = max(made, key=lambda spec: (spec.sync.is_on, spec.project == slug), default=None)
    if own and own.sync.is_on:
        return own
    shared = open_to_writes(bound)
    if len(shared) == 1:
        return shared[0]
    return own or _as_opened(layout.project_store(paths, slug), specs)


def open_to_writes(specs: Iterable[StoreSpec]) -> list[StoreSpec]:
    """The shared stores that may get a project's records without being named."""
    return [spec for spec in specs if spec.sync.is_on and spec.sync.push]


def covered(specs: Sequence[StoreSpec], own: StoreSpec, site: Site) -> list[StoreSpec]:
    """A folder's own store, the others of its project, and the global ones."""

    def is_replaced(spec: StoreSpec) -> bool:
        return spec.kind == "project" and own.kind == "folder" and not site.uses(spec)

    return [spec for spec in specs if spec == own or (site.sees(spec) and not is_replaced(spec))]


def _as_opened(wanted: StoreSpec, specs: Sequence[StoreSpec]) -> StoreSpec:
    return next((s for s in specs if s.path == wanted.path or s.name == wanted.name), wanted)
