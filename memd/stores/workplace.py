"""Where an agent works: its stores, and the root that their records' paths start from."""

from pathlib import Path
from typing import NamedTuple

from memd.api.base import PlaceParams
from memd.search.record_index import RecordIndex
from memd.stores import layout
from memd.stores.open_stores import OpenStores
from memd.stores.projects import Project, project_of
from memd.stores.store import Store


class Workplace(NamedTuple):
    stores: list[Store]
    root: Path
    folder: str | None  # from the root, which is itself ""; `None` without a `cwd`
    project: Project | None

    @property
    def indexes(self) -> list[RecordIndex]:
        return [store.index for store in self.stores]

    @property
    def git_index(self) -> Path | None:
        return self.project.tree.git / "index" if self.project else None


def own_indexes(stores: list[Store]) -> list[RecordIndex]:
    """Those that belong to the project."""
    return [store.index for store in stores if not store.spec.is_global]


def workplace_at(stores: OpenStores, place: PlaceParams) -> Workplace:
    """Outside git, the root is the folder that a store is bound to, or else `cwd`."""
    around = stores.around(place)
    if place.cwd is None:
        return Workplace(around, Path("/"), None, None)
    cwd = layout.real(place.cwd)
    project = project_of(cwd)
    bound = [Path(p) for store in around if (p := store.spec.project) and p.startswith("/")]
    root = project.root if project else max(bound, default=cwd)
    return Workplace(around, root, "/".join(cwd.relative_to(root).parts), project)


def workplace_of_file(
    stores: OpenStores, place: PlaceParams, here: Workplace, file: Path
) -> Workplace:
    """A file of another project or work tree goes by that one. One of a submodule does not."""
    project = project_of(file.parent)
    is_own = project is None or project == here.project
    is_submodule = (
        here.project and project and here.project.tree.git / "modules" in project.tree.git.parents
    )
    if here.folder is not None and file.is_relative_to(here.root) and (is_own or is_submodule):
        return here
    return workplace_at(stores, PlaceParams(cwd=str(file.parent), store_dir=place.store_dir))
