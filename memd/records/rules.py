"""Which files of a folder belong to its store."""

from collections.abc import Callable
from dataclasses import dataclass

from memd.records.files import is_store_file


@dataclass(frozen=True)
class StoreRules:
    """Takes records, catalogs and verdicts, but not hidden, blocked or inner stores' ones."""

    inner_stores: frozenset[str] = frozenset()
    blocks: Callable[[str], bool] | None = None

    def enters(self, folder: str) -> bool:
        name = folder.rpartition("/")[2]
        return name[:1] != "." and name != "node_modules" and folder not in self.inner_stores

    def takes(self, file: str) -> bool:
        if not is_store_file(file) or file.rpartition("/")[2].startswith("."):
            return False
        return self.blocks is None or not self.blocks(file)
