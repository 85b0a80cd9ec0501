"""Export and import. Their machinery is imported on first use: most daemons never need it."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from memd import config
from memd.api.transfer import BoringParams, ExportParams, ImportParams, TransferReport
from memd.errors import AlreadyExists, NotFound
from memd.paths import Paths, require_absolute
from memd.records.flushing import Bulk
from memd.stores import layout
from memd.stores.config_file import ConfigFile
from memd.stores.open_stores import OpenStores
from memd.stores.review import ReviewSource
from memd.transfer.neighbours import Conversations, Fixes, Scores
from memd.transfer.report import Receipts

if TYPE_CHECKING:
    from memd.transfer.importing import ImportRun


@dataclass
class Transfer:
    paths: Paths
    config: ConfigFile
    stores: OpenStores
    scores: Scores
    fixes: Fixes
    conversations: Conversations
    agent_writes: ReviewSource

    def __post_init__(self) -> None:
        self._one_import = threading.Lock()

    def export(self, params: ExportParams) -> TransferReport:
        from memd.transfer.packing import pack

        paths, path = self.paths, require_absolute(params.path, "path")
        if not path.parent.is_dir():
            raise NotFound(f"There is no folder {path.parent}. Make it, or choose another.")
        if path.exists() and not (params.overwrite and path.is_file()):
            raise AlreadyExists(f"{path} exists. Choose another name, or pass --overwrite.")
        self.stores.refresh()
        text = config.read_text(paths.config)
        settings = config.parse(text, paths.config)
        # Disabled stores move too.
        tables = {name: replace(table, enabled=True) for name, table in settings.stores.items()}
        opened = [store.spec for store in self.stores.all()]
        specs, problems = layout.lay_out(replace(settings, stores=tables), paths, opened)
        folders = [spec.path for spec in specs]
        inner = layout.inner_stores(folders, paths)
        stores = {spec: inner[spec.path] for spec in specs}
        report = pack(path, stores, text, settings.policy, self.scores.oldest_first())
        report.notes += problems
        if self.agent_writes.waiting():
            report.notes.append("Agents' writes that wait in `memd review` are not in the export.")
        return report.result()

    def import_archive(self, params: ImportParams) -> TransferReport:
        from memd.transfer.unpacking import Unpacking

        path = require_absolute(params.path, "path")
        if not path.is_file():
            raise NotFound(f"There is no file {path}. Name an archive from `memd export`.")
        places = (params.place or {}).items()
        chosen = {name: str(require_absolute(folder, "place")) for name, folder in places}
        with self._importing(params.dry_run) as run:
            Unpacking(path, self.paths, chosen, run).carry_out()
        return run.report.result()

    def import_boring(self, params: BoringParams) -> TransferReport:
        from memd.transfer import boring, boring_import

        sources = boring_import.sources_of(params)
        found = boring.read(sources)
        with self._importing(params.dry_run) as run:
            run.report.notes.append(f"Read {', '.join(str(each.path) for each in sources)}.")
            boring_import.take(found, run, self.fixes, self.conversations)
        return run.report.result()

    @contextmanager
    def _importing(self, dry_run: bool) -> Iterator["ImportRun"]:
        """On leaving, all that was imported is keyword-searchable."""
        from memd.transfer.importing import ImportRun

        with self._one_import:
            self.stores.refresh()
            receipts = Receipts(self.paths.state / "imported.json")
            try:
                with closing(Bulk()) as bulk, bulk.joined():
                    yield ImportRun(self.config, self.stores, self.scores, receipts, dry_run)
            finally:
                if not dry_run:
                    receipts.save()
            self.stores.settle()
