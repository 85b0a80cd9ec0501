"""A store's records as search sees them: a collection with a name, fed from files."""

from collections import Counter
from collections.abc import Collection as Files
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from memd.api.records import Entry, GivenVerdict
from memd.errors import TooLarge
from memd.records.anchors import anchors_in
from memd.records.blobs import without_blobs
from memd.records.facts import Facts, facts_in
from memd.records.files import is_memory_catalog, read_file, revision_of
from memd.records.names import original_of
from memd.records.record import (
    BRANCH_KEY,
    Header,
    Record,
    body_of,
    parse,
    pattern_kind,
    stem_of,
    strings_in,
)
from memd.records.scan import UNSURE, FileState
from memd.records.scopes import bases_of
from memd.records.tags import implied_tags
from memd.records.times import format_time
from memd.records.verdicts import Verdict
from memd.search.collection import Collection, Update
from memd.search.graph import Graph, IndexedRecord, claimed_by, superseded_by
from memd.search.newest import NewestFirst, Row
from memd.search.passages import Analysed, analysed, prose_passages
from memd.search.shortlist import Shortlist
from memd.search.terms import analyse, anchor_term, scope_term, tag_term
from memd.search.verdicts import Verdicts

FORMAT = 6  # raise it when `Header`, its parsing or the weights below change
_NAME_WEIGHT = 3
_DESCRIPTION_WEIGHT = 2
_TAG_WEIGHT = 2

Authorship = Mapping[str, tuple[str | None, float]]


class RecordIndex(Collection[Header]):
    """A `MEMORY.md` with facts of its own is a document too, but only a query finds it."""

    def __init__(self, name: str, root: Path, cache_folder: Path) -> None:
        self.name = name
        self.root = root
        # Who last edited a file and when, where sync knows better than the file's own time.
        # Whoever changes it in place calls `note_authors`.
        self.authorship: Authorship = {}
        self.withheld: frozenset[str] = frozenset()  # files in a version that the team has purged
        self.verdicts = Verdicts(root)
        self.confirmed_only = False  # a rule counts only if a person wrote or confirmed it
        self._graph: Graph | None = None
        self._retired: dict[int, IndexedRecord] | None = None
        self._claims: dict[str, IndexedRecord] | None = None
        self._sought: set[str] = set()  # the verdicts' subjects that `_suspects` was gathered for
        self._suspects: set[str] = set()
        self.newest = NewestFirst(lambda: self.by_file, self._row)
        super().__init__(cache_folder, Header, FORMAT)

    @property
    def graph(self) -> Graph:
        """Built when first needed, since many stores never need it."""
        with self.lock:
            if self._graph is None:
                self._graph = Graph(self.by_id)
            return self._graph

    @property
    def record_count(self) -> int:
        return len(self.by_file) - len(self.catalogs)

    def documents(self) -> Iterator[IndexedRecord]:
        return (record for record in self.by_file.each() if record.file not in self.catalogs)

    def body_on_disk(self, file: str) -> str:
        """The text that its passages are from."""
        data = read_file(self.root / file)
        return _joined(facts_in(data)) if is_memory_catalog(file) else body_of(data)

    def id_of(self, file: str) -> str:
        return f"{self.name}:{file.removesuffix('.md')}"

    def record_of(self, id: str) -> IndexedRecord | None:
        key = id.partition(":")[2]
        return self.by_file.get(f"{key}.md") or self.by_file.get(key)

    def versions(self, record: IndexedRecord) -> Sequence[IndexedRecord]:
        """The record alone or, in an open conflict, the original and then its copies."""
        if not self._copies:
            return (record,)
        original = original_of(record.file) or record.file
        files = (original, *sorted(self._copies.get(original, ())))
        return [*filter(None, map(self.by_file.get, files))] or (record,)

    def copies(self) -> dict[str, str]:
        """The original of each conflict copy."""
        pairs = self._copies.copy().items()
        return dict(sorted((copy, original) for original, copies in pairs for copy in copies))

    def marked_wrong(self) -> list[IndexedRecord]:
        if not (subjects := self.verdicts.objected_to()):
            return []
        with self.lock:
            if not subjects <= self._sought:
                self._sought, self._suspects = subjects, set()
                self._note_suspects(self.documents())
            suspects = [*filter(None, map(self.by_file.get, sorted(self._suspects)))]
        return [record for record in suspects if self.verdicts.objection(record)]

    def set_authorship(self, authorship: Authorship) -> None:
        old, self.authorship = self.authorship, authorship
        self.note_authors({file for file, _ in old.items() ^ authorship.items()})

    def note_authors(self, files: Files[str]) -> None:
        self.newest.mark(files)
        self.shortlist.add(filter(None, map(self.by_file.get, files)))

    def is_vouched_for(self, record: IndexedRecord) -> bool:
        """Whether a person wrote or confirmed it."""
        return record.meta.written_by == "person" or bool(self.verdicts.confirmation(record))

    def author(self, record: IndexedRecord) -> str | None:
        known = self.authorship.get(record.file)
        return known[0] if known else None

    def edited(self, record: IndexedRecord) -> float:
        known = self.authorship.get(record.file)
        return known[1] if known else record.modified

    def entry(self, record: IndexedRecord) -> Entry:
        header = record.meta
        author, edited = self.authorship.get(record.file) or (None, record.modified)
        return {
            "id": self.id_of(record.file),
            "store": self.name,
            "file": record.file,
            "path": f"{self.root}/{record.file}",
            "name": header.name,
            "description": header.description,
            "tags": list(header.tags),
            "priority": header.priority,
            "expires_at": None if header.expires is None else format_time(header.expires),
            "modified": format_time(edited),
            "author": author,
            "problems": list(header.problems),
            "written_by": header.written_by,
            "verdicts": [*map(described, self.verdicts.on(record).values())],
        }

    def recency(self, record: IndexedRecord, rival: IndexedRecord) -> tuple[bool, float, str, str]:
        """One that names its rival's revision came after it, whatever the clocks say."""
        return rival.revision in claimed_by(record), self.edited(record), self.name, record.file

    def predecessors(self, record: IndexedRecord) -> list[IndexedRecord]:
        """The records of this store that it supersedes by name or id."""
        names = [name.removeprefix(f"{self.name}:") for name in superseded_by(record)]
        with self.lock:
            found = [self.graph.resolve(name, record.file, but=record.file) for name in names]
        return [old for old in found if old]

    def retired(self) -> Mapping[int, IndexedRecord]:
        """By the id of each record that another of this store supersedes by name, that one."""
        if not self._superseding:
            return {}
        if (retired := self._retired) is not None:
            return retired
        with self.lock:
            if self._retired is None:
                pairs = {
                    (new.id, old.id): self.recency(new, old) > self.recency(old, new)
                    for new in self._superseding.values()
                    for old in self.predecessors(new)
                }
                # Of two that supersede each other, the newer stays.
                self._retired = {
                    old: self._superseding[new]
                    for (new, old), newer in pairs.items()
                    if newer or (old, new) not in pairs
                }
            return self._retired

    def claims(self) -> Mapping[str, IndexedRecord]:
        """By each name, id and revision that is superseded here, the record that says so."""
        if not self._superseding:
            return {}
        if (claims := self._claims) is None:
            with self.lock:
                records = self._superseding.values()
                claims = self._claims = {old: new for new in records for old in claimed_by(new)}
        return claims

    def take_in(self, changed: Mapping[str, FileState], removed: Files[str]) -> None:
        """`changed` are records and `MEMORY.md` files."""
        records = {file: state for file, state in changed.items() if not is_memory_catalog(file)}
        catalogs = {f: self._read_facts(f, changed[f]) for f in changed.keys() - records.keys()}
        with_facts = [*filter(None, catalogs.values())]
        gone = [*removed, *(file for file in self.catalogs if not catalogs.get(file, True))]
        if records or with_facts or gone:
            self.apply(chain(self.read(records), with_facts), gone)

    def read(self, changed: Mapping[str, FileState]) -> Iterator[Update[Header]]:
        """Reads files for `apply`. One that cannot be read stays listed, with the cause."""
        for file, state in changed.items():
            old = self.by_file.get(file)
            parsed: Record | None = None
            try:
                data = read_file(f"{self.root}/{file}")
            except FileNotFoundError:
                continue  # its deletion is the next event
            except (OSError, TooLarge) as error:
                too_large = isinstance(error, TooLarge)
                cause = str(error) if too_large else f"The file cannot be read: {error}."
                parsed = Record(Header(stem_of(file), problems=(cause,)), "", 1)
                revision, state = cause, state if too_large else state._replace(stamp=UNSURE)
            else:
                revision = revision_of(data)
            if old and old.revision == revision:
                yield Update(file, state, revision, old.meta, None)
            else:
                parsed = parsed or parse(file, data)
                yield Update(file, state, revision, parsed.header, _analyse(file, parsed))

    def _read_facts(self, file: str, state: FileState) -> Update[Header] | None:
        """Its header means nothing: as a rule, it would give agents every link line too."""
        try:
            facts = facts_in(read_file(self.root / file))
        except (OSError, TooLarge):
            return None
        if not facts:
            return None
        # A further link line is no news to an agent that has had the facts.
        revision, old = revision_of(repr(facts).encode()), self.by_file.get(file)
        if old and old.revision == revision:
            return Update(file, state, revision, old.meta, None)
        facts = [Facts(line, without_blobs(part, keep_lines=True)) for line, part in facts]
        text = _joined(facts)
        header = Header(stem_of(file), implied_tags=implied_tags((), text))
        terms = [analyse(text), *map(tag_term, header.filter_tags)]
        terms += map(anchor_term, anchors_in(text))
        passages = [each for line, part in facts for each in prose_passages("", part, line)]
        return Update(file, state, revision, header, analysed(" ".join(terms), passages))

    def _row(self, file: str) -> Row | None:
        if (record := self.by_file.get(file)) is None or file in self.catalogs:
            return None
        author, edited = self.authorship.get(file) or (None, record.modified)
        return Row(-edited, file, author, record.meta.filter_tags)

    def _touched(self, documents: Sequence[IndexedRecord]) -> None:
        self.newest.mark([record.file for record in documents])
        self.shortlist.add(documents)
        for table in (self.troubled, self.drafts, self._superseding):
            table.update((record.id, record) for record in documents if record.id in table)

    def _emptied(self) -> None:
        self.newest.mark()
        self.shortlist = Shortlist(self.documents, self.edited)
        self._sought, self._suspects = set(), set()
        self._graph = self._retired = self._claims = None
        self._copies: dict[str, frozenset[str]] = {}  # of each record in an open conflict
        self.catalogs: frozenset[str] = frozenset()  # the files among the documents
        self.tags: Counter[str] = Counter()
        self.troubled: dict[int, IndexedRecord] = {}
        self.drafts: dict[int, IndexedRecord] = {}
        self.pattern_ids: set[int] = set()
        self._superseding: dict[int, IndexedRecord] = {}

    def _swapped(self, added: Sequence[IndexedRecord], gone: Sequence[IndexedRecord]) -> None:
        for record in gone:
            self._superseding.pop(record.id, None)
            self.troubled.pop(record.id, None)
            self.drafts.pop(record.id, None)
            self.pattern_ids.discard(record.id)
        self.tags.subtract(tag for record in gone for tag in record.meta.filter_tags)
        self.tags.update(tag for record in added for tag in record.meta.filter_tags)
        if files := [record.file for record in (*added, *gone) if is_memory_catalog(record.file)]:
            self.catalogs = frozenset(f for f in (*self.catalogs, *files) if f in self.by_file)
        self.troubled.update((record.id, record) for record in added if record.meta.problems)
        self.drafts.update((record.id, record) for record in added if record.meta.is_draft)
        self.pattern_ids.update(n.id for n in added if pattern_kind(n.file, n.meta))
        self._superseding.update((record.id, record) for record in added if superseded_by(record))
        self._retired = self._claims = None
        self._note_copies(added, gone)
        self._note_suspects(added)
        self.newest.mark([record.file for record in (*added, *gone)])
        self.shortlist.add(added)
        self.shortlist.remove(record.file for record in gone if record.file not in self.by_file)
        if self._graph is not None:
            for record in gone:
                self._graph.remove(record)
            for record in added:
                self._graph.add(record)

    def _note_suspects(self, records: Iterable[IndexedRecord]) -> None:
        """Keeps the files that may be marked wrong. A verdict does not say where they are now."""
        if self._sought:
            for record in records:
                if record.revision in self._sought or pattern_kind(record.file, record.meta):
                    self._suspects.add(record.file)

    def _note_copies(self, added: Iterable[IndexedRecord], gone: Iterable[IndexedRecord]) -> None:
        for record in gone:
            if original := original_of(record.file):
                self._copies[original] = self._copies.get(original, frozenset()) - {record.file}
        for record in added:
            if original := original_of(record.file):
                self._copies[original] = self._copies.get(original, frozenset()) | {record.file}


def described(verdict: Verdict) -> GivenVerdict:
    return {
        "verdict": "wrong" if verdict.verdict == "wrong" else "helpful",
        "why": verdict.why,
        "author": verdict.author,
        "by": verdict.by,
        "time": verdict.time,
    }


def heading_of(header: Header) -> str:
    """What the header says of a record. The file's name would make a rename cost a vector."""
    name = header.name if header.titled else ""
    return without_blobs(". ".join(filter(None, (name, header.description))))


def _joined(facts: Iterable[Facts]) -> str:
    return "\n\n".join(each.text.strip() for each in facts)


def _analyse(file: str, parsed: Record) -> Analysed:
    header, body = parsed.header, without_blobs(parsed.body, keep_lines=True)
    said = {key: value for key, value in (header.extra or {}).items() if key != BRANCH_KEY}
    extra = without_blobs(" ".join(strings_in(said)))
    anchors = anchors_in(heading_of(header)) * _DESCRIPTION_WEIGHT
    anchors += anchors_in(f"{extra}\n{body}")
    weighted = [
        *[analyse(header.name)] * _NAME_WEIGHT,
        *[analyse(without_blobs(header.description))] * _DESCRIPTION_WEIGHT,
        *[analyse(" ".join(header.tags))] * _TAG_WEIGHT,
        *map(tag_term, header.filter_tags),
        analyse(file.rpartition(".")[0]),
        analyse(extra),
        analyse(body),
        *map(anchor_term, anchors),
        *map(scope_term, bases_of(header.paths)),
    ]
    passages = prose_passages(heading_of(header), body, parsed.body_line)
    content = analysed(" ".join(weighted), passages)
    # Words of the name and tags find the first passage too, though they are not embedded.
    content.passage_terms[0] += " " + analyse(" ".join((header.name, *header.tags)))
    return content
