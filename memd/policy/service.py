"""Showing and setting the policy, and asking it about a path."""

from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from memd import config
from memd.api.policy import PathVerdict, PolicyCheckParams, PolicySetParams, PolicySettings
from memd.errors import InvalidInput, NotFound
from memd.paths import require_absolute
from memd.records.files import is_markdown
from memd.stores.config_file import ConfigFile
from memd.stores.layout import real
from memd.stores.open_stores import OpenStores
from memd.stores.policy import Policy, valid_glob
from memd.stores.projects import project_of


class Policies:
    def __init__(self, config: ConfigFile, stores: OpenStores) -> None:
        self._config, self._stores = config, stores

    def get(self) -> PolicySettings:
        self._config.reload()
        policy = self._config.value.policy
        return {
            "level": policy.level,
            "auto_approve": list(policy.auto_approve),
            "always_block": list(policy.always_block),
        }

    def change(self, params: PolicySetParams) -> PolicySettings:
        added = {
            "auto_approve": [valid_glob(glob) for glob in params.auto_approve or ()],
            "always_block": [valid_glob(glob) for glob in params.always_block or ()],
        }

        def edit(document: MutableMapping[str, Any]) -> None:
            table = config.table(document, "policy")
            if params.level:
                table["level"] = params.level
            for glob in params.remove or ():
                holders = [table[key] for key in added if glob in table.get(key, ())]
                if not holders:
                    raise NotFound(f"The policy has no glob {glob!r}. `memd policy` lists them.")
                for globs in holders:
                    while glob in globs:
                        globs.remove(glob)
            for key, new in added.items():
                for glob in new:
                    if glob not in table.setdefault(key, []):
                        table[key].append(glob)

        self._config.edit(edit)
        for store in self._stores.all():
            store.indexer.reconcile()
        return self.get()

    def check(self, params: PolicyCheckParams) -> PathVerdict:
        if not params.path.strip():
            raise InvalidInput("Give a path or a record's id.")
        cwd = real(require_absolute(params.cwd or "/", "cwd"))
        self._config.reload()
        root, path = self._place(params.path, cwd)
        file = path.relative_to(root).as_posix()
        if params.path.endswith("/") or path.is_dir():
            file += "/"
        return {"verdict": Policy(self._config.value.policy, root).check(file), "path": str(path)}

    def _place(self, typed: str, cwd: Path) -> tuple[Path, Path]:
        """The folder at which globs start for a path, and the whole path."""
        stores = self._stores.by_name
        if self._stores.is_id(typed):
            name, _, key = typed.partition(":")
            typed, cwd = key if is_markdown(key) else f"{key}.md", stores[name].path
        path = real(typed, cwd)
        if around := [store.path for store in stores.values() if path.is_relative_to(store.path)]:
            return max(around, key=lambda folder: len(folder.parts)), path
        if not typed.startswith(("/", "~")) and path.is_relative_to(cwd):
            return cwd, path
        project = project_of(path.parent)
        return project.root if project else Path("/"), path
