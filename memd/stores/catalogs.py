"""Keeps a store's `INDEX.md` and `MEMORY.md` files in step with its records.

`INDEX.md` is generated. `MEMORY.md` is the user's: memd adds a record's line once, on the machine
where the record was made, and removes it when the record goes. A line that a person took out stays
out.
"""

import os
import posixpath
import threading
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from memd.api.stores import Catalog
from memd.records import catalogs, state
from memd.records.encoding import Decoded, decode
from memd.records.files import INDEX_CATALOG, MEMORY_CATALOG
from memd.records.names import is_conflict_copy
from memd.records.open_files import is_being_written
from memd.records.record import Header
from memd.records.writer import StoreWriter

AGENT_GRACE_SECONDS = 60.0  # an agent that saves a record adds its own line next
STATE_VERSION = 1

Records = Mapping[str, tuple[Header, float]]  # with the time of each file's last change


class Catalogs:
    def __init__(self, writer: StoreWriter, mode: Catalog, state_file: Path) -> None:
        self.mode = mode
        self._writer = writer
        self._root = writer.root
        self._state_file = state_file
        self._lock = threading.Lock()  # guards what is remembered below
        # Records that have had their line, or are another machine's to add.
        self._handled = state.load(state_file, STATE_VERSION, set[str]) or set()
        self._expected: set[str] = set()  # announced, but not on disk yet, and so not missing
        self._missing_since: dict[str, float] = {}

    def note_arrivals(self, files: Iterable[str]) -> None:
        """Call it before writing records that were made on another machine."""
        with self._lock:
            self._expected.update(files)
            self._remember(self._handled | self._expected)

    def wanted(self, catalog_files: Collection[str]) -> bool:
        return self.mode != "none" and (self.mode != "auto" or bool(catalog_files))

    def update(
        self,
        records: Records,
        catalog_files: Collection[str],
        patient: bool,
        guests: Records | None = None,
    ) -> bool:
        """Says whether a line still waits: for its catalog's writer or, if `patient`, its agent.

        `guests` are records of other stores in this one's folder, which only `MEMORY.md` lists.
        """
        if not self._root.is_dir():
            return False
        with self._lock:
            if self.mode == "index":
                self._update_index(INDEX_CATALOG, records)
                return False
            for file in catalog_files:
                if self.mode == "auto" and posixpath.basename(file) == INDEX_CATALOG:
                    self._update_index(file, records)
            memories = {f for f in catalog_files if posixpath.basename(f) == MEMORY_CATALOG}
            if self.mode == "memory":
                memories.add(MEMORY_CATALOG)
            if not memories:
                return False
            return self._update_memories(memories, {**records, **(guests or {})}, patient)

    def _update_index(self, file: str, records: Records) -> None:
        prefix = file.removesuffix(INDEX_CATALOG)
        new = catalogs.index_text(h for f, (h, _) in records.items() if f.startswith(prefix))

        def change(old: bytes | None) -> bytes | None:
            # On macOS this may be the user's own `index.md`.
            if old is None or catalogs.is_generated_index(decode(old).text):
                return new.encode()
            return old

        self._writer.edit(file, change, generated=True)

    def _update_memories(self, memories: set[str], records: Records, patient: bool) -> bool:
        if any(is_being_written(self._root / memory) for memory in memories):
            return True
        unhandled: dict[str | None, list[str]] = {}
        for file in sorted(records.keys() - self._handled):
            if not is_conflict_copy(file):
                unhandled.setdefault(_nearest(file, memories), []).append(file)
        self._expected -= records.keys()
        absent = self._handled - records.keys() - self._expected
        missing = (f for f in absent if not os.path.lexists(self._root / f))
        now = time.monotonic()
        self._missing_since = {file: self._missing_since.get(file, now) for file in missing}
        # An editor, a rename or sync may be about to put the file or its line right.
        gone = {f for f, since in self._missing_since.items() if not patient or now - since >= 2}
        handled = self._handled - gone
        waiting = len(gone) < len(self._missing_since)
        for memory in memories:
            own = unhandled.get(memory, [])
            young = {f for f in own if patient and _is_young(records[f][1])}
            due = [file for file in own if file not in young]
            listed = self._patch(memory, due, gone, records)
            handled |= {*due, *listed.intersection(records)}
            waiting |= not young <= listed
        self._remember(handled)
        return waiting

    def _patch(self, memory: str, due: list[str], gone: set[str], records: Records) -> set[str]:
        """Returns the files that the catalog named before."""
        prefix = memory.removesuffix(MEMORY_CATALOG)
        removed = {file.removeprefix(prefix) for file in gone if file.startswith(prefix)}
        listed: set[str] = set()

        def change(old: bytes | None) -> bytes | None:
            nonlocal listed
            source = Decoded(f"{catalogs.MEMORY_HEADING}\n\n") if old is None else decode(old)
            listed = {prefix + file for file in catalogs.mentioned_files(source.text)}
            added = [(f.removeprefix(prefix), records[f][0]) for f in due if f not in listed]
            text = catalogs.with_lines(source.text, added, removed)
            creating = old is None and self.mode == "memory"
            if creating or (old is not None and text != source.text and not source.damaged):
                return source.encode(text)
            return old

        self._writer.edit(memory, change)
        return listed

    def _remember(self, handled: set[str]) -> None:
        if handled != self._handled:
            state.save(self._state_file, STATE_VERSION, sorted(handled))
            self._handled = handled


def _is_young(modified: float) -> bool:
    return 0 <= time.time() - modified < AGENT_GRACE_SECONDS


def _nearest(file: str, memories: set[str]) -> str | None:
    while file:
        file = posixpath.dirname(file)
        if (memory := posixpath.join(file, MEMORY_CATALOG)) in memories:
            return memory
    return None
