"""Registering other tools' memory folders where they are."""

from collections.abc import Callable
from pathlib import Path

from memd.api.stores import AddParams, AdoptAction, Adopted, AdoptParams, FoundFolder
from memd.errors import MemdError
from memd.paths import Paths, optional_absolute
from memd.stores import adoption, layout
from memd.stores.adoption import Folder, Places
from memd.stores.config_file import ConfigFile
from memd.stores.open_stores import OpenStores
from memd.stores.registration import Registration, unused_name

_NO_PROJECT = "Its project was not found. Run `memd adopt` in a checkout of it."
_APART = f"{_NO_PROJECT} Until then, only `--all` and `--store` reach its records."


class Adopter:
    """`other_syncer` gives a sentence for a folder that another tool syncs."""

    def __init__(
        self,
        paths: Paths,
        config: ConfigFile,
        stores: OpenStores,
        registration: Registration,
        other_syncer: Callable[[Path, None], str | None],
    ) -> None:
        self._paths, self._config, self._stores = paths, config, stores
        self._registration, self._other_syncer = registration, other_syncer

    def adopt(self, params: AdoptParams) -> Adopted:
        self._config.reload()
        home = Path.home()
        cwd = optional_absolute(params.cwd, "cwd")
        claude = optional_absolute(params.claude_config_dir, "claude_config_dir")
        bee = optional_absolute(params.bee_store_dir, "bee_store_dir")
        places = Places(home, claude or home / ".claude", (claude or home) / ".claude.json", bee)
        known = [layout.real(t.project) for t in self._config.value.stores.values() if t.project]
        folders = adoption.find_folders(places, cwd, known)
        names = {*self._stores.by_name, *self._config.value.stores}
        return {"folders": [self._take(f, folders, names, params.dry_run) for f in folders]}

    def _take(
        self, folder: Folder, others: list[Folder], names: set[str], dry_run: bool
    ) -> FoundFolder:
        project, notes = folder.project, []
        name, apart = self._registered(folder.path)
        action: AdoptAction = "adopted" if name is None or (project and apart) else "present"
        if folder.key and not project and (name is None or apart):
            if name or any(other.path in folder.path.parents for other in others):
                # Left out, it would show in every project as part of the outer store. So it is
                # kept apart, as its own project.
                project, notes = folder.path, [_APART]
            else:
                action, notes = "skipped", [_NO_PROJECT]
        if action == "adopted":
            name = name or unused_name(adoption.store_name(folder), names)
            names.add(name)
            if not dry_run:
                try:
                    bound = str(project) if project else None
                    self._registration.add(
                        AddParams(path=str(folder.path), name=name, project=bound)
                    )
                except (MemdError, OSError) as error:
                    action, notes = "failed", [str(error)]
        if folder.tool == "infer" and (reason := self._other_syncer(folder.path, None)):
            notes.append(reason)
        store = self._stores.by_name.get(name or "")
        return {
            "tool": folder.tool,
            "path": str(folder.path),
            "project": str(folder.project) if folder.project else None,
            "store": name,
            "records": len(store.index.by_file) if store else None,
            "action": action,
            "notes": notes,
        }

    def _registered(self, path: Path) -> tuple[str | None, bool]:
        """The store at this path, even a disabled one, and whether it was kept apart."""
        for name, table in self._config.value.stores.items():
            if layout.configured_path(table, self._paths) == path:
                return name, bool(table.project and layout.real(table.project) == path)
        opened = (s for s in self._stores.all() if s.spec.kind != "folder")
        return next((store.name for store in opened if store.path == path), None), False
