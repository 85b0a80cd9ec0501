"""Putting an imported file into a store, without replacing anything."""

import os
import time
from pathlib import Path

from memd.api.transfer import TransferPart
from memd.config import PolicyConfig, StoreConfig
from memd.errors import MemdError, Refused
from memd.records.catalogs import is_generated_index
from memd.records.encoding import decode
from memd.records.files import INDEX_CATALOG, MEMORY_CATALOG, inside, is_store_file, read_if_present
from memd.records.merge import merge
from memd.records.names import copy_name
from memd.records.scan import printable
from memd.records.writer import replacing
from memd.stores.policy import Policy
from memd.transfer.importing import ImportRun


class Writer:
    """The store need not be open: its files must be in place before it first syncs."""

    def __init__(self, run: ImportRun, store: str, root: Path, policy: PolicyConfig) -> None:
        self._run, self._store = run, store
        self._files = run.stores.writer_of(store, root)
        self._policy = Policy(policy, root)
        self._is_synced = run.config.value.stores.get(store, StoreConfig()).sync.is_on

    def put(self, file: str, data: bytes, modified: float, part: TransferPart) -> None:
        try:
            self._put(file, data, modified, part)
        except (MemdError, OSError) as error:
            self._run.report.skipped.append(printable(f"{self._store}:{file}: {error}"))

    def _put(self, file: str, data: bytes, modified: float, part: TransferPart) -> None:
        if not is_store_file(file) or printable(file) != file:
            raise Refused("It is no markdown file with a UTF-8 name.")
        if self._policy.blocks(file):
            raise Refused("The policy blocks it.")
        current = read_if_present(inside(self._files.root, file))
        receipt = (str(self._files.root), file, data)
        if current is None and self._run.receipts.has(*receipt) and self._was_deleted(file):
            raise Refused("It was deleted after an earlier import. `memd restore` brings it back.")
        if current is None:
            self._write(file, None, data, modified)
            part["added"] += 1
        elif current == data or self._run.receipts.has(*receipt) or _is_generated(file, data):
            part["present"] += 1
        else:
            outcome = self._keep_both(file, current, data)
            self._run.report.notes.append(f"{self._store}:{file} {outcome}")
            part["differing"] += 1
        self._run.receipts.add(*receipt)

    def _was_deleted(self, file: str) -> bool:
        """Through memd or by a teammate. A file that is merely missing may have been lost."""
        latest = self._files.trash.versions(file)[:1]
        return any(version.reason in ("forgotten", "deleted") for version in latest)

    def _keep_both(self, file: str, current: bytes, data: bytes) -> str:
        is_catalog = file.rpartition("/")[2] == MEMORY_CATALOG
        if self._is_synced:  # most likely an old version, which the team must not get back
            if not self._run.dry_run:
                self._files.trash.keep(file, data, "rejected")
            return "differs. Yours stays, and the imported one is in the trash, for `memd restore`."
        if is_catalog and (united := merge(file, None, data, current)) is not None:
            self._write(file, current, united, time.time())
            return "differs, and now has the lines of both."
        copy = copy_name(file, data)
        if self._policy.blocks(copy):
            raise Refused("It differs from yours, and the policy blocks a copy beside it.")
        if read_if_present(inside(self._files.root, copy)) != data:
            self._write(copy, None, data, time.time())
        return f"differs. Yours stays, and the imported one is {copy}; see `memd conflicts`."

    def _write(self, file: str, old: bytes | None, new: bytes, modified: float) -> None:
        if not self._run.dry_run:
            self._files.edit(file, replacing(old, new, file))
            if 0 < modified < time.time():  # a record's age counts in ranking
                os.utime(self._files.root / file, (modified, modified))


def _is_generated(file: str, data: bytes) -> bool:
    return file.rpartition("/")[2] == INDEX_CATALOG and is_generated_index(decode(data).text)
