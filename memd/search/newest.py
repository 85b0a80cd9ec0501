"""A store's records in the order of their last edits: all, by tag and by author.

It is built when first asked, and then mended from the files that were marked since. So a page of
records costs the same in a store of any size.
"""

import bisect
import threading
from collections.abc import Callable, Collection, Iterable
from typing import Literal, NamedTuple

Group = tuple[Literal["all", "tag", "author"], str]
ALL: Group = ("all", "")

_MAX_MARKED = 2000  # beyond that, sorting anew is as quick


class Row(NamedTuple):
    rank: float  # the time of the last edit, negated
    file: str
    author: str | None
    tags: tuple[str, ...]

    def groups(self) -> list[Group]:
        groups = [ALL]
        for tag in self.tags:
            groups.append(("tag", tag))
        if self.author:
            groups.append(("author", self.author))
        return groups


class NewestFirst:
    """Readers hold the index's lock. Any thread may `mark`."""

    def __init__(self, files: Callable[[], Iterable[str]], row_of: Callable[[str], Row | None]):
        self._files, self._row_of = files, row_of
        self._rows: dict[str, Row] = {}
        self._groups: dict[Group, list[Row]] = {}
        self._marked: set[str] | None = None  # `None` stands for all
        self._marking = threading.Lock()

    def mark(self, files: Collection[str] | None = None) -> None:
        """These files, or all, may have come or gone, or have another time, author or tags."""
        with self._marking:
            if (
                self._marked is None
                or files is None
                or len(self._marked) + len(files) > _MAX_MARKED
            ):
                self._marked = None
            else:
                self._marked.update(files)

    def groups(self) -> dict[Group, list[Row]]:
        with self._marking:
            marked, self._marked = self._marked, set()
        if marked is None:
            self._build()
        for file in marked or ():
            self._mend(file)
        return self._groups

    def _build(self) -> None:
        shared: dict[tuple[str, ...], tuple[str, ...]] = {}  # tags take more memory than the rest
        rows = sorted(
            Row(rank, file, author, shared.setdefault(tags, tags))
            for rank, file, author, tags in filter(None, map(self._row_of, self._files()))
        )
        self._rows, self._groups = {row.file: row for row in rows}, {}
        for row in rows:
            for group in row.groups():
                self._groups.setdefault(group, []).append(row)

    def _mend(self, file: str) -> None:
        if old := self._rows.pop(file, None):
            for group in old.groups():
                rows = self._groups[group]
                del rows[bisect.bisect_left(rows, old)]
                if not rows:
                    del self._groups[group]
        if new := self._row_of(file):
            self._rows[file] = new
            for group in new.groups():
                bisect.insort(self._groups.setdefault(group, []), new)
