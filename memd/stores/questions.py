"""What only the user can say about whose a store is, each with the command that settles it."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from memd.errors import StorageError
from memd.paths import Paths
from memd.stores import belonging
from memd.stores.belonging import Site
from memd.stores.layout import StoreSpec
from memd.stores.lineage import Lineage
from memd.stores.projects import project_or_error, slug_of


def questions(specs: Sequence[StoreSpec], paths: Paths, lineage: Lineage) -> list[str]:
    sites = [(p, belonging.site_of(p.root, p, lineage)) for p in lineage.projects()]
    asked: dict[tuple[str, str], str] = {}  # once for all clones of a project
    places: dict[str | Path | None, set[int]] = {}  # of the specs, by owner and by folder
    for place, spec in enumerate(specs):
        for key in (*spec.owners, spec.project_folder):
            places.setdefault(key, set()).add(place)
    for project, site in sites:
        root, slug, by_path = project.root, site.slugs.sure[0], slug_of(str(project.home))
        keys: tuple[str | Path, ...] = (root, by_path, *site.slugs.sure, *site.slugs.doubtful)
        related = [specs[i] for i in sorted({i for key in keys for i in places.get(key, set())})]
        for spec in related:
            if site.doubts(spec):
                asked.setdefault((slug, spec.name), _in_doubt(spec, root))
            elif not site.sees(spec):
                is_left = spec.owners == (by_path,) and not any(s.sees(spec) for _, s in sites)
                if is_left or spec.project_folder == root:
                    asked.setdefault((slug, spec.name), _left_behind(spec, root))
        if several := _several_audiences(related, paths, site):
            asked.setdefault((slug, ""), several)
    return [*asked.values(), *dict.fromkeys(_denials(specs))]


def _in_doubt(spec: StoreSpec, root: Path) -> str:
    return (
        f"{root} reads the store {spec.name}, which is of an earlier origin, the upstream or "
        f"another clone's past, and saves new records elsewhere. {settling(spec, root)}"
    )


def _left_behind(spec: StoreSpec, root: Path) -> str:
    return (
        f"The store {spec.name} seems to be of a repository that was at {root} before, so the one "
        f"there now does not see it. {settling(spec, root)}"
    )


def settling(spec: StoreSpec, root: Path) -> str:
    add = shlex.join(["memd", "store", "add", str(spec.path), "--project", str(root)])
    return (
        f"If that is the same project, run `{add}`. If not, run that with the other project's "
        f"folder, or `memd store remove {shlex.quote(spec.name)}`."
    )


def _several_audiences(specs: Sequence[StoreSpec], paths: Paths, site: Site) -> str | None:
    shared = belonging.open_to_writes(filter(site._replace(cwd=None).owns, specs))
    if len(shared) < 2 or belonging.own_store(specs, paths, site, None).is_shared:
        return None
    return (
        f"{site.cwd} has several shared stores ({', '.join(spec.name for spec in shared)}), so "
        "records saved without --store stay on this machine. Run `memd share` there, or in the "
        "config change `project` to `used_in` for all but the one that should get them."
    )


def _denials(specs: Sequence[StoreSpec]) -> Iterator[str]:
    for folder in filter(None, (spec.project_folder for spec in specs)):
        try:
            project_or_error(folder)
        except StorageError as error:
            yield str(error)
