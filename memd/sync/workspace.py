"""A store's private state, open for one job and locked against every other worker."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from memd.sync import ledger
from memd.sync.git.commits import record_history, tree_of
from memd.sync.git.limits import Oversized
from memd.sync.git.objects import Objects
from memd.sync.git.remote import Deadline, Remote
from memd.sync.git.repository import Repository
from memd.sync.git.trees import Listing, list_tree
from memd.sync.git.unpacking import BLOB
from memd.sync.history_index import HISTORY_FILE, HistoryIndex
from memd.sync.ledger import LEDGER_FILE, Id, Ledger

REPOSITORY_FOLDER = "repo.git"


@dataclass
class Workspace:
    folder: Path
    repository: Repository
    history: HistoryIndex

    @property
    def objects(self) -> Objects:
        return self.repository.objects

    def fetch(self, remote: Remote) -> Id | None:
        if last := self.history.tip:
            self.objects.commit(last)  # so that damage shows here, and not as the remote's fault
        tip = remote.fetch(self.objects, self.history, self.history.landmarks())
        record_history(self.objects, self.history, tip)
        return tip

    def fetch_recent(self, remote: Remote, depth: int) -> Id | None:
        """Gets the tip of an unknown branch. It enters the index only if all history has come."""
        tip = remote.fetch(self.objects, (), [], depth)
        if tip and self.objects.has_history_of(tip):
            record_history(self.objects, self.history, tip)
        return tip

    def blob(self, id: Id) -> bytes | None:
        """`None` also for one that is oversized."""
        with suppress(Oversized):
            return self.objects.read(id, BLOB) if id in self.objects else None
        return None

    def listing(self, commit: Id | None) -> Listing:
        return list_tree(self.objects, tree_of(self.objects, commit))

    def upkeep(self) -> None:
        state = ledger.load(self.folder / LEDGER_FILE, Ledger)
        if state.tip != self.history.tip:
            return  # the next round must first see what became of the ledger's tip
        needed = list(state.bases.values())
        if state.intent:
            for group in state.intent.groups:
                needed += [change.ours for change in group.changes if change.ours]
        self.repository.upkeep(state.tip, needed, afresh=state.purge)
        if state.purge:
            state.purge = False
            ledger.save(self.folder / LEDGER_FILE, state)


@contextmanager
def opened(folder: Path, deadline: Deadline, *, afresh: bool = False) -> Iterator[Workspace]:
    """With `afresh`, all that can be fetched again is thrown away first."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(folder / "lock", "ab") as lock:
        with deadline():  # the worker of a daemon that died may still be pushing
            fcntl.flock(lock, fcntl.LOCK_EX)
        if afresh:
            for file in folder.glob(f"{HISTORY_FILE}*"):
                file.unlink()
            shutil.rmtree(folder / REPOSITORY_FOLDER, ignore_errors=True)
        with (
            closing(HistoryIndex(folder / HISTORY_FILE)) as history,
            closing(Repository(folder / REPOSITORY_FOLDER)) as repository,
        ):
            yield Workspace(folder, repository, history)
