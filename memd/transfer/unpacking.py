"""Importing an export: first the plan, then the files, and the settings last."""

import re
import shutil
import tomllib
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from memd import config
from memd.api import Json
from memd.errors import InvalidInput, NotFound
from memd.paths import Paths
from memd.records.encoding import decode, with_newlines
from memd.records.files import MEMORY_CATALOG, revision_of, write_atomic
from memd.records.scan import covers, printable
from memd.records.score import Score
from memd.stores import layout
from memd.transfer import archive
from memd.transfer.importing import ImportRun
from memd.transfer.placing import Destination, Placer
from memd.transfer.report import Report
from memd.transfer.settings import add_settings, check_limits, document_of, rehomed
from memd.transfer.writing import Writer

_COMMENT = re.compile(r"(?m)(?:^|\s)#")


class Unpacking:
    """Making one checks the whole archive and settles where things go. It writes nothing."""

    def __init__(self, path: Path, paths: Paths, chosen: Mapping[str, str], run: ImportRun) -> None:
        self._path, self._paths, self._run, self._report = path, paths, run, run.report
        self._contents = contents = archive.inspect(path, shutil.disk_usage(paths.state).free)
        self._stores = {store.name: store for store in contents.manifest.stores}
        if unknown := chosen.keys() - self._stores.keys():
            names = ", ".join(self._stores)
            raise NotFound(f"The archive has no store {min(unknown)!r}. It has: {names}.")
        run.report.skipped += [
            f"{printable(name)}: It is a link, is over 4 MiB or belongs to no store."
            for name in contents.ignored
        ]
        self._config_text = with_newlines(decode(contents.config).text)
        check_limits(self._config_text, path / "config.toml")
        config.parse(self._config_text, path / "config.toml")
        old_home, home = contents.manifest.home, str(layout.real(Path.home()))
        self._settings: Json = rehomed(tomllib.loads(self._config_text), old_home, home)

        local = config.parse(config.read_text(paths.config), paths.config)
        placer = Placer(paths, local, Path(old_home), chosen, Path(home))
        tables, self._settings["stores"] = self._settings.get("stores", {}), {}
        self._destinations: dict[str, Destination] = {}
        for name, store in self._stores.items():
            self._place(store, tables.get(name), placer)

        preview, rehearsal = document_of(paths.config), Report()
        add_settings(preview, self._settings, rehearsal)
        self._is_taken_whole = not rehearsal.notes
        self._policy = msgspec.convert(preview.get("policy", {}), config.PolicyConfig, strict=False)

    def carry_out(self) -> None:
        self._note_arrivals()  # in open stores, which index files as they land
        self._write_files()
        self._run.add_scores(self._scores())
        self._run.add_settings([self._settings])
        self._note_arrivals()  # in the new ones
        if not self._run.dry_run:
            self._keep_config()

    def _write_files(self) -> None:
        writers, parts = {}, {}
        for name, place in self._destinations.items():
            writers[name] = Writer(self._run, place.name, place.path, self._policy)
            parts[name] = self._report.part(place.name, place.path)
            if not self._run.dry_run and self._stores[name].kind == "named":
                place.path.mkdir(parents=True, exist_ok=True)
        for store, file, data, modified in archive.read_files(self._path):
            if store in writers:
                writers[store].put(file, data, modified, parts[store])

    def _note_arrivals(self) -> None:
        """So that a line which the user took out of a `MEMORY.md` stays out."""
        self._run.stores.refresh()
        for name, files in self._contents.files.items():
            store = self._run.stores.by_name.get(self._destinations[name].name)
            has_catalog = any(file.rpartition("/")[2] == MEMORY_CATALOG for file in files)
            if store is not None and has_catalog and not self._run.dry_run:
                store.catalogs.note_arrivals(f for f in files if covers(store.rules, f))

    def _scores(self) -> list[Score]:
        """The archive's, under the names that their stores and projects have here."""
        slugs = {
            Path(store.path).name: self._destinations[name].path.name
            for name, store in self._stores.items()
            if store.kind == "project"
        }

        def renamed(score: Score) -> Score:
            store, colon, file = score.rubric.partition(":")
            store = self._destinations[store].name if store in self._destinations else store
            project = slugs.get(score.project or "", score.project)
            return replace(score, rubric=store + colon + file, project=project)

        return [renamed(score) for score in self._contents.manifest.scores]

    def _keep_config(self) -> None:
        """Saves the old machine's config beside ours, if it says more than the import took."""
        if not self._is_taken_whole or _COMMENT.search(self._config_text):
            data = self._contents.config
            path = self._paths.config.with_name(f"config.imported-{revision_of(data)[:8]}.toml")
            if not path.exists():
                write_atomic(path, data, exclusive=True, new_mode=0o600)
                self._report.notes.append(f"The old config, with its comments, is kept as {path}.")

    def _place(self, store: archive.PackedStore, table: Json | None, placer: Placer) -> None:
        files = self._contents.files.get(store.name, set())
        sync = msgspec.convert((table or {}).get("sync", {}), config.SyncConfig, strict=False)
        remote = (sync.remote, sync.branch) if sync.remote else None
        project = (table or {}).get("project")
        checkout = layout.real(project.replace("\0", "")) if project else None
        found = self._destinations[store.name] = placer.place(store, files, remote, checkout)
        if found.path == found.path.parent or found.path.is_file():
            raise InvalidInput(f"{found.path} cannot be a store. Choose a folder with --place.")
        if found.note:
            self._report.notes.append(found.note)
        if store.kind == "folder":
            self._report.notes.append(f"Set MEMD_STORE_DIR={found.path} to use {store.name}.")
        elif table is not None:
            table.pop("path", None)
            if not placer.may_join(found.name, remote) and table.pop("sync", None):
                self._report.notes.append(f"{found.name} keeps its own remote and sync settings.")
            if found.name != config.BRAIN and found.name not in placer.config.stores:
                table = {"path": layout.for_config(found.path)} | table
            self._settings["stores"][found.name] = table
            if checkout and not checkout.is_dir():
                self._report.notes.append(
                    f"{found.name} shows only in {project}, which is not here yet. Clone it there, "
                    f"or change stores.{found.name}.project in the config."
                )
