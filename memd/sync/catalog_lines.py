"""Which lines of a catalog may go out: those whose targets are all shared records.

The team's catalog is ours without the other lines, and they are put back into whatever comes in.
"""

import functools
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from memd.records import header
from memd.records.catalogs import INDEX_COLUMNS, MEMORY_HEADING
from memd.records.encoding import decode, lines_of, newline_of
from memd.records.entries import Entry, Reference, definitions_in, entries_in, references_in
from memd.records.files import is_markdown
from memd.records.merge.lines import merge_lines
from memd.records.names import fold
from memd.records.record import stem_of

# As in `MEMORY copy.md`, `MEMORY.old.md` and `Copy of INDEX.md`.
_NAME_OF_A_COPY = re.compile(
    r"(?:.*[ _-])?(?:MEMORY|INDEX)(?:[ .(~].*|[_-]?(?:\d.*|bak|backup|copy|old))?|(?i:memory)",
    re.DOTALL,
)
_MAX_HEADING_LEVEL = 6


class Obstacle(NamedTuple):
    """Why an entry stays here."""

    target: str
    is_record: bool  # one that stays here; else the target is no record that this machine knows
    is_excused: bool = False  # such a target, to which a link may go out all the same


class Targets:
    """What the references of a store's catalogs mean."""

    def __init__(
        self, root: str, names: Mapping[str, Collection[str]], is_shared: Callable[[str], bool]
    ) -> None:
        """`names` has each file that is known, with what else it is called."""
        self._root = root
        self._names = names
        self.is_shared = is_shared

    def obstacle(self, catalog: str, reference: Reference) -> Obstacle | None:
        target, kind = reference
        path = self._path_of(catalog, target)
        files = self._by_path.get(_key(path), [])
        namesakes = self._by_name.get(_key(posixpath.basename(target)), [])
        if kind in ("name", "label"):
            files = [*files, *namesakes, *self._by_name.get(_key(target), [])]
        elif kind == "mention" and not files:
            files = namesakes
        elif not files:  # a shared record in another folder says nothing of the one that is meant
            files = [file for file in namesakes if not self.is_shared(file)]
        if kept := next((file for file in files if not self.is_shared(file)), None):
            return Obstacle(kept, is_record=True)
        if files or kind == "label" or (kind == "mention" and self._is_a_projects_file(path)):
            return None
        return Obstacle(target, is_record=False)

    def _path_of(self, catalog: str, target: str) -> str:
        if target.startswith("/"):
            return posixpath.normpath(target).removeprefix(self._root).lstrip("/")
        return posixpath.normpath(posixpath.join(posixpath.dirname(catalog), target))

    def _is_a_projects_file(self, path: str) -> bool:
        """Such as `README.md`, or one in a folder that the store does not have."""
        return stem_of(path).isupper() or posixpath.dirname(path) not in self._folders

    @functools.cached_property
    def _folders(self) -> set[str]:
        return {"", *map(posixpath.dirname, self._names)}

    @functools.cached_property
    def _by_path(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for file in self._names:
            files.setdefault(_key(file), []).append(file)
        return files

    @functools.cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for file, names in self._names.items():
            for name in (posixpath.basename(file), *names):
                files.setdefault(_key(name), []).append(file)
        return files


def unshared_lines(
    file: str, text: str, team_has: str, targets: Targets, allowed: Collection[str]
) -> dict[int, Obstacle]:
    """The lines that must stay here, by their number. Those that the team has already need not.

    A link to no known record is no obstacle if it is `allowed`, or the team has such a link.
    """
    lines = lines_of(text)
    shared = {line.strip() for line in lines_of(team_has)}
    hidden: dict[int, Obstacle] = {}

    def excuses(target: str) -> bool:
        return target in allowed or target in _targets_in(team_has)

    for entry, obstacle in _obstacles(file, lines, shared, targets, excuses):
        if not obstacle.is_excused:
            for number in entry.lines:
                if lines[number].strip() not in shared:
                    hidden.setdefault(number, obstacle)
    return hidden


def copied_lines(
    file: str, text: str, team_has: str, targets: Targets, hidden: Collection[str]
) -> set[str]:
    """The lines of a record that are those of a catalog, and would not go out in one.

    A record's own links to others are its words, and do not count.
    """
    is_named_so = bool(_NAME_OF_A_COPY.fullmatch(stem_of(file)))
    signs = (INDEX_COLUMNS, f"{MEMORY_HEADING}\n", f"{MEMORY_HEADING}\r")
    is_copy = is_named_so or any(sign in text for sign in signs)
    if not (is_copy or "[" in text or hidden):
        return set()
    lines, has_header = lines_of(text), bool(header.split(text).opening)
    shared = {line.strip() for line in lines_of(team_has)}
    copied = set()
    obstacles = _obstacles(file, lines, shared, targets, lambda t: t in _targets_in(team_has))
    for entry, obstacle in obstacles:
        own = {lines[number].strip() for number in entry.lines} - shared
        is_listed = entry.starts_with_link and " " in entry.text and not has_header
        if obstacle.is_record:
            counts = is_copy or is_listed
        else:
            counts = is_named_so and is_listed and not obstacle.is_excused
        if counts or any(line in hidden for line in own):
            copied |= own
    return copied


def with_hidden_lines(on_disk: bytes, ours: bytes, result: bytes) -> bytes:
    """The catalog `result`, with the lines put back that `on_disk` has more than `ours`."""
    decoded = decode(result or on_disk)  # in any other form, it would seem to be edited
    newline = newline_of(decoded.text)
    texts = (decode(data).text for data in (ours, on_disk, result))
    sides = ([line.rstrip("\r\n") + newline for line in lines_of(text)] for text in texts)
    return decoded.encode("".join(merge_lines(*sides, keep_both=True)))


def _obstacles(
    file: str, lines: list[str], shared: set[str], targets: Targets, excuses: Callable[[str], bool]
) -> Iterator[tuple[Entry, Obstacle]]:
    """Each entry's gravest obstacle. One passes it on to what stands under it."""
    entries = entries_in(lines)
    definitions = definitions_in(entries)
    above: list[tuple[Entry, Obstacle | None]] = []
    for entry in entries:
        while above and not _is_under(entry, above[-1][0]):
            above.pop()
        references = set(references_in(entry, definitions))
        own = [
            each._replace(is_excused=not each.is_record and excuses(each.target))
            for each in filter(None, (targets.obstacle(file, each) for each in references))
        ]
        inherited = above[-1][1] if above else None
        gravest = min(filter(None, (*own, inherited)), key=_gravest_first, default=None)
        above.append((entry, gravest))
        if gravest and any(lines[number].strip() not in shared for number in entry.lines):
            yield entry, gravest


def _is_under(entry: Entry, other: Entry) -> bool:
    if other.kind == entry.kind == "heading":
        return entry.text.startswith(other.text[:_MAX_HEADING_LEVEL].split()[0] + "#")
    if other.kind == "heading":
        return not entry.starts_with_link
    return entry.margin > other.margin


def _gravest_first(obstacle: Obstacle) -> tuple[bool, bool, str]:
    return not obstacle.is_record, obstacle.is_excused, obstacle.target


@functools.lru_cache(maxsize=1)
def _targets_in(text: str) -> set[str]:
    entries = entries_in(lines_of(text))
    definitions = definitions_in(entries)
    references = (each for entry in entries for each in references_in(entry, definitions))
    return {target for target, kind in references if kind != "label"}


def _key(name: str) -> str:
    return fold(name.rpartition(".")[0] if is_markdown(name) else name)
