"""Showing and setting the policy, and asking it about a path."""

import os
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import msgspec

from memd import config
from memd.daemon.feature import Feature, Params, method
from memd.errors import InvalidInput, NotFound
from memd.protocol import Json
from memd.records.files import is_markdown
from memd.stores.layout import real
from memd.stores.policy import Policy, valid_glob
from memd.stores.projects import project_of


class Change(Params, kw_only=True):
    level: config.PolicyLevel | None = None
    auto_approve: tuple[str, ...] = ()
    always_block: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()


class Check(Params, kw_only=True):
    path: str
    cwd: str = "/"


class Policies(Feature):
    @method("policy.get")
    def get(self, params: Params) -> Json:
        self.core.reload_config(eager=True)
        return msgspec.structs.asdict(self.core.config.policy)

    @method("policy.set")
    def change(self, params: Change) -> Json:
        """On return, what is now blocked has left the stores' indexes."""
        added = {
            "auto_approve": [*map(valid_glob, params.auto_approve)],
            "always_block": [*map(valid_glob, params.always_block)],
        }

        def edit(document: MutableMapping[str, Any]) -> None:
            table = config.table(document, "policy")
            if params.level:
                table["level"] = params.level
            for glob in params.remove:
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

        self.core.edit_config(edit)
        for store in self.core.stores.values():
            store.reconcile()
        return self.get(Params())

    @method("policy.check")
    def check(self, params: Check) -> Json:
        if not params.path.strip() or not os.path.isabs(params.cwd):
            raise InvalidInput("Give a path or a record's id, and an absolute `cwd`.")
        self.core.reload_config(eager=True)
        root, path = self._place(params.path, real(params.cwd))
        is_folder = params.path.endswith("/") or path.is_dir()
        file = path.relative_to(root).as_posix() + "/" * is_folder
        return {"verdict": Policy(self.core.config.policy, root).check(file), "path": str(path)}

    def _place(self, typed: str, cwd: Path) -> tuple[Path, Path]:
        """The folder at which globs start for a path, and the whole path."""
        stores = self.core.stores
        name, colon, key = typed.partition(":")
        if colon and name in stores:
            typed, cwd = key if is_markdown(key) else f"{key}.md", stores[name].path
        path = real(typed, cwd)
        if around := [store.path for store in stores.values() if path.is_relative_to(store.path)]:
            return max(around, key=lambda folder: len(folder.parts)), path
        if not typed.startswith(("/", "~")) and path.is_relative_to(cwd):
            return cwd, path
        project = project_of(path.parent)
        return project.root if project else Path("/"), path
