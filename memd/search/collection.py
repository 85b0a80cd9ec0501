"""A searchable set of documents, cached on disk: one per store and per code root.

The rules it keeps:
- It is a cache. Whatever is missing, damaged or of another format is thrown away and built again.
- A query that holds `lock` sees one consistent state; an update holds it only to swap.
- The tables are written last, with a checkpoint of the keyword indexes that exposes a torn update.
"""

import shutil
import threading
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple

import structlog

from memd.errors import StorageError
from memd.records.scan import FileState
from memd.search.damage import CacheDamaged, reports_damage
from memd.search.documents import Document as Document
from memd.search.documents import Documents, pack
from memd.search.documents import M as M
from memd.search.keywords import KeywordIndex
from memd.search.passages import Analysed, Passage
from memd.search.priority import yield_to_queries
from memd.search.tables import Tables, passage_key, split_key

if TYPE_CHECKING:
    from memd.search.vectors import Vectors

log = structlog.get_logger()

FORMAT = 5  # raise it when terms, passages or tables change
_TABLES = "tables.sqlite"
_MAX_PREVIEWED = 200  # passages
_MIN_FREE_BYTES = 8 * 2**20


class Update(NamedTuple, Generic[M]):
    file: str
    state: FileState
    revision: str
    meta: M
    content: Analysed | None  # None: the content is as indexed, and only `state` moved


def drop_others(parent: Path, kept: Container[Path]) -> None:
    """Removes old collections, and nothing else: MEMD_CACHE_PATH may hold a user's own `code/`."""
    for folder in parent.glob("*/"):
        if folder not in kept and (folder / _TABLES).exists() and (folder / "passages").is_dir():
            shutil.rmtree(folder, ignore_errors=True)


class Collection(Generic[M]):
    """`format` is the version of what the owner puts in. One thread updates at a time."""

    def __init__(self, folder: Path, meta: type[M], format: int) -> None:
        self.folder = folder
        self.lock = threading.RLock()
        self.by_file: Documents[str, M] = Documents(meta)
        self.by_id: Documents[int, M] = Documents(meta)
        self.changes = 0  # counts up whenever a document comes or goes
        self.vectors: Vectors | None = None  # the embedder's to set
        self.on_change: Callable[[Sequence[int], Sequence[int]], None] | None = None
        self.rebuild: Callable[[str], None] = self.reset  # whoever feeds it also fills it again
        self._format = f"{FORMAT}.{format}"
        self._next_id = 1
        try:
            self._open()
        except CacheDamaged as damage:
            self.reset(str(damage))

    def documents(self) -> Iterator[Document[M]]:
        return self.by_file.each()

    def passages(self, document: Document[M], first: int = 0, count: int = 0) -> list[Passage]:
        """A run of a document's passages; by default, all."""
        return self.tables.passages(passage_key(document.id, first), count or document.passages)

    def apply(self, updates: Iterable[Update[M]], removed: Iterable[str] = ()) -> None:
        """Adds, replaces and removes documents. All of it is searchable on return."""
        if self._free_bytes() < _MIN_FREE_BYTES:
            raise StorageError(f"The disk of {self.folder} is full, so the index is behind.")
        gone = [self.by_file[file] for file in removed if file in self.by_file]
        added: list[tuple[Document[M], Analysed]] = []
        touched = []
        for file, (stamp, modified), revision, meta, content in updates:
            old = self.by_file.get(file)
            if content is not None:
                count = len(content.passages)
                new = Document(self._next_id, file, stamp, modified, revision, count, meta)
                self._next_id += 1
                added.append((new, content))
                if old:
                    gone.append(old)
            elif old:
                old.stamp, old.modified = stamp, modified
                touched.append(old)
            yield_to_queries()
        with self.lock:
            self._keep(touched)
            self._touched(touched)
        if added or gone:
            self._index(added, gone)
        self.tables.commit(
            [(document.id, pack(document), content.digests) for document, content in added],
            [(pack(document), document.id) for document in touched],
            [document.id for document in gone],
            self._checkpoint(),
        )
        if self.on_change and (added or gone):
            self.on_change([d.id for d, _ in added], [d.id for d in gone])

    def release_writers(self) -> None:
        """Frees what only updates need."""
        self.whole_words.release_writers()
        self.passage_words.release_writers()
        self.tables.release_writer()

    def rest(self) -> None:
        """Closes the keyword indexes, unless they were used since the last call."""
        self.whole_words.rest()
        self.passage_words.rest()

    def repair(self, damage: CacheDamaged) -> None:
        """Rebuilds the collection if the damage is its own, and has not been mended since."""
        with self.lock:
            is_own = damage.part in (self.whole_words, self.passage_words, self.tables)
        if is_own:
            self.rebuild(str(damage))

    def reset(self, cause: str) -> None:
        """Empties the collection and its folder."""
        log.warning("rebuilding a cache", folder=str(self.folder), cause=cause)
        with self.lock:
            gone = list(self.by_id)
            self.close()
            shutil.rmtree(self.folder, ignore_errors=True)
            try:
                self._open()
            except CacheDamaged as error:
                raise StorageError(f"Cannot keep a cache in {self.folder}: {error}.") from error
        if self.on_change:
            self.on_change([], gone)

    def close(self) -> None:
        with self.lock, suppress(AttributeError):  # an open that failed half-way left less
            self.by_file.packed, self.by_id.packed = {}, {}
            self.changes += 1
            self.whole_words.abandon()
            self.passage_words.abandon()
            self.tables.close()

    @reports_damage
    def _free_bytes(self) -> int:
        return shutil.disk_usage(self.folder).free

    @reports_damage
    def _open(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.whole_words = KeywordIndex(self.folder / "documents")
        self.passage_words = KeywordIndex(self.folder / "passages")
        self.tables = Tables(self.folder / _TABLES)
        checkpoint = self.tables.checkpoint()
        if checkpoint not in (None, self._checkpoint()):
            raise CacheDamaged(self, "outdated, or torn by a crash")
        self._emptied()
        for packed in self.tables.documents():
            documents = [*map(self.by_id.unpack, packed)]
            for document, each in zip(documents, packed, strict=True):
                self.by_file.packed[document.file] = self.by_id.packed[document.id] = each
            self._swapped(documents, ())
        if len(self.by_id) != len(self.whole_words):
            raise CacheDamaged(self, "torn by a crash")
        self._next_id = max(self._next_id, max(self.by_id, default=0) + 1)

    def _emptied(self) -> None:
        """For subclasses: there are no documents."""

    def _swapped(self, added: Sequence[Document[M]], gone: Sequence[Document[M]]) -> None:
        """For subclasses: some documents were replaced. The lock is held."""

    def _touched(self, documents: Sequence[Document[M]]) -> None:
        """For subclasses: these documents have another time. The lock is held."""

    def _checkpoint(self) -> str:
        return f"{self._format} {self.whole_words.generation} {self.passage_words.generation}"

    def _index(self, added: list[tuple[Document[M], Analysed]], gone: list[Document[M]]) -> None:
        new = [document for document, _ in added]
        wholes = {document.id: content.terms for document, content in added}
        passages, rows = {}, []
        for document, content in added:
            for number, passage in enumerate(content.passages):
                key = passage_key(document.id, number)
                passages[key] = content.passage_terms[number]
                rows.append((key, *passage))
        self.tables.add_passages(rows)
        previewed = len(passages) <= _MAX_PREVIEWED
        if previewed:
            with self.lock:
                self.whole_words.preview(wholes)
                self.passage_words.preview(passages)
                self._swap(new, gone)
        self._commit(wholes, passages, gone)
        with self.lock:
            self.whole_words.publish()
            self.passage_words.publish()
            if not previewed:
                self._swap(new, gone)

    def _commit(
        self, wholes: dict[int, str], passages: dict[int, str], gone: list[Document[M]]
    ) -> None:
        for document in gone:
            self.whole_words.remove(document.id)
            self.passage_words.remove(document.id)
        for document_id, terms in wholes.items():
            self.whole_words.add(document_id, document_id, terms)
            yield_to_queries()
        for key, terms in passages.items():
            self.passage_words.add(split_key(key)[0], key, terms)
            yield_to_queries()
        with ThreadPoolExecutor(1) as pool:  # side by side, since both mostly wait for the disk
            other = pool.submit(self.whole_words.commit)
            self.passage_words.commit()
            other.result()

    def _swap(self, added: list[Document[M]], gone: list[Document[M]]) -> None:
        self._keep(added)
        for document in gone:
            if self.by_id.packed.pop(document.id) is self.by_file.packed[document.file]:
                del self.by_file.packed[document.file]
        self.changes += 1
        self._swapped(added, gone)

    def _keep(self, documents: Iterable[Document[M]]) -> None:
        for document in documents:
            self.by_file.packed[document.file] = self.by_id.packed[document.id] = pack(document)
