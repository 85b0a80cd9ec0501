"""What the daemon knows of a synced store's files between rounds."""

import os
import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from memd.errors import TooLarge
from memd.records.files import is_record, read_file, read_if_present, revision_of
from memd.records.writer import StoreWriter
from memd.sync.guards import inspect, is_confined, is_generated, is_safe
from memd.sync.jobs import Write, WriteReport
from memd.sync.ledger import Id, Seen, blob_id, id_of
from memd.sync.writing import forgotten, write_groups

_MAX_INSPECTED = 50


class Edits:
    """Tells the user's edits from the echoes of sync's own work, by content."""

    def __init__(
        self, writer: StoreWriter, on_authors: Callable[[Collection[str]], None] = lambda _: None
    ) -> None:
        """`on_authors` is told of the files whose `authorship` may have changed."""
        self.authorship: dict[str, tuple[str, int]] = {}
        self.share_personal = False
        self._writer, self._on_authors = writer, on_authors
        self._known: dict[str, int] = {}  # the hash of each id, which takes less room
        self._edited: dict[str, bool] = {}  # with whether it looks fit to go out
        self._requested: dict[str, Id] = {}  # what memd was asked to write, until the team has it
        self._arriving: dict[str, str | None] = {}  # the revisions written, until they are indexed
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._edited)

    def outgoing(self) -> set[str]:
        return {file for file, is_fit in self._edited.copy().items() if is_fit}

    def note(self, files: Collection[str]) -> bool:
        """Takes files that may have changed, and says whether any has."""
        with self._lock:
            return self._check(files)

    def note_strangers(self, files: Collection[str]) -> None:
        """Takes those of the files that no round has seen yet for edits."""
        self.note([file for file in files if file not in self._known])

    def note_request(self, file: str, data: bytes) -> None:
        self._requested[file] = blob_id(data)

    def requested(self, files: list[str], since_ns: int) -> list[str]:
        present = [file for file in files if os.path.lexists(self._writer.root / file)]
        found = forgotten(self._writer.trash, sorted({*files} - {*present}), since_ns)
        for file in present:
            if id := self._requested.get(file):
                with suppress(OSError, TooLarge):
                    if blob_id(read_file(self._writer.root / file)) == id:
                        found.append(file)
        return found

    def write(self, groups: list[list[Write]]) -> WriteReport:
        """Writes for a round. The watcher's report of it waits until the contents are known."""
        with self._lock:
            contents = {write.file: write.new for group in groups for write in group}
            for file, data in contents.items():
                if is_record(file):  # nothing else is indexed
                    self._arriving[file] = None if data is None else revision_of(data)
            report = write_groups(self._writer, groups)
            for file in contents.keys() - report.done:
                self._arriving.pop(file, None)
            for file in report.done:
                self._know(file, id_of(contents[file]))
            return report

    def take_arrival(self, file: str, revision: str | None) -> bool:
        """Whether a round has just made the file so. It says yes once."""
        return self._arriving.pop(file, "") == revision

    def surveyed(self, seen: Mapping[str, Seen | None], *, whole: bool) -> None:
        """Takes a round's view of the files that it changed its mind about, or of all."""
        with self._lock:
            shared: dict[tuple[str, int], tuple[str, int]] = {}  # a big commit's files have one
            if whole:
                seen = {**dict.fromkeys(self._known), **seen}  # those that it lacks are gone
            for file, state in seen.items():
                self._know(file, state.id if state else None)
                if state and state.edit:
                    if self._requested.get(file) == state.id:
                        del self._requested[file]
                    self.authorship[file] = shared.setdefault(state.edit, state.edit)
                else:
                    self.authorship.pop(file, None)
            self._on_authors(seen.keys())
            self._check(list(self._edited))

    def _know(self, file: str, id: Id | None) -> None:
        if id is None:
            self._known.pop(file, None)
        else:
            self._known[file] = hash(id)

    def _check(self, files: Collection[str]) -> bool:
        few = len(files) <= _MAX_INSPECTED
        verdicts = {file: self._verdict(file, few) for file in files}
        for file, is_fit in verdicts.items():
            if is_fit is None:
                self._edited.pop(file, None)
            else:
                self._edited[file] = is_fit
                self.authorship.pop(file, None)
        self._on_authors(files)
        return any(is_fit is not None for is_fit in verdicts.values())

    def _verdict(self, file: str, closely: bool) -> bool | None:
        """`None` for a file that is as sync knows it, or none of its business."""
        try:
            data = read_if_present(self._writer.root / file) if is_safe(file) else None
        except (OSError, TooLarge):
            return None
        if data is None:
            return True if file in self._known else None  # a deletion is an edit too
        if self._known.get(file) == hash(blob_id(data)) or is_generated(file, data):
            return None
        return not closely or not is_confined(inspect(file, data).mark, self.share_personal)
