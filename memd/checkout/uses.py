"""Which symbols the code of a checkout still holds. A file is read again only once it changes."""

from collections.abc import Iterable, Mapping

from memd.checkout.definitions import is_source, may_hold_code, used_in
from memd.checkout.files import MAX_FILE_BYTES, content_of
from memd.checkout.git import Git
from memd.search.priority import yield_to_queries

_BLOBS_AT_ONCE = 200
_MAX_SOURCE_BYTES = 32 * 2**20  # generated code is large, and is code all the same


class Uses:
    def __init__(self) -> None:
        self._sought: frozenset[bytes] = frozenset()
        self._found: dict[tuple[str, str], frozenset[bytes]] = {}  # by a file's path and version

    def unused(self, git: Git, versions: Mapping[str, str], symbols: set[str]) -> set[str] | None:
        """`None` if some files are neither on the disk nor in the clone, and may hold any."""
        sought = frozenset(symbol.encode() for symbol in symbols)
        if not sought <= self._sought:
            self._sought, self._found = sought | self._sought, {}
        found, left_out = {}, []
        for file in versions.items():
            if file in self._found:
                found[file] = self._found[file]
            elif not may_hold_code(file[0]):
                found[file] = frozenset()
            elif (source := content_of(git.root, file[0], _max_bytes(file[0]))) is None:
                left_out.append(file)
            else:
                found[file] = used_in(file[0], source, self._sought)
                yield_to_queries()
        found.update(self._in_blobs(git, left_out))
        self._found = found
        if len(found) < len(versions):
            return None
        return {symbol.decode() for symbol in sought.difference(*found.values())}

    def _in_blobs(
        self, git: Git, files: list[tuple[str, str]]
    ) -> Iterable[tuple[tuple[str, str], frozenset[bytes]]]:
        """For the files that a sparse checkout leaves out."""
        for start in range(0, len(files), _BLOBS_AT_ONCE):
            batch = files[start : start + _BLOBS_AT_ONCE]
            sources = git.blob_contents(blob for _, blob in batch)
            for path, blob in batch:
                if blob not in sources:
                    return
                yield (path, blob), used_in(path, sources[blob], self._sought)


def _max_bytes(path: str) -> int:
    return _MAX_SOURCE_BYTES if is_source(path) else MAX_FILE_BYTES
