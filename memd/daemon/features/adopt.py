"""Registering other tools' memory folders where they are."""

import itertools
from pathlib import Path

from memd.daemon.feature import Feature, Params, method
from memd.daemon.features.stores import Add, Stores
from memd.errors import InvalidInput, MemdError
from memd.protocol import Json
from memd.stores import adoption, layout
from memd.stores.adoption import Folder, Places
from memd.sync.other_syncers import reason_to_decline

_NO_PROJECT = "Its project was not found. Run `memd adopt` in a checkout of it."
_APART = f"{_NO_PROJECT} Until then, only `--all` and `--store` reach its records."


class Adoption(Params, kw_only=True):
    """The folders come from the client: a service's daemon lacks the shell's variables."""

    cwd: str | None = None
    store_dir: str | None = None
    claude_config_dir: str | None = None
    bee_store_dir: str | None = None
    dry_run: bool = False


class Adopt(Feature):
    @method("adopt")
    def adopt(self, params: Adoption) -> Json:
        self.core.reload_config(eager=True)
        home = Path.home()
        cwd, claude, bee = map(
            _folder, (params.cwd, params.claude_config_dir, params.bee_store_dir)
        )
        places = Places(home, claude or home / ".claude", (claude or home) / ".claude.json", bee)
        known = [layout.real(t.project) for t in self.core.config.stores.values() if t.project]
        folders = adoption.find_folders(places, cwd, known)
        names = {*self.core.stores, *self.core.config.stores}
        return {"folders": [self._take(f, folders, names, params.dry_run) for f in folders]}

    def _take(self, folder: Folder, others: list[Folder], names: set[str], dry_run: bool) -> Json:
        project, notes = folder.project, []
        name, apart = self._registered(folder.path)
        action = "adopted" if name is None or (project and apart) else "present"
        if folder.key and not project and (name is None or apart):
            if name or any(other.path in folder.path.parents for other in others):
                # Left out, it would show in every project as part of the outer store. So it is
                # kept apart, as its own project.
                project, notes = folder.path, [_APART]
            else:
                action, notes = "skipped", [_NO_PROJECT]
        if action == "adopted":
            name = name or _unused(adoption.store_name(folder), names)
            names.add(name)
            if not dry_run:
                try:
                    bound = str(project) if project else None
                    self.core.feature(Stores).add(
                        Add(path=str(folder.path), name=name, project=bound)
                    )
                except (MemdError, OSError) as error:
                    action, notes = "failed", [str(error)]
        if folder.tool == "infer" and (reason := reason_to_decline(folder.path, None)):
            notes.append(reason)
        store = self.core.stores.get(name or "")
        return {
            "tool": folder.tool,
            "path": str(folder.path),
            "project": folder.project and str(folder.project),
            "store": name,
            "records": len(store.index.by_file) if store else None,
            "action": action,
            "notes": notes,
        }

    def _registered(self, path: Path) -> tuple[str | None, bool]:
        """The store at this path, even a disabled one, and whether it was kept apart."""
        for name, table in self.core.config.stores.items():
            if layout.configured_path(table, self.core.paths) == path:
                return name, bool(table.project and layout.real(table.project) == path)
        opened = (s for s in self.core.stores.values() if s.spec.kind != "folder")
        return next((store.name for store in opened if store.path == path), None), False


def _folder(typed: str | None) -> Path | None:
    if typed and not typed.startswith("/"):
        raise InvalidInput(f"{typed!r} must be an absolute path.")
    return Path(typed) if typed else None


def _unused(name: str, names: set[str]) -> str:
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in names)
