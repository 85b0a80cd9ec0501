"""The private bare repository of a store: memd's copy of the remote's branch."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from dulwich.object_format import SHA1
from dulwich.object_store import DiskObjectStore
from dulwich.objects import ObjectID
from dulwich.pack import OFS_DELTA, Pack
from dulwich.repo import Repo

from memd.records.files import write_atomic
from memd.sync.git.deltas import history_objects
from memd.sync.git.objects import Objects
from memd.sync.git.packs import HISTORY_PACK
from memd.sync.git.unpacking import BLOB
from memd.sync.ledger import Id

# One pack holds all history up to the join or the last upkeep. Whatever else takes room is litter.
_MIN_LITTER_BYTES = 256 * 2**10
_MAX_PACKS = 30
_BLOCK_BYTES = 4096


class Repository:
    """Only the holder of the store's lock may open it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        if not (path / "objects/pack").is_dir():
            draft = path.with_suffix(".new")
            for folder in (draft, path):
                shutil.rmtree(folder, ignore_errors=True)
            Repo.init_bare(draft, mkdir=True, default_branch=b"main").close()
            draft.rename(path)
        # A killed worker leaves drafts behind, and dulwich's lock on the index of a fetched pack.
        for pattern in ("objects/tmp_*", "objects/pack/*.lock"):
            for leftover in path.glob(pattern):
                leftover.unlink()
        self.objects = Objects(DiskObjectStore(path / "objects"))

    def close(self) -> None:
        self.objects.close()

    def needs_upkeep(self) -> bool:
        history, litter = self._files()
        size = sum(path.stat().st_size for path in history)
        wasted = sum(max(path.stat().st_size, _BLOCK_BYTES) for path in litter)
        packs = sum(path.suffix == ".pack" for path in litter)
        return wasted > max(_MIN_LITTER_BYTES, size / 2) or packs > _MAX_PACKS

    def upkeep(self, tip: Id | None, blobs: Iterable[Id], *, afresh: bool) -> None:
        """Leaves the history of `tip` as one pack of deltas, and `blobs`. All else is deleted.

        New commits are appended to the last such pack, unless `afresh` says that it holds some
        that are history no longer.
        """
        old_files = [path for paths in self._files() for path in paths]
        with self._history_pack(afresh) as old:
            known = _Packed(old)
            commits = self.objects.commits_after(known, tip) if tip else []
            packed = history_objects(self.objects, commits, known.depth_of)
            path = self.objects.add_pack(packed, HISTORY_PACK, extending=old)
        kept = {path, path.with_suffix(".idx")}
        with _pack_at(path) as new:
            for id in set(blobs):
                if ObjectID(id) not in new and id in self.objects:
                    self.objects.add_loose(self.objects.raw(id, BLOB))
                    kept.add(self.objects.loose_path(id))
        if tip:  # memd does not read it, but with it plain git can
            write_atomic(self._path / "refs/heads/main", tip + b"\n")
        self.objects.close()
        # An index goes before its pack, so that a crash leaves no half of one in use.
        for file in sorted(set(old_files) - kept, key=lambda file: file.suffix != ".idx"):
            file.unlink()
        for folder in self.objects.folder.glob("??"):
            if not os.listdir(folder):
                folder.rmdir()

    @contextmanager
    def _history_pack(self, afresh: bool) -> Iterator[Pack | None]:
        indexes = [] if afresh else self.objects.folder.glob(f"pack/{HISTORY_PACK}*.idx")
        with ExitStack() as stack:
            yield max((stack.enter_context(_pack_at(p)) for p in indexes), key=len, default=None)

    def _files(self) -> tuple[list[Path], list[Path]]:
        history = list(self.objects.folder.glob(f"pack/{HISTORY_PACK}*"))
        others = (path for path in self.objects.folder.glob("*/*") if path not in history)
        return history, [path for path in others if path.parent.name != "info"]


def _pack_at(path: Path) -> Pack:
    return Pack(str(path.with_suffix("")), object_format=SHA1)


class _Packed:
    def __init__(self, pack: Pack | None) -> None:
        self._pack = pack

    def __contains__(self, id: object) -> bool:
        return self._pack is not None and isinstance(id, bytes) and ObjectID(id) in self._pack

    def depth_of(self, id: Id) -> int | None:
        if self._pack is None or id not in self:
            return None
        offset, depth = self._pack.index.object_offset(ObjectID(id)), 0
        while (entry := self._pack.data.get_unpacked_object_at(offset)).pack_type_num == OFS_DELTA:
            assert isinstance(entry.delta_base, int)
            offset, depth = offset - entry.delta_base, depth + 1
        return depth
