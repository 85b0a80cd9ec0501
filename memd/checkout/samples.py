"""A few lines by which a branch's work can be recognised, whatever commits bring it."""

from collections.abc import Iterable, Mapping
from itertools import chain, zip_longest
from typing import AnyStr, NamedTuple

from memd.checkout.files import content_of
from memd.checkout.git import PLAIN_DIFF, Git, changes_in
from memd.checkout.marks import Sample, file_digest, line_digest

_SAMPLES = 6
_MAX_FILES = 20
_TELLING_BYTES = 12  # a shorter line, such as `} else {`, may come with any work
_NO_BLOB = frozenset("0")


class _Edit(NamedTuple):
    path: str
    old: bytes | None
    new: bytes | None


def sample_checkout(git: Git, base: str, changed: Iterable[str] = ()) -> tuple[Sample, ...]:
    """Of all that the working files have beyond a commit. `changed` adds untracked ones."""
    raw = git.run_on_files("diff-index", "--raw", "-z", "--no-renames", *PLAIN_DIFF, base, "--")
    blobs = {change.path: change.old_blob for _, change in changes_in(raw)}
    paths = _spread(list(blobs))
    old = git.blob_contents(_existing(blobs[path] for path in paths))
    edits = [_Edit(path, old.get(blobs[path]), content_of(git.root, path)) for path in paths]
    # An untracked file is as often a scrap as a part of the work, and its lines may be secret.
    untracked = [_Edit(path, None, b"") for path in changed if path not in blobs]
    return _choose(edits) or _choose(untracked[:_MAX_FILES])


def sample_commits(git: Git, base: str, tip: str) -> tuple[Sample, ...]:
    raw = git.run("diff-tree", "-r", "--raw", "-z", "--no-renames", *PLAIN_DIFF, base, tip, "--")
    by_path = {change.path: change for _, change in changes_in(raw)}
    changes = [by_path[path] for path in _spread(list(by_path))]
    contents = git.blob_contents(_existing(b for c in changes for b in (c.old_blob, c.blob)))
    return _choose([_Edit(c.path, contents.get(c.old_blob), contents.get(c.blob)) for c in changes])


def digests_in(content: bytes | None) -> set[str]:
    """An empty line stands for the file itself."""
    return set() if content is None else set(map(line_digest, {b"", *content.splitlines()}))


def are_mostly_in(samples: tuple[Sample, ...], lines: Mapping[str, set[str]]) -> bool:
    """Not all of them, since a review changes some. `lines` goes by the digests of files."""
    held = sum((s.line in lines[s.file]) == s.is_added for s in samples if s.file in lines)
    return held > 0 and 2 * held >= len(samples)


def _choose(edits: list[_Edit]) -> tuple[Sample, ...]:
    """Files take turns. What is taken away proves little, and counts only if nothing is added."""
    for is_added in (True, False):
        by_file = []
        for path, old, new in edits:
            lines = _only_in(new, old) if is_added else _only_in(old, new)
            by_file.append([Sample(is_added, file_digest(path), line_digest(x)) for x in lines])
        if samples := [sample for sample in chain(*zip_longest(*by_file)) if sample]:
            return tuple(samples[:_SAMPLES])
    return ()


def _only_in(content: bytes | None, other: bytes | None) -> list[bytes]:
    if content is None:
        return []
    known = {b"".join(line.split()) for line in (other or b"").splitlines()}
    lines = dict.fromkeys(b"".join(line.split()) for line in content.splitlines())
    own = [line for line in lines if line and line not in known]
    telling = [line for line in own if len(line) >= _TELLING_BYTES]
    # A file's name proves little, so it stands in only where there are no lines.
    return _spread(telling or own, _SAMPLES) or ([b""] if other is None else [])


def _spread(items: list[AnyStr], most: int = _MAX_FILES) -> list[AnyStr]:
    return items[:: max(1, len(items) // most)][:most]


def _existing(blobs: Iterable[str]) -> set[str]:
    return {blob for blob in blobs if set(blob) != _NO_BLOB}
