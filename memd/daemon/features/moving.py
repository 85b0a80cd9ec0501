"""Export and import. Their machinery is imported on first use: most daemons never need it."""

import os
import threading
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from memd import config
from memd.daemon.feature import Feature, Params, method
from memd.daemon.features.quality import Quality
from memd.errors import AlreadyExists, InvalidInput, NotFound
from memd.protocol import Json
from memd.records.scan import covers
from memd.rubrics.scores import Score
from memd.stores import layout
from memd.stores.policy import Policy
from memd.transfer.report import Receipts, Report

if TYPE_CHECKING:
    from memd.daemon.core import Core
    from memd.transfer.writing import Writer


class Export(Params, kw_only=True):
    path: str
    overwrite: bool = False


class Import(Params, kw_only=True):
    path: str
    place: dict[str, str] | None = None
    dry_run: bool = False


class Moving(Feature):
    @method("export")
    def export(self, params: Export) -> Report:
        from memd.transfer.packing import pack

        core, path = self.core, absolute_path(params.path)
        if not path.parent.is_dir():
            raise NotFound(f"There is no folder {path.parent}. Make it, or choose another.")
        if path.exists() and not (params.overwrite and path.is_file()):
            raise AlreadyExists(f"{path} exists. Choose another name, or pass --overwrite.")
        core.rearrange()
        text = config.read_text(core.paths.config)
        settings = config.parse(text, core.paths.config)
        # Disabled stores move too.
        tables = {name: replace(table, enabled=True) for name, table in settings.stores.items()}
        opened = [store.spec for store in core.stores.values()]
        specs, problems = layout.lay_out(replace(settings, stores=tables), core.paths, opened)
        apart = [spec.path for spec in specs]
        apart += map(layout.real, (core.paths.state, core.paths.cache, core.paths.projects))
        stores = {spec: layout.inner_stores(spec, apart) for spec in specs}
        scores = core.feature(Quality).history.oldest_first()
        report = pack(path, stores, text, settings.policy, scores)
        report.notes += problems
        if any(item.kind == "write" for source in core.review_sources for item in source.pending()):
            report.notes.append("Agents' writes that wait in `memd review` are not in the export.")
        return report

    @method("import")
    def unpack(self, params: Import) -> Report:
        from memd.transfer.unpacking import Unpacking

        path = absolute_path(params.path)
        if not path.is_file():
            raise NotFound(f"There is no file {path}. Name an archive from `memd export`.")
        chosen = {name: str(absolute_path(folder)) for name, folder in (params.place or {}).items()}
        with importing(self.core, params.dry_run) as run:
            plan = Unpacking(path, self.core.paths, chosen, run.report)
            catalogued = {} if params.dry_run else plan.catalogued()
            self._note_arrivals(catalogued)  # in open stores, which index files as they land
            plan.write_files(lambda place: run.writer(place.name, place.path, plan.policy))
            run.add_scores(plan.scores())
            run.add_settings([plan.settings])
            self._note_arrivals(catalogued)  # in the new ones
            if not params.dry_run:
                plan.keep_config()
        return run.report

    def _note_arrivals(self, files: dict[str, set[str]]) -> None:
        """So that a line which the user took out of a `MEMORY.md` stays out."""
        self.core.rearrange()
        for name, store in self.core.stores.items():
            if name in files:
                store.catalogs.note_arrivals(f for f in files[name] if covers(store.rules, f))


class ImportRun:
    """What any import does to this machine. In a dry run, it only reports."""

    def __init__(self, core: "Core", dry_run: bool) -> None:
        self.core, self.dry_run = core, dry_run
        self.report = Report()
        self.receipts = Receipts(core.paths.state / "imported.json")

    def writer(self, name: str, root: Path, policy: config.PolicyConfig) -> "Writer":
        from memd.transfer.writing import Writer

        table = self.core.config.stores.get(name)
        return Writer(
            store=name,
            files=self.core.writer_of(name, root),
            policy=Policy(policy, root),
            is_synced=bool(table and table.sync.backend == "git" and table.sync.remote),
            receipts=self.receipts,
            report=self.report,
            dry_run=self.dry_run,
        )

    def add_scores(self, scores: list[Score]) -> None:
        if scores:
            added = self.core.feature(Quality).history.add(scores, self.dry_run)
            tally = self.report.part("quality history")
            tally.added += added
            tally.present += len(scores) - added

    def add_settings(self, layers: list[Json]) -> None:
        """Where two of them set one key, the first stands."""
        from memd.transfer.settings import add_settings, document_of

        def edit(document: MutableMapping[str, Any]) -> None:
            for settings in layers:
                add_settings(document, settings, self.report)

        if self.dry_run:
            edit(document_of(self.core.paths.config))
        else:
            self.core.edit_config(edit)


_one_at_a_time = threading.Lock()


@contextmanager
def importing(core: "Core", dry_run: bool) -> Iterator[ImportRun]:
    """On leaving, all that was imported is keyword-searchable."""
    with _one_at_a_time:
        core.rearrange()
        run = ImportRun(core, dry_run)
        try:
            yield run
        finally:
            if not dry_run:
                run.receipts.save()
        core.rearrange()
        for store in core.stores.values():
            store.indexer.caught_up.wait()
            store.reconcile()


def absolute_path(typed: str) -> Path:
    if not os.path.isabs(typed):
        raise InvalidInput(f"A path must be absolute, not {typed!r}.")
    return Path(typed)
