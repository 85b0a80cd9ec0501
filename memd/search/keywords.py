"""A BM25 index of ready-made terms, on tantivy."""

import math
import threading
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import tantivy
from tantivy import Occur, Query

from memd.search.damage import CacheDamaged, reports_damage

_WRITER_BYTES = 15_000_000  # tantivy's minimum
_META = "meta.json"
_K1 = 1.2  # tantivy's


def idf(frequency: int, total: int) -> float:
    return math.log(1 + (max(total - frequency, 0) + 0.5) / (frequency + 0.5))


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_integer_field("owner", indexed=True)
    builder.add_integer_field("key", fast=True)
    return builder.build()


_SCHEMA = _schema()


class _Deletes(msgspec.Struct):
    num_deleted_docs: int


class _Segment(msgspec.Struct):
    max_doc: int
    deletes: _Deletes | None = None


class _Meta(msgspec.Struct):
    opstamp: int
    segments: list[_Segment]


class _Open(NamedTuple):
    files: tantivy.Index
    searcher: tantivy.Searcher


class KeywordIndex:
    """Rows have a key to be found by and an owner to be removed by. One thread writes at a time.

    Readers see nothing of a `commit` until `publish`. A commit waits tens of milliseconds for the
    disk, so a few new rows can be shown ahead of it with `preview`.

    It is open only while in use, since tantivy gives each open index a thread that polls its files.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: _Open | None = None
        self._writer: tantivy.IndexWriter | None = None
        self._opening = threading.RLock()
        self._was_read = self._abandoned = False
        folder.mkdir(exist_ok=True)
        self._meta = self._read_meta() if (folder / _META).exists() else _Meta(0, [])
        self.publish()

    def __len__(self) -> int:
        return self._live_rows

    @property
    def generation(self) -> int:
        return self._meta.opstamp

    @reports_damage
    def add(self, owner: int, key: int, terms: str) -> None:
        row = tantivy.Document()
        row.add_integer("owner", owner)
        row.add_integer("key", key)
        row.add_text("terms", terms)
        self._open_writer().add_document(row)

    @reports_damage
    def remove(self, owner: int) -> None:
        self._open_writer().delete_documents_by_term("owner", owner)

    @reports_damage
    def commit(self) -> None:
        self._open_writer().commit()
        self._reload()

    def preview(self, rows: Mapping[int, str]) -> None:
        """Makes these terms, by key, searchable until the next `publish`."""
        self._previewed = {key: Counter(terms.split()) for key, terms in rows.items()}
        self.rows += len(rows)

    @reports_damage
    def publish(self) -> None:
        self._previewed = {}
        with self._opening:
            if self._open:
                self._open = self._open._replace(searcher=self._open.files.searcher())
        segments = self._meta.segments
        self.rows = sum(each.max_doc for each in segments)  # tantivy's IDF counts removed rows too
        self._live_rows = self.rows - sum(s.deletes.num_deleted_docs for s in segments if s.deletes)

    @reports_damage
    def release_writers(self) -> None:
        """Finishes merging, and gives up the writer's threads and memory."""
        if self._writer is None:
            return
        try:
            self._writer.wait_merging_threads()
            self._reload()
        finally:
            self._writer = None
        self.publish()
        if not self._was_read:
            self.rest()

    def rest(self) -> None:
        """Closes the index, unless it was read since the last call or is being written."""
        with self._opening:
            if not self._was_read and self._writer is None:
                self._open = None
            self._was_read = False

    def abandon(self) -> None:
        with self._opening:
            self._open, self._writer, self._abandoned = None, None, True

    @reports_damage
    def frequency(self, term: str) -> int:
        """In how many rows the term occurs. Removed rows count until their segment is merged."""
        indexed = self._searcher().doc_freq("terms", term) if self._meta.segments else 0
        return indexed + sum([term in counts for counts in self._previewed.values()])

    def search(
        self, weights: Mapping[str, float], limit: int, owners: list[int] | None = None
    ) -> list[tuple[int, float]]:
        """The keys and scores of the best rows with any of these terms, perhaps of some owners."""
        clauses = [
            (Occur.Should, Query.boost_query(Query.term_query(_SCHEMA, "terms", t, "freq"), weight))
            for t, weight in weights.items()
        ]
        query = Query.boolean_query(clauses)
        if owners is not None:
            owned = Query.const_score_query(Query.term_set_query(_SCHEMA, "owner", owners), 0)
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, owned)])
        rows = self._top(query, limit) if clauses else []
        if self._previewed:
            rows = sorted(rows + self._search_previewed(weights), key=lambda row: -row[1])
        return rows

    @reports_damage
    def starting_with(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        """The commonest terms that start so, each with its frequency."""
        if not self._meta.segments:
            return []
        return self._searcher().terms_with_prefix("terms", prefix, limit=limit)

    def search_near(self, term: str, limit: int) -> list[tuple[int, float]]:
        """Rows with a term that is one edit away."""
        return self._top(Query.fuzzy_term_query(_SCHEMA, "terms", term), limit)

    def _search_previewed(self, weights: Mapping[str, float]) -> list[tuple[int, float]]:
        """BM25 as if each row were of average length, which will do for a moment."""
        worth = {term: w * idf(self.frequency(term), self.rows) for term, w in weights.items()}
        return [
            (key, sum(worth[t] * counts[t] * (_K1 + 1) / (counts[t] + _K1) for t in shared))
            for key, counts in self._previewed.items()
            if (shared := worth.keys() & counts.keys())
        ]

    @reports_damage
    def _top(self, query: Query, limit: int) -> list[tuple[int, float]]:
        if not self._meta.segments:
            return []
        searcher = self._searcher()
        hits = searcher.search(query, max(1, min(limit, searcher.num_docs)), count=False).hits
        keys = searcher.fast_field_values("key", [address for _, address in hits])
        return [(int(key or 0), score) for key, (score, _) in zip(keys, hits, strict=True)]

    def _searcher(self) -> tantivy.Searcher:
        self._was_read = True
        return (self._open or self._opened()).searcher

    def _open_writer(self) -> tantivy.IndexWriter:
        if self._writer is None:
            with self._opening:
                self._writer = self._opened().files.writer(_WRITER_BYTES, 1)
        return self._writer

    def _opened(self) -> _Open:
        with self._opening:
            if self._abandoned:
                raise CacheDamaged(self, "it was closed")
            if self._open is None:
                if self.generation and self._read_meta().opstamp != self.generation:
                    raise CacheDamaged(self, "its files were replaced")
                index = tantivy.Index(_SCHEMA, str(self._folder))
                index.config_reader("manual")
                self._open = _Open(index, index.searcher())
            return self._open

    def _reload(self) -> None:
        self._opened().files.reload()
        self._meta = self._read_meta()

    def _read_meta(self) -> _Meta:
        return msgspec.json.decode((self._folder / _META).read_bytes(), type=_Meta)
