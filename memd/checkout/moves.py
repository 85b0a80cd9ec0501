"""Where a file or a folder has gone, through any chain of renames, committed or not."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import dropwhile

from memd.checkout.definitions import code_in
from memd.checkout.files import PathSet, Status, Tree, content_of
from memd.checkout.git import Git
from memd.checkout.history import History

_MAX_WITNESSES = 30  # files of a folder that are followed
_MAX_COMPARED = 200  # new files that an uncommitted deletion is held against
_MIN_SIMILARITY = 0.5  # as in git


class Moves:
    def __init__(
        self, git: Git, history: History, tree: Tree, status: Status, present: PathSet
    ) -> None:
        self._git, self._history = git, history
        self._tree, self._status, self._present = tree, status, present
        self._new_files = [path for path in status.changed if path not in tree.blobs]
        self._lines: dict[str, Counter[bytes]] = {}

    def destinations(self, paths: Collection[str]) -> dict[str, str]:
        """For those of the missing files and folders that have one."""
        parents = {path.rpartition("/")[0] for path in paths} - self._present.folders
        witnesses = self._last_files_of({*paths, *parents})
        files = self._follow({*paths, *(file for each in witnesses.values() for file in each)})
        folders = {each: _common_move(each, inside, files) for each, inside in witnesses.items()}
        found = {}
        for path in paths:
            parent, _, name = path.rpartition("/")
            if target := files.get(path) or folders.get(path):
                found[path] = target
            elif folders.get(parent) and f"{folders[parent]}/{name}" in self._present.files:
                found[path] = f"{folders[parent]}/{name}"  # it was empty, or was written anew
        return found

    def _last_files_of(self, paths: Collection[str]) -> dict[str, list[str]]:
        """For each folder among the paths, the files that left it last."""
        deletions = self._history.deletions
        last_first = [*sorted(self._status.deleted), *deletions]
        inside: dict[str, list[str]] = {path: [] for path in paths}
        for file in last_first:
            folder = file
            while folder := folder.rpartition("/")[0]:
                if folder in inside and len(inside[folder]) < _MAX_WITNESSES:
                    inside[folder].append(file)
        return {folder: files for folder, files in inside.items() if files}

    def _follow(self, files: set[str]) -> dict[str, str]:
        ends = self._follow_commits(files)
        deleted = [path for path in set(ends.values()) if path in self._status.deleted]
        uncommitted = self._pair_uncommitted(deleted)
        ends = {file: uncommitted.get(end, end) for file, end in ends.items()}
        return {file: end for file, end in ends.items() if end in self._present.files}

    def _follow_commits(self, files: set[str]) -> dict[str, str]:
        """Each file's last name. All chains take each step together, to ask git once for it."""
        history, deletions = self._history, self._history.deletions
        ends = {file: file for file in files}
        steps = {f: deletions[f][0] for f in files if f in deletions and f not in self._tree.blobs}
        while steps:
            history.read_renames(self._git, steps.values())
            next_steps = {}
            for file, place in steps.items():
                renames = history.commits[place].renames or {}
                if (name := ends.pop(file)) not in renames:
                    continue  # it was deleted, and a later file of that name is another
                ends[file] = renames[name]
                later = [other for other in deletions.get(ends[file], ()) if other < place]
                if later:
                    next_steps[file] = later[-1]
            steps = next_steps
        return ends

    def _pair_uncommitted(self, deleted: list[str]) -> dict[str, str]:
        """git itself pairs these only once both are staged."""
        if not self._new_files:
            return {}
        blobs = {path: self._tree.blobs[path] for path in deleted if path in self._tree.blobs}
        contents = self._git.blob_contents(set(blobs.values()))
        pairs = {}
        for path, blob in blobs.items():
            old, name = _lines_in(path, contents.get(blob, b"")), path.rpartition("/")[2]
            namesakes_first = sorted(self._new_files, key=lambda new: not new.endswith(f"/{name}"))
            scores = {
                new: _similarity(old, self._lines_of(new))
                for new in namesakes_first[:_MAX_COMPARED]
            }
            best = max(scores, key=scores.__getitem__)
            if scores[best] >= _MIN_SIMILARITY:
                pairs[path] = best
        return pairs

    def _lines_of(self, path: str) -> Counter[bytes]:
        if path not in self._lines:
            self._lines[path] = _lines_in(path, content_of(self._git.root, path) or b"")
        return self._lines[path]


def _common_move(folder: str, files: list[str], moved: Mapping[str, str]) -> str | None:
    """The folder that most of the surviving files went to, unless few have survived."""
    survivors = [file for file in files if file in moved]
    votes: Counter[str] = Counter()
    for file in survivors:
        between = file.removeprefix(folder).rpartition("/")[0]
        parent = moved[file].rpartition("/")[0]
        if parent.endswith(between):
            votes[parent.removesuffix(between)] += 1
    for target, count in votes.most_common(1):
        if 2 * count > len(survivors) and 3 * count >= len(files):
            return target or None
    return None


def _lines_in(path: str, content: bytes) -> Counter[bytes]:
    """The bytes that each distinct line takes up, without a licence that any file may open with."""
    weights: Counter[bytes] = Counter()
    lines = map(bytes.strip, content.splitlines())
    for line in dropwhile(lambda line: not code_in(path, line).strip(), lines):
        weights[line] += len(line)
    return weights


def _similarity(one: Counter[bytes], other: Counter[bytes]) -> float:
    shared = sum(min(one[line], other[line]) for line in one.keys() & other.keys())
    return shared / max(one.total(), other.total(), 1)
