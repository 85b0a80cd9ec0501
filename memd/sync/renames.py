"""Telling which new file is an old one under another name."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from memd.records.files import is_record
from memd.records.names import fold, original_of
from memd.sync.ledger import Id

MIN_LIKENESS = 0.6
_MAX_FILES_PER_LINE = 20  # a line that more files hold is boilerplate, and says nothing
_MAX_COMPARED_BYTES, _BYTES_PER_LINE = 2**28, 200  # of memory; the files past it are not compared


def find_renames(
    gone: Mapping[str, Id], new: Mapping[str, Id], content: Callable[[Id], bytes | None]
) -> dict[str, str]:
    """The new name of each file in `gone` that has one. No name is given twice."""
    if not gone or not new:
        return {}
    sources = {file: id for file, id in sorted(gone.items()) if is_record(file)}
    targets = {f: id for f, id in sorted(new.items()) if is_record(f) and not original_of(f)}
    renames = _exact(sources, targets)
    for source, target in renames.items():
        del sources[source], targets[target]
    if sources and targets:
        renames |= _similar(_lines_of(sources, content), _lines_of(targets, content))
    return renames


def _exact(sources: Mapping[str, Id], targets: Mapping[str, Id]) -> dict[str, str]:
    renames: dict[str, str] = {}
    # Among files of equal content, those with a like name pair first.
    names: tuple[Callable[[str], str], ...] = (posixpath.basename, fold, lambda file: "")
    for name_of in names:
        free = defaultdict(list)
        for target in sorted(targets.keys() - renames.values(), reverse=True):
            free[targets[target], name_of(target)].append(target)
        for source, id in sources.items():
            if source not in renames and (matches := free.get((id, name_of(source)))):
                renames[source] = matches.pop()
    return renames


def _similar(old: dict[str, set[bytes]], new: dict[str, set[bytes]]) -> dict[str, str]:
    holders = defaultdict(list)
    for target, lines in new.items():
        for line in lines:
            holders[line].append(target)
    pairs = []
    for source, lines in old.items():
        telling = (holders[line] for line in lines if len(holders[line]) <= _MAX_FILES_PER_LINE)
        for target, _ in Counter(file for files in telling for file in files).most_common(3):
            likeness = 2 * _weight(lines & new[target]) / (_weight(lines) + _weight(new[target]))
            # A short record that gained lines, such as a header, is still that record.
            if likeness >= MIN_LIKENESS or lines <= new[target]:
                pairs.append((-likeness, source, target))
    renames: dict[str, str] = {}
    taken = set()
    for _, source, target in sorted(pairs):
        if source not in renames and target not in taken:
            renames[source] = target
            taken.add(target)
    return renames


def _lines_of(
    files: Mapping[str, Id], content: Callable[[Id], bytes | None]
) -> dict[str, set[bytes]]:
    lines, room = {}, _MAX_COMPARED_BYTES // 2
    for file, id in files.items():
        data = content(id) or b""
        if (size := len(data) + _BYTES_PER_LINE * max(map(data.count, (b"\n", b"\r")))) <= room:
            room -= size
            lines[file] = {line.strip() for line in data.splitlines()} - {b"", b"---"}
    return lines


def _weight(lines: set[bytes]) -> int:
    return sum(map(len, lines))
