"""Reading, listing and changing single records."""

import os
import time
from collections.abc import Callable
from typing import cast
from unicodedata import normalize

from memd.api.base import PlaceParams, ScopeParams
from memd.api.records import (
    AppendParams,
    GetParams,
    Link,
    Listing,
    ListParams,
    Location,
    NameParams,
    Record,
    TargetParams,
    TextParams,
    Trashed,
    TrashListing,
    Use,
    WriteParams,
    Written,
)
from memd.errors import AlreadyExists, InvalidInput, NotFound, StaleRevision
from memd.invisible import visible
from memd.records import editing
from memd.records.encoding import decode, with_newlines
from memd.records.files import is_verdict, revision_of
from memd.records.names import fold, original_of
from memd.records.privacy import marked_like
from memd.records.record import BRANCH_KEY, body_of, parse, strings_in
from memd.records.times import age, format_time, staleness
from memd.search.doubts import doubts_about, marked_wrong, superseded
from memd.search.graph import IndexedRecord
from memd.search.model import Model
from memd.search.succession import Succession
from memd.stores.listing import listing
from memd.stores.near import add_near_records
from memd.stores.open_stores import OpenStores
from memd.stores.store import Store
from memd.stores.superseding import lost_standing, references_to


class Records:
    def __init__(
        self,
        stores: OpenStores,
        model: Model,
        branch_fields: Callable[[PlaceParams, Store], dict[str, object]] = lambda *_: {},
        use_of: Callable[[str], Use] = lambda _: {"count": 0, "last": None},
    ) -> None:
        self._stores, self._model, self._branch_fields = stores, model, branch_fields
        self._use_of = use_of

    def list_entries(self, params: ListParams) -> Listing:
        return listing([store.index for store in self._stores.scope(params)], params)

    def get(self, params: GetParams) -> Record:
        store, file = self._stores.locate(params.id, to_read=True)
        data, parsed, record = store.load(file)
        index, now = store.index, time.time()
        with index.lock:
            targets = {link: index.graph.resolve(link, file) for link in record.meta.links}
            indexed = index.by_file.get(file)
            backlinks = index.graph.backlinks(indexed) if indexed else []
        links: list[Link] = [
            {"target": link, "id": index.id_of(target.file) if target else None}
            for link, target in targets.items()
        ]
        succession = Succession(each.index for each in self._stores.all())
        result: Record = {
            **cast(Record, index.entry(record)),
            "body": parsed.body,
            "revision": record.revision,
            "age": age(index.edited(record), now),
            "staleness": staleness(record.meta.expires, now),
            "links": links,
            "backlinks": [index.id_of(source.file) for source in backlinks],
            "withheld": file in index.withheld,
            "doubts": doubts_about(index, indexed or record, succession),
            "paths": list(record.meta.paths),
            "given": self._use_of(index.id_of(file)),
        }
        if params.text:
            result["text"] = with_newlines(decode(data).text)
        return result

    def lookup(self, params: NameParams) -> Location:
        if self._stores.is_id(params.name):
            store, file = self._stores.locate(params.name, to_read=True)
            if not os.path.lexists(store.path / file):
                alike = [r.file for r in store.named(file) if _as_seen(r.file) == _as_seen(file)]
                if len(alike) == 1:
                    return _location(store, alike[0])
            return {"id": params.name, "store": store.name, "file": file}
        stores = self._stores.scope(params)
        if not (meant := _meant(params.name, stores)):
            for store in stores:
                store.look_for(params.name)
            meant = _meant(params.name, stores)
        if not meant:
            raise NotFound(f"No record here is named {params.name!r}. Try `memd search`.")
        if len(meant) > 1:
            ids = " or ".join(each["id"] for each in meant[:10])
            raise InvalidInput(f"{params.name!r} could be {ids}. Give the id.")
        return meant[0]

    def write(self, params: WriteParams) -> Written:
        """Without a description, the body is a whole record, or takes the place of an old one."""
        own = None if params.description is not None else parse("", params.body.encode())
        if own and own.body_line == 1:
            if not (params.overwrite or params.if_revision):
                raise InvalidInput("Give a `description`, or a body that starts with a header.")
            own = None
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
            params.paths,
        )
        store = self._store_for(name, params)
        fields |= editing.signature(params.by_person) | self._branch_fields(params, store)
        file = _file_at(store, name, params.if_revision) or _file_for(store, name)
        record_id = store.index.id_of(file)
        ids = [params.supersedes] if isinstance(params.supersedes, str) else params.supersedes
        replaced = references_to(ids or (), self._stores, store, file)

        def change(old: bytes | None) -> bytes:
            revision = None if old is None else revision_of(old)
            if params.if_revision is not None and params.if_revision != revision:
                raise StaleRevision(f"{record_id} has changed or gone. Read it again first.")
            # Having seen the near records, a writer may send the same again to supersede one.
            is_repeat = bool(replaced) and body_of(old or b"").strip() == params.body.strip()
            if old is not None and not (params.overwrite or params.if_revision or is_repeat):
                raise AlreadyExists(
                    f"{record_id} exists. Choose another name, append to it, or overwrite it."
                )
            keys = dict(fields)
            if replaced:
                header = own.header if own else parse(file, old or b"").header
                earlier = filter(None, strings_in(header.get("supersedes")))
                keys["supersedes"] = [*dict.fromkeys((*earlier, *replaced))]
            if params.name and own and own.header.titled:
                keys["name"] = name
            if own:
                new = editing.adopted(old, params.body, keys)
            else:
                if "description" not in keys and (
                    implied := editing.implied_description(old, params.body)
                ):
                    keys = {"description": implied} | keys
                new = editing.written(old, name, keys, params.body)
            return editing.sealed(new) if params.by_person else new

        entry = store.edit(file, change, params.by_person)
        if "review" not in entry:
            add_near_records(entry, store, params, self._stores, self._model)
            self._note_succession(entry, store)
            for note in lost_standing(ids or (), self._stores, entry):
                entry.setdefault("notes", []).append(note)
        if params.store is None and not store.spec.is_shared:
            self._note_doubt(entry, params)
        return entry

    def edit(self, params: TextParams) -> Written:
        store, file = self._stores.locate(params.id)

        def change(old: bytes | None) -> bytes:
            if params.if_revision != ("" if old is None else revision_of(old)):
                raise StaleRevision(f"{params.id} has changed or gone. Read it again first.")
            new = editing.retyped(old, params.text)
            if new == old:
                return new
            new = editing.redescribed(old or b"", new)
            if params.by_person:
                was_theirs = parse(file, old or b"").header.written_by == "person"
                return editing.sealed(new) if was_theirs and editing.is_signed(new) else new
            if parse(file, new).header.written_by == "person":
                new = editing.with_fields(new, editing.signature(by_person=False))
            return marked_like(new, old)  # only a person lifts `private`

        return store.edit(file, change, params.by_person)

    def append(self, params: AppendParams) -> Written:
        store, file = self._stores.locate(params.id)
        mark = self._branch_fields(params, store).get(BRANCH_KEY)
        before = store.index.by_file.get(file)
        objection = store.index.verdicts.objection(before) if before else None

        def change(old: bytes | None) -> bytes:
            if old is None:
                raise store.no_record(file)
            was, new = parse(file, old), editing.appended(old, params.text)
            if was.header.written_by == "person" and params.by_person:
                new = editing.sealed(new)
            elif was.header.written_by == "person":
                new = editing.with_fields(new, editing.signature(by_person=False))
            marks = was.header.get(BRANCH_KEY) or {}
            # The older text keeps its marks, and a plain file gets no header for one.
            if isinstance(mark, dict) and isinstance(marks, dict) and was.body_line > 1:
                new = editing.with_fields(new, {BRANCH_KEY: marks | mark})
            return new

        entry = store.edit(file, change, params.by_person)
        if "review" not in entry:
            self._note_succession(entry, store)
            if objection and not entry["verdicts"]:
                lifted = f"It was {marked_wrong(objection)} The edit lifts that mark."
                entry.setdefault("notes", []).append(f"{lifted} Is the older text still wrong?")
        return entry

    def delete(self, params: TargetParams) -> Written:
        store, file = self._stores.locate(params.id)

        def change(old: bytes | None) -> None:
            if old is None:
                raise store.no_record(file)

        return store.edit(file, change, params.by_person)

    def restore(self, params: TargetParams) -> Written:
        store, file = self._stores.locate(params.id)

        def change(old: bytes | None) -> bytes:
            versions = (version.path.read_bytes() for version in store.trash.versions(file))
            new = next((data for data in versions if data != old), None)
            if new is None:
                raise NotFound(f"The trash holds no other version of {params.id}.")
            return new

        return store.edit(file, change, params.by_person)

    def list_trash(self, params: ScopeParams) -> TrashListing:
        gone = [
            (version, _location(store, file))
            for store in self._stores.scope(params)
            for file in store.trash.files()
            if store.stamp(file) is None and not is_verdict(file)
            for version in store.trash.versions(file)[:1]
        ]
        gone.sort(key=lambda each: each[0], reverse=True)
        entries: list[Trashed] = [
            {**location, "reason": version.reason, "time": format_time(version.time_ns / 1e9)}
            for version, location in gone
        ]
        return {"entries": entries}

    def _store_for(self, name: str, params: WriteParams) -> Store:
        """A name that the project has in an earlier store means that record, not a twin."""
        store = self._stores.to_write(params.store, params)
        store.indexer.await_fill()
        if params.store is None:
            for each in (store, *self._stores.earlier_homes(params)):
                if _file_at(each, name, params.if_revision) or _has(each, name):
                    return each
        return store

    def _note_doubt(self, entry: Written, params: WriteParams) -> None:
        site = self._stores.site(params)
        if any(each.spec.is_shared and site.doubts(each.spec) for each in self._stores.all()):
            entry.setdefault("notes", []).append(
                "It stays on this machine: the shared store here is of an earlier origin or the "
                "upstream. `memd status` says how the user can settle that."
            )

    def _note_succession(self, entry: Written, store: Store) -> None:
        """A name stays superseded, also for a record that is written anew under it."""
        index, succession = store.index, Succession(each.index for each in self._stores.all())
        record = index.by_file.get(entry["file"])
        if record and (successor := succession.successor(index, record)):
            entry["notes"] = [
                f"It is {superseded(successor)} For agents to get it, save it under another name, "
                "or let it supersede that one."
            ]


def _location(store: Store, file: str) -> Location:
    return {"id": store.index.id_of(file), "store": store.name, "file": file}


def _meant(name: str, stores: list[Store]) -> list[Location]:
    found = dict.fromkeys(
        (store, record.file)
        for store in stores
        for record in store.named(name)
        if "/" not in name or _as_seen(name) in _spellings(store, record)
    )
    # A conflict copy has its original's name, but is not what that name means.
    return [_location(store, f) for store, f in found if (store, original_of(f)) not in found]


def _spellings(store: Store, record: IndexedRecord) -> list[str]:
    file = record.file
    spellings = record.meta.name, file, file.rpartition(".")[0], f"{store.path}/{file}"
    return [*map(_as_seen, spellings)]


def _as_seen(name: str) -> str:
    """As an agent is given it, and as anyone would type it."""
    return normalize("NFC", visible(name))


def _file_at(store: Store, name: str, revision: str | None) -> str | None:
    """Of the records with this name, in any folder, the only one at this revision."""
    if not revision:
        return None
    files = [n.file for n in store.named(name) if n.revision == revision]
    return files[0] if len(files) == 1 else None


def _has(store: Store, name: str) -> bool:
    return _file_for(store, name) in store.index.by_file


def _file_for(store: Store, name: str) -> str:
    """The file that has this name already, else a new one."""
    file = f"{name}.md"
    namesakes = store.named(name)
    if file in store.index.by_file:
        return file
    # macOS saves accents apart from their letters, and nobody can type that.
    if same := next((n.file for n in namesakes if normalize("NFC", n.file) == file), None):
        return same
    if twin := next((n for n in namesakes if n.file != file and fold(n.file) == fold(file)), None):
        raise AlreadyExists(
            f"{store.index.id_of(twin.file)} exists, and on macOS {name!r} would be the same file. "
            "Use that spelling, or another name."
        )
    titled = [
        record.file for record in namesakes if record.meta.titled and record.meta.name == name
    ]
    return titled[0] if len(titled) == 1 and "/" not in titled[0] else file
