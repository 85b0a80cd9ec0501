"""Putting a round's results on disk. This runs in the daemon, beside its other writers."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from memd.errors import MemdError, StaleRevision
from memd.records.files import inside, read_if_present
from memd.records.trash import Trash, swap
from memd.sync.jobs import Write, Written
from memd.sync.ledger import blob_id

_THREADS = 8


def write_moves(root: Path, trash: Trash, moves: list[list[Write]]) -> Written:
    """Does the writes of each move in order, up to one that fails or finds its file changed."""
    written = Written()

    def write_move(move: list[Write]) -> None:
        for write in move:
            try:
                _write(root, trash, write)
            except StaleRevision:
                return
            except (OSError, MemdError) as error:
                cause = getattr(error, "strerror", None) or str(error).rstrip(".")
                written.failed[write.file] = f"The team's version cannot be written: {cause}."
                return
            written.done.append(write.file)

    # A join is mostly waiting for fsync, and the disk takes several at once as fast as one.
    if len(moves) > _THREADS and all(write.new is not None for move in moves for write in move):
        with ThreadPoolExecutor(_THREADS) as threads:
            list(threads.map(write_move, moves))
    else:
        for move in moves:
            write_move(move)
    return written


def forgotten(trash: Trash, files: list[str], since_ns: int) -> list[str]:
    """Those of the files that `memd forget` took away since then."""

    def was_forgotten(file: str) -> bool:
        versions = trash.versions(file)
        return (
            bool(versions) and versions[0].reason == "forgotten" and versions[0].time_ns > since_ns
        )

    return list(filter(was_forgotten, files))


def _write(root: Path, trash: Trash, write: Write) -> None:
    path = inside(root, write.file)
    old = read_if_present(path)
    if (None if old is None else blob_id(old)) != write.old:
        raise StaleRevision(write.file)
    swap(root, write.file, old, write.new, trash, "deleted" if write.new is None else "replaced")
    if write.new is None:
        with suppress(OSError):  # at the first folder that is not empty
            for folder in path.parents[: write.file.count("/")]:
                folder.rmdir()
