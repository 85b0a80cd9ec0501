"""Putting a round's results on disk. This runs in the daemon."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from memd.errors import MemdError, StaleRevision
from memd.records.open_files import is_being_written
from memd.records.trash import Trash
from memd.records.writer import StoreWriter, Transform
from memd.sync.jobs import Write, WriteReport
from memd.sync.ledger import id_of

_THREADS = 8


def write_groups(writer: StoreWriter, groups: list[list[Write]]) -> WriteReport:
    """Does the writes of each group in order, up to one that fails or finds its file changed."""
    report = WriteReport()

    def write_group(group: list[Write]) -> None:
        for write in group:
            try:
                if is_being_written(writer.root / write.file):
                    report.open.append(write.file)
                    return
                edit(write.file, _replacement(write))
            except StaleRevision:
                return
            except (OSError, MemdError) as error:
                cause = getattr(error, "strerror", None) or str(error).rstrip(".")
                report.failed[write.file] = f"The team's version cannot be written: {cause}."
                return
            report.done.append(write.file)
            if write.new is None:
                _remove_empty_folders(writer.root, write.file)

    deletes = any(write.new is None for group in groups for write in group)
    with writer.batch() as edit:
        # A join is mostly waiting for fsync, and the disk takes several at once as fast as one.
        if len(groups) > _THREADS and not deletes:
            with ThreadPoolExecutor(_THREADS) as threads:
                list(threads.map(write_group, groups))
        else:
            for group in groups:
                write_group(group)
    return report


def forgotten(trash: Trash, files: list[str], since_ns: int) -> list[str]:
    """Those of the files that `memd forget` took away since then."""
    found = []
    for file in files:
        versions = trash.versions(file)
        if versions and versions[0].reason == "forgotten" and versions[0].time_ns > since_ns:
            found.append(file)
    return found


def _replacement(write: Write) -> Transform:
    def change(old: bytes | None) -> bytes | None:
        if id_of(old) != write.old:
            raise StaleRevision(write.file)
        return write.new

    return change


def _remove_empty_folders(root: Path, file: str) -> None:
    with suppress(OSError):  # at the first folder that is not empty
        for folder in (root / file).parents[: file.count("/")]:
            folder.rmdir()
