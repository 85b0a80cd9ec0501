"""What any import does to this machine. In a dry run, it only reports."""

from collections.abc import MutableMapping
from dataclasses import dataclass, field
from typing import Any

from memd.api import Json
from memd.records.score import Score
from memd.stores.config_file import ConfigFile
from memd.stores.open_stores import OpenStores
from memd.transfer.neighbours import Scores
from memd.transfer.report import Receipts, Report
from memd.transfer.settings import add_settings, document_of


@dataclass
class ImportRun:
    config: ConfigFile
    stores: OpenStores
    scores: Scores
    receipts: Receipts
    dry_run: bool
    report: Report = field(default_factory=Report)

    def add_scores(self, scores: list[Score]) -> None:
        if scores:
            added = self.scores.add(scores, self.dry_run)
            part = self.report.part("quality history")
            part["added"] += added
            part["present"] += len(scores) - added

    def add_settings(self, layers: list[Json]) -> None:
        """Where two of them set one key, the first stands."""

        def edit(document: MutableMapping[str, Any]) -> None:
            for settings in layers:
                add_settings(document, settings, self.report)

        if self.dry_run:
            edit(document_of(self.config.path))
        else:
            self.config.edit(edit)
