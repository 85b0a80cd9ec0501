"""Which project each store was bound to.

The config names a folder, and another project may come to stand there. A store must not follow:
its remote would get that project's words.
"""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from memd.paths import Paths
from memd.records import state
from memd.stores.layout import StoreSpec
from memd.stores.lineage import Lineage, is_younger
from memd.stores.projects import project_of

_VERSION = 1


class _Binding(msgspec.Struct, frozen=True):
    folder: str  # the config's `project` at the time
    slugs: tuple[str, ...]
    not_of: tuple[str, ...] = ()


class Bindings:
    """Used under the config's lock."""

    def __init__(self, paths: Paths, lineage: Lineage) -> None:
        self._file, self._lineage = paths.state / "bindings.json", lineage
        self._by_store = state.load(self._file, _VERSION, dict[str, _Binding]) or {}

    def applied_to(self, spec: StoreSpec) -> StoreSpec:
        users = [key for folder in spec.user_folders for key in self._users_at(spec.path, folder)]
        return self._with_owners(replace(spec, used_in=tuple(users)))

    def note_use(self, store: Path, folder: Path) -> tuple[str, ...]:
        """The project that now stands in one of a store's `used_in` folders uses that store."""
        key, project = _use_of(store, folder), project_of(folder) if os.path.isdir(folder) else None
        slugs = self._by_store[key].slugs if key in self._by_store else ()
        if project and (slug := self._lineage.slugs_of(project).sure[0]) not in slugs:
            return self._keep(key, _Binding(str(folder), (*slugs, slug))).slugs
        return slugs

    def _users_at(self, store: Path, folder: Path) -> tuple[str, ...]:
        if binding := self._by_store.get(_use_of(store, folder)):
            return binding.slugs
        return self.note_use(store, folder) or (str(folder),)

    def _with_owners(self, spec: StoreSpec) -> StoreSpec:
        folder, binding = spec.project_folder, self._by_store.get(str(spec.path))
        project = project_of(folder) if folder and os.path.isdir(folder) else None
        slugs = self._lineage.slugs_of(project) if project else None
        if spec.kind == "project":
            if binding:
                return replace(spec, also_of=binding.slugs, not_of=binding.not_of)
            is_unseen = slugs and spec.project not in slugs.sure + slugs.doubtful
            if project and spec.project and is_unseen and is_younger(spec.path, project):
                self._lineage.note_earlier(project, spec.project)  # it was shared from there
            return spec
        if folder is None:
            return spec
        if spec.path.is_relative_to(folder) and not spec.sync.is_on:
            self.forget(spec.path)  # it is part of whatever stands there
            return replace(spec, project=slugs.sure[0]) if slugs else spec
        if binding is None or binding.folder != str(folder):
            if slugs is None:
                return spec
            binding = self._keep(spec.path, _Binding(str(folder), slugs.sure[:1]))
        first, *others = binding.slugs
        return replace(spec, project=first, also_of=tuple(others), not_of=binding.not_of)

    def settle(self, spec: StoreSpec, folder: Path) -> None:
        """The user says that a store is of the project in `folder`, and not of others in doubt."""
        project = project_of(folder)
        if project is None:
            self.forget(spec.path)
            return
        slugs = self._lineage.slugs_of(project)
        # Clones that still have the old origin keep the store.
        kept = [slug for slug in spec.owners if slug in slugs.sure + slugs.doubtful]
        owners = tuple(dict.fromkeys([slugs.sure[0], *kept]))
        others = map(self._lineage.slugs_of, self._lineage.projects())
        in_doubt = {each.sure[0] for each in others if set(each.doubtful) & set(owners)}
        not_of = tuple(sorted(in_doubt - set(slugs.sure)))
        self._keep(spec.path, _Binding(str(folder), owners, not_of))

    def forget(self, store: Path) -> None:
        if self._by_store.pop(str(store), None):
            self._save()

    def _keep(self, store: Path | str, binding: _Binding) -> _Binding:
        self._by_store[str(store)] = binding
        self._save()
        return binding

    def _save(self) -> None:
        with suppress(OSError):  # the stores must open on a full disk too
            state.save(self._file, _VERSION, self._by_store)


def _use_of(store: Path, folder: Path) -> str:
    return f"{store} in {folder}"
