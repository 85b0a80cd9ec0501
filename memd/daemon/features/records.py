"""Reading, listing and changing single records."""

import heapq
import time
from typing import Annotated

from msgspec import Meta

from memd.daemon.feature import Feature, Params, Scoped, method
from memd.daemon.store import Store
from memd.errors import AlreadyExists, InvalidInput, NotFound, StaleRevision
from memd.protocol import Json, Link, Listing, Record, Written
from memd.records import editing, record
from memd.records.files import revision_of
from memd.records.names import fold, original_of
from memd.records.record import parse_tags
from memd.records.times import age, format_time, staleness
from memd.search.duplicates import similar
from memd.search.filters import Filter, Scalar
from memd.search.graph import IndexedRecord

Count = Annotated[int, Meta(ge=0)]


class Listed(Scoped, kw_only=True):
    tags: list[str] | str = ""
    where: dict[str, Scalar | list[Scalar]] | None = None
    limit: Count = 200
    offset: Count = 0


class Identified(Params, kw_only=True):
    id: str


class Lookup(Scoped, kw_only=True):
    name: str


class Change(Params, kw_only=True):
    by_person: bool = False  # someone typed it at a terminal, so it needs no review


class Write(Change, kw_only=True):
    name: str | None = None
    description: str | None = None
    body: str
    store: str | None = None
    cwd: str | None = None
    store_dir: str | None = None
    tags: list[str] | str | None = None
    priority: int | str | None = None
    expires: str | None = None
    private: bool | None = None
    personal: bool | None = None
    overwrite: bool = False
    if_revision: str | None = None


class Append(Change, kw_only=True):
    id: str
    text: str


class Target(Change, kw_only=True):
    id: str


class Records(Feature):
    @method("list")
    def list_entries(self, params: Listed) -> Listing:
        accept = Filter(parse_tags(params.tags), params.where or {})
        indexes = [store.index for store in self.core.scope(params)]
        rows = [(s, note) for s in indexes for note in s.documents() if accept(s, note)]
        newest = heapq.nsmallest(
            params.offset + params.limit, rows, key=lambda r: (-r[0].edited(r[1]), r[1].file)
        )
        entries = [index.entry(note) for index, note in newest[params.offset :]]
        return {"entries": entries, "total": len(rows)}

    @method("get")
    def get(self, params: Identified) -> Record:
        store, file = self.core.locate(params.id)
        _, parsed, note = store.load(file)
        index, now = store.index, time.time()
        with index.lock:
            targets = {link: index.graph.resolve(link, file) for link in note.meta.links}
            indexed = index.by_file.get(file)
            backlinks = index.graph.backlinks(indexed) if indexed else []
        links: list[Link] = [
            {"target": link, "id": index.id_of(target.file) if target else None}
            for link, target in targets.items()
        ]
        return {
            **index.entry(note),
            "body": parsed.body,
            "revision": note.revision,
            "age": age(index.edited(note), now),
            "staleness": staleness(note.meta.expires, now),
            "links": links,
            "backlinks": [index.id_of(source.file) for source in backlinks],
            "withheld": file in index.withheld,
        }

    @method("lookup")
    def lookup(self, params: Lookup) -> Json:
        """The id for what a person typed: an id, a path, or a name that one record alone has."""
        if ":" in params.name and params.name.partition(":")[0] in self.core.stores:
            return {"id": params.name}
        found = dict.fromkeys(
            (store, note.file)
            for store in self.core.scope(params)
            for note in store.index.graph.named(params.name)
            if "/" not in params.name or params.name in _spellings(store, note)
        )
        # A conflict copy has its original's name, but is not what that name means.
        ids = [s.index.id_of(file) for s, file in found if (s, original_of(file)) not in found]
        if not ids:
            raise NotFound(f"No record here is named {params.name!r}. Try `memd search`.")
        if len(ids) > 1:
            raise InvalidInput(f"{params.name!r} could be {' or '.join(ids[:10])}. Give the id.")
        return {"id": ids[0]}

    @method("write")
    def write(self, params: Write) -> Written:
        """Without a description, the body must be a whole record, and may name itself."""
        own = None if params.description is not None else record.parse("", params.body.encode())
        if own and own.body_line == 1:
            raise InvalidInput("Give a `description`, or a body that starts with a header.")
        if not params.name and not (own and own.header.titled):
            raise InvalidInput("The record has no name. Give one.")
        title = editing.name_for(own.header.name) if own else ""
        name = editing.valid_name(params.name or title)
        fields = editing.valid_fields(
            params.description,
            params.tags,
            params.priority,
            params.expires,
            params.private,
            params.personal,
        )
        store = self.core.store_to_write(params.store, params.cwd, params.store_dir)
        store.await_start()
        file = _file_at(store, name, params.if_revision) or _file_for(store, name)
        record_id = store.index.id_of(file)

        def change(old: bytes | None) -> bytes:
            if params.if_revision not in (None, old is not None and revision_of(old)):
                raise StaleRevision(f"{record_id} has changed or gone. Read it again first.")
            if old is not None and not (params.overwrite or params.if_revision):
                raise AlreadyExists(
                    f"{record_id} exists. Choose another name, append to it, or overwrite it."
                )
            if own is None:
                return editing.written(old, name, fields, params.body)
            renamed = {"name": name} if params.name and own.header.titled else {}
            return editing.adopted(old, params.body, fields | renamed)

        entry = self.core.edit(store, file, change, params.by_person)
        note = None if "review" in entry else store.index.by_file.get(file)
        if note and (alike := similar(store.index, note, self.core.embedder)):
            entry["similar"] = [store.index.id_of(other.file) for other in alike]
        return entry

    @method("append")
    def append(self, params: Append) -> Written:
        store, file = self.core.locate(params.id)

        def change(old: bytes | None) -> bytes:
            if old is None:
                raise store.no_record(file)
            return editing.appended(old, params.text)

        return self.core.edit(store, file, change, params.by_person)

    @method("delete")
    def delete(self, params: Target) -> Written:
        store, file = self.core.locate(params.id)

        def change(old: bytes | None) -> None:
            if old is None:
                raise store.no_record(file)

        return self.core.edit(store, file, change, params.by_person)

    @method("restore")
    def restore(self, params: Target) -> Written:
        """Brings back the newest version in the trash. A record that is there goes to the trash."""
        store, file = self.core.locate(params.id)

        def change(old: bytes | None) -> bytes:
            versions = (version.path.read_bytes() for version in store.trash.versions(file))
            new = next((data for data in versions if data != old), None)
            if new is None:
                raise NotFound(f"The trash holds no other version of {params.id}.")
            return new

        return self.core.edit(store, file, change, params.by_person)

    @method("trash")
    def list_trash(self, params: Scoped) -> Json:
        """The records that are gone and can be restored, newest first."""
        gone = [
            (version, store.index.id_of(file))
            for store in self.core.scope(params)
            for file in store.trash.files()
            if store.stamp(file) is None
            for version in store.trash.versions(file)[:1]
        ]
        return {
            "entries": [
                {"id": id, "reason": version.reason, "time": format_time(version.time_ns / 1e9)}
                for version, id in sorted(gone, reverse=True)
            ]
        }


def _spellings(store: Store, note: IndexedRecord) -> tuple[str, ...]:
    return note.meta.name, note.file, note.file.rpartition(".")[0], f"{store.path}/{note.file}"


def _file_at(store: Store, name: str, revision: str | None) -> str | None:
    """Of the records with this name, in any folder, the only one at this revision."""
    files = [n.file for n in store.index.graph.named(name) if n.revision == revision]
    return files[0] if len(files) == 1 else None


def _file_for(store: Store, name: str) -> str:
    """The file that has this name already, else a new one."""
    file = f"{name}.md"
    namesakes = store.index.graph.named(name)
    if (store.path / file).exists() and file in store.index.by_file:
        return file
    if twin := next((n for n in namesakes if n.file != file and fold(n.file) == fold(file)), None):
        raise AlreadyExists(
            f"{store.index.id_of(twin.file)} exists, and on macOS {name!r} would be the same file. "
            "Use that spelling, or another name."
        )
    titled = [note.file for note in namesakes if note.meta.titled and note.meta.name == name]
    return titled[0] if len(titled) == 1 and "/" not in titled[0] else file
