"""Where an agent works: its stores, and the root that their records' paths start from."""

from pathlib import Path
from typing import NamedTuple

from memd.api.base import PlaceParams
from memd.search.record_index import RecordIndex
from memd.stores.open_stores import OpenStores
from memd.stores.projects import Project, project_of
from memd.stores.store import Store


class Workplace(NamedTuple):
    stores: list[Store]
    root: Path
    folder: str | None  # from the root, which is itself ""; `None` without a `cwd`
    project: Project | None
    own: list[Store]  # the project's, and not its superproject's or one that it only uses

    @property
    def own_indexes(self) -> list[RecordIndex]:
        return [store.index for store in self.own]

    @property
    def indexes(self) -> list[RecordIndex]:
        return [store.index for store in self.stores]

    @property
    def git_index(self) -> Path | None:
        return self.project.tree.git / "index" if self.project else None


def own_indexes(stores: list[Store]) -> list[RecordIndex]:
    """Those that belong to a project."""
    return [store.index for store in stores if not store.spec.is_global]


def workplace_at(stores: OpenStores, place: PlaceParams) -> Workplace:
    """Outside git, the root is the folder that a store is bound to, or else `cwd`."""
    site = stores.site(place)
    cwd, project, around = site.cwd, site.project, stores.seen_from(site, place.store_dir)
    own = [store for store in around if not site.borrows(store.spec)]
    if cwd is None:
        return Workplace(around, Path("/"), None, None, own)
    bound = [Path(p) for store in around if (p := store.spec.project) and p.startswith("/")]
    root = project.root if project else max(bound, default=cwd)
    return Workplace(around, root, "/".join(cwd.relative_to(root).parts), project, own)


def workplace_of_file(
    stores: OpenStores, place: PlaceParams, here: Workplace, file: Path
) -> Workplace:
    """A file of another project or work tree goes by that one. One of a submodule does not."""
    project = project_of(file.parent)
    is_inside = project is None or here.project in _with_superprojects(project)
    there = here
    if here.folder is None or not file.is_relative_to(here.root) or not is_inside:
        there = workplace_at(stores, PlaceParams(cwd=str(file.parent), store_dir=place.store_dir))
    # The superproject's records give their paths from its own root.
    while not there.own and there.project and (outer := there.project.superproject):
        there = workplace_at(stores, PlaceParams(cwd=str(outer.root), store_dir=place.store_dir))
    return there


def _with_superprojects(project: Project) -> list[Project]:
    outer = project.superproject
    return [project, *_with_superprojects(outer)] if outer else [project]
