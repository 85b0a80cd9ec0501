"""Registering other tools' memory folders where they are."""

from collections.abc import Callable, Mapping
from pathlib import Path

from memd.api.stores import AddParams, AdoptAction, Adopted, AdoptParams, FoundFolder
from memd.errors import MemdError
from memd.paths import Paths, optional_absolute
from memd.records import infer
from memd.records.scan import covers
from memd.stores import adoption, layout
from memd.stores.adoption import Folder, Places
from memd.stores.config_file import ConfigFile
from memd.stores.open_stores import OpenStores
from memd.stores.projects import project_of
from memd.stores.registration import Registration, unused_name

_NO_PROJECT = "Its project was not found. Run `memd adopt` in a checkout of it."
_SEVERAL = "Its name fits several projects. `memd store add FOLDER --project DIR` binds it to one."
_APART = "Until then, only `--all` and `--store` reach its records."
_LINKED = "A link in the project leads here. If you want it, `memd store add` takes any folder."


class Adopter:
    """`other_syncer` gives a sentence for a folder that another tool syncs."""

    def __init__(
        self,
        paths: Paths,
        config: ConfigFile,
        stores: OpenStores,
        registration: Registration,
        other_syncer: Callable[[Path, None, Mapping[str, str] | None], str | None],
    ) -> None:
        self._paths, self._config, self._stores = paths, config, stores
        self._registration, self._other_syncer = registration, other_syncer

    def adopt(self, params: AdoptParams) -> Adopted:
        self._config.reload()
        home = Path.home()
        cwd = optional_absolute(params.cwd, "cwd")
        claude = optional_absolute(params.claude_config_dir, "claude_config_dir")
        bee = optional_absolute(params.bee_store_dir, "bee_store_dir")
        if params.infer_variables is not None and not params.dry_run:
            infer.remember(params.infer_variables)
        places = Places(
            home,
            claude or home / ".claude",
            (claude or home) / ".claude.json",
            infer.settings_in(home, params.infer_variables).folder,
            bee,
        )
        known = [layout.real(t.project) for t in self._config.value.stores.values() if t.project]
        folders = adoption.find_folders(places, cwd, known)
        names = {*self._stores.by_name, *self._config.value.stores}
        return {"folders": [self._take(f, folders, names, params) for f in folders]}

    def _take(
        self, folder: Folder, others: list[Folder], names: set[str], params: AdoptParams
    ) -> FoundFolder:
        project, notes = folder.project, []
        name, apart = self._registered(folder.path)
        name = name or self._stand_in(folder)
        action: AdoptAction = "adopted" if name is None or (project and apart) else "present"
        if name is None and project and folder.in_checkout and project not in folder.path.parents:
            action, notes = "skipped", [_LINKED]  # a repository must not choose what memd reads
        if folder.key and not project and (name is None or apart):
            remedy = _SEVERAL if folder.is_ambiguous else _NO_PROJECT
            if name or any(other.path in folder.path.parents for other in others):
                # Left out, it would show in every project as part of the outer store. So it is
                # kept apart, as its own project.
                project, notes = folder.path, [f"{remedy} {_APART}"]
            else:
                action, notes = "skipped", [remedy]
        if action == "adopted":
            name = name or unused_name(adoption.store_name(folder), names)
            names.add(name)
            if not params.dry_run:
                try:
                    self._register(folder, name, project)
                except (MemdError, OSError) as error:
                    action, notes = "failed", [str(error)]
        if folder.tool == "infer":
            notes += filter(None, [self._other_syncer(folder.path, None, params.infer_variables)])
        store = self._stores.by_name.get(name or "")
        return {
            "tool": folder.tool,
            "path": str(folder.path),
            "project": str(folder.project) if folder.project else None,
            "store": name,
            "records": store.index.record_count if store else None,
            "action": action,
            "notes": notes,
        }

    def _register(self, folder: Folder, name: str, project: Path | None) -> None:
        self._registration.add(
            AddParams(
                path=str(folder.path),
                name=name,
                project=str(project) if project else None,
                # A line in a tracked catalog would be a change to the checkout that nobody made.
                catalog="none" if folder.may_be_tracked else None,
            )
        )

    def _stand_in(self, folder: Folder) -> str | None:
        """A store that gives the project these files already: around them, or in another clone."""
        project = project_of(folder.project) if folder.project and folder.may_be_tracked else None
        if project is None or folder.in_checkout is None:
            return None
        for store in self._stores.all():
            clone = project_of(store.path) if store.spec.project == project.slug else None
            if clone and clone.slug == project.slug:
                twin = clone.root / folder.in_checkout
                inner = twin.relative_to(store.path) if twin.is_relative_to(store.path) else None
                if inner and covers(store.rules, (inner / "any.md").as_posix()):
                    return store.name
        return None

    def _registered(self, path: Path) -> tuple[str | None, bool]:
        """The store at this path, even a disabled one, and whether it was kept apart."""
        for name, table in self._config.value.stores.items():
            if layout.configured_path(table, self._paths) == path:
                return name, bool(table.project and layout.real(table.project) == path)
        opened = (s for s in self._stores.all() if s.spec.kind != "folder")
        return next((store.name for store in opened if store.path == path), None), False
