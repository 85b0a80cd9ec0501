"""Past changes to records: what their sources say of them, and taking them back."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from memd.api.sync import Action, Undone
from memd.errors import MemdError, Refused, StaleRevision
from memd.records.files import is_record, is_verdict
from memd.records.merge import merge
from memd.records.privacy import privacy_of
from memd.records.writer import Transform
from memd.stores.store import Store, Swap


class PastChange(NamedTuple):
    time: float
    file: str
    action: Action
    author: str | None
    before: str | None  # the source's keys to the two versions; `None` stands for no file
    after: str | None
    old_file: str | None = None  # of a rename
    rev: str = ""
    is_current: bool = False  # the record is still as this change left it


class ChangeQuery(NamedTuple):
    limit: int
    since: float = 0
    authors: Sequence[str] | None = None
    file: str | None = None

    def takes(self, change: PastChange) -> bool:
        return change.time >= self.since and (self.authors is None or change.author in self.authors)


class ChangeSource(Protocol):
    def newest(self, store: Store, query: ChangeQuery) -> list[PastChange]: ...

    def counts(self, store: Store, query: ChangeQuery, bounds: Sequence[float]) -> list[int]:
        """How many changes lie between each two bounds, up to the query's limit."""

    def authors(self, store: Store) -> set[str]: ...

    def has_versions(self, store: Store, change: PastChange) -> bool: ...

    def versions_of(self, store: Store, change: PastChange) -> tuple[bytes | None, bytes | None]:
        """Before and after. It raises `NotFound` unless it `has_versions`."""


class TeamChanges(ChangeSource, Protocol):
    def accounted_for(self, store: Store, changes: Sequence[PastChange]) -> list[PastChange]:
        """Those of the changes to the folder that history tells of, too."""

    def holds(self, store: Store, files: Iterable[str]) -> set[str]:
        """Those of the files of which the team has some version."""

    def without_arrivals(self, store: Store, swaps: Sequence[Swap]) -> Sequence[Swap]:
        """Leaves out those that sync itself has written."""

    def lacks_history(self, store: Store) -> bool: ...


class FileVersions(NamedTuple):
    file: str
    before: bytes | None
    after: bytes | None


def take_back(store: Store, changes: Iterable[FileVersions], by_person: bool) -> Undone:
    """A rename is given as its two names."""
    result: Undone = {"restored": [], "removed": [], "failed": []}
    still_there: set[bytes] = set()  # under the name that a rename gave them
    # Records go before the catalogs that list them, and new names before old ones.
    ordered = sorted(changes, key=lambda c: (not is_record(c.file), c.before is not None))
    homeless = {c.before for c in ordered if c.after is None and _is_taken(store, c)}
    for file, before, after in ordered:
        if (after is None and before in still_there) or (before is None and after in homeless):
            continue
        taking_back = _taking_back(file, before, after)
        try:
            present = store.bytes_of(file)
            if is_verdict(file) or taking_back(present) == present:
                continue
            entry = store.edit(file, taking_back, by_person)
        except (MemdError, OSError) as error:
            result["failed"].append({"id": store.index.id_of(file), "error": str(error)})
            if after is not None and before is None:
                still_there.add(after)
        else:
            result["removed" if before is None else "restored"].append(entry)
    return result


def _is_taken(store: Store, change: FileVersions) -> bool:
    """Whether a name that went has other content by now. A rename from it must then stay."""
    try:
        return store.bytes_of(change.file) not in (None, change.before)
    except (MemdError, OSError):
        return True


def _taking_back(file: str, before: bytes | None, after: bytes | None) -> Transform:
    """What was edited since is kept, and nothing of it is guessed at."""

    def change(present: bytes | None) -> bytes | None:
        if present in (before, after):
            return before
        merged = None
        if present is not None and before is not None and after is not None:
            merged = merge(file, after, present, before)
        if merged is None:
            raise StaleRevision("It has changed since, and is left as it is. See `memd history`.")
        if present and privacy_of(present) and not privacy_of(merged):
            raise Refused("That would lift its privacy, and share what was written since. Edit it.")
        return merged

    return change
