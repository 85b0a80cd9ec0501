"""A store's folder as one round sees it."""

import functools
import os
import time
from pathlib import Path

from msgspec.structs import replace

from memd.errors import StorageError, TooLarge
from memd.records.files import read_file
from memd.records.open_files import is_being_written
from memd.records.rules import StoreRules
from memd.records.scan import UNSURE, is_under, scan
from memd.sync.contents import Contents
from memd.sync.guards import inspect, is_safe
from memd.sync.jobs import DaemonCallbacks
from memd.sync.ledger import Id, Seen

_MIN_REWRITTEN = 3


class FileChanged(Exception):
    """A file changed between its `stat` and its reading. The round starts again."""


class Folder:
    """Reads only the files whose stamps differ from those in `before`, and no blocked one."""

    def __init__(
        self,
        root: Path,
        rules: StoreRules,
        before: dict[str, Seen],
        contents: Contents,
        daemon: DaemonCallbacks,
    ) -> None:
        self.surveyed_ns = time.time_ns()
        self.seen: dict[str, Seen] = {}
        self.unreadable: dict[str, str] = {}
        self.open: set[str] = set()  # files that are being written, and so are no edit yet
        self.noticed: list[str] = []  # files that came, changed or went since `before`
        self._root = root
        self._contents = contents
        self._found = scan(root, rules)
        problem = self._found.skipped.pop("", None)
        if problem and root.exists():
            raise StorageError(f"{root}: {problem} Sync waits until it can be.")
        self.is_missing = problem is not None
        stale = []
        for file, (stamp, _) in self._found.files.items():
            known = before.get(file)
            if known is not None and known.stamp == stamp != UNSURE:
                self.seen[file] = known
            else:
                stale.append(file)
        restricted = daemon.restrictions(stale) if stale else {}
        for file in stale:
            if restricted.get(file) == "open":
                self.open.add(file)
            elif restricted.get(file) != "block":
                self._read(file, before.get(file))
        self.noticed += before.keys() - self.seen.keys()
        self.was_rewritten = self._is_rewritten(before, stale)

    @property
    def unread(self) -> set[str]:
        return (self._found.files.keys() - self.seen.keys()) | self._found.skipped.keys()

    def is_unknown(self, file: str) -> bool:
        """Whether something keeps us from reading the file. Then it is not taken for deleted."""
        if file in self._found.files:
            return file not in self.seen
        return any(is_under(file, path) for path in self._found.skipped)

    def modified(self, file: str) -> float | None:
        state = self._found.files.get(file)
        return state.modified if state else None

    def answers_to(self, file: str) -> bool:
        """Whether the name leads somewhere, as on a Mac it does also in another case."""
        return os.path.lexists(self._root / file)

    def content(self, id: Id) -> bytes | None:
        if id not in self._files_by_id:
            return None
        try:
            data = read_file(self._root / self._files_by_id[id])
        except (OSError, TooLarge):
            raise FileChanged from None
        if self._contents.put(data) != id:
            raise FileChanged
        return data

    @functools.cached_property
    def _files_by_id(self) -> dict[Id, str]:
        return {seen.id: file for file, seen in self.seen.items()}

    def _is_rewritten(self, before: dict[str, Seen], stale: list[str]) -> bool:
        """As when a backup is copied over it: most files were written anew, some to no effect."""
        if len(stale) < _MIN_REWRITTEN:
            return False
        settled = {file for file, seen in before.items() if seen.stamp != UNSURE}
        rewritten = settled.intersection(stale)
        is_most = len(rewritten) >= _MIN_REWRITTEN and len(rewritten) > len(settled) / 2
        return is_most and bool(rewritten.difference(self.noticed, self.open))

    def _read(self, file: str, known: Seen | None) -> None:
        if not is_safe(file):
            self.unreadable[file] = "Not every system can take its name. Rename it."
            return
        try:
            data = read_file(self._root / file)
            # In this order: a writer who was at work during the reading is still there, or shows.
            is_open = is_being_written(self._root / file)
            after = (self._root / file).stat()
        except FileNotFoundError:
            raise FileChanged from None  # perhaps by a rename, which the next scan will show
        except OSError as error:
            self.unreadable[file] = f"It cannot be read: {error.strerror}."
        except TooLarge as error:
            self.unreadable[file] = str(error)
        else:
            stamp, modified = self._found.files[file]
            if is_open or (after.st_mtime, after.st_size) != (modified, len(data)):
                self.open.add(file)
                return
            id = self._contents.put(data)
            if known and known.id == id:
                self.seen[file] = replace(known, stamp=stamp)
            else:
                seen = inspect(file, data, stamp)
                if known and not (seen.is_whole or seen.secrets):  # a held file stays so meanwhile
                    seen = replace(seen, secrets=known.secrets)
                self.seen[file] = seen
                self.noticed.append(file)
