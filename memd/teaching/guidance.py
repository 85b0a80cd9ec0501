"""The record that a suggestion becomes, and the store that it goes to."""

import itertools
import re
import textwrap
from collections.abc import Sequence

from memd.api.base import PlaceParams
from memd.api.records import WriteParams, Written
from memd.errors import AlreadyExists, StorageError
from memd.paths import Paths
from memd.records import editing
from memd.records.names import hyphenated, words_in
from memd.stores import layout
from memd.stores.open_stores import OpenStores
from memd.stores.records import Records
from memd.stores.review import ReviewItem
from memd.teaching.suggestions import Taught

_TAGS = ["guidance"]
_NAME_WORDS, _NAME_LENGTH = 7, 48
_DESCRIPTION_LENGTH = 120


class Guidance:
    def __init__(self, paths: Paths, stores: OpenStores, records: Records) -> None:
        self._paths, self._stores, self._records = paths, stores, records

    def proposed(self, taught: Taught) -> ReviewItem:
        store = self._store_of(taught)
        name = self._free_name(store, taught.text, set())
        fields = editing.valid_fields(_description(taught.text), _TAGS)
        new = editing.written(None, name, fields, taught.text)
        rivals = [id for id in taught.rivals if self._exists(id)]
        return ReviewItem(
            *(taught.key, "suggestion", store, f"{name}.md", None, None, new),
            suggested={"text": taught.text, "count": taught.count, "may_replace": rivals},
        )

    def write(self, taught: Taught, text: str, by_person: bool, old: Sequence[str]) -> Written:
        """It is given no `cwd`, which would tie the rule to the branch that is checked out."""
        store, taken = self._opened_store(taught), set[str]()
        while True:
            name = self._free_name(store, text, taken)
            params = WriteParams(
                name=name,
                description=_description(text),
                body=text,
                store=store,
                tags=_TAGS,
                supersedes=list(old),
                by_person=by_person,
            )
            try:
                return self._records.write(params)
            except AlreadyExists:
                taken.add(name)

    def _place_of(self, taught: Taught) -> PlaceParams | None:
        """`None` once the folder has gone, is denied, or is another project's."""
        place = PlaceParams(cwd=taught.cwd, store_dir=taught.store_dir)
        try:
            spec, slugs = self._stores.own_spec(place), self._stores.site(place).slugs
        except StorageError:
            return None
        is_same = taught.project in (*(spec.owners or [spec.name]), *slugs.sure)
        return place if is_same else None

    def _store_of(self, taught: Taught) -> str:
        place = self._place_of(taught)
        return self._stores.own_spec(place).name if place else taught.store

    def _opened_store(self, taught: Taught) -> str:
        if place := self._place_of(taught):
            return self._stores.to_write(None, place).name
        if taught.store == taught.project and taught.store not in self._stores.by_name:
            layout.project_store(self._paths, taught.project).path.mkdir(
                parents=True, exist_ok=True
            )
            self._stores.refresh()
        return taught.store

    def _free_name(self, store: str, text: str, taken: set[str]) -> str:
        words = words_in(re.sub("['’]", "", text))
        if len(words) < 2:  # "memory" alone would name a catalog
            words.append("rule")
        stem = hyphenated(words[:_NAME_WORDS], _NAME_LENGTH)
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(n for n in names if n not in taken and not self._exists(f"{store}:{n}"))

    def _exists(self, id: str) -> bool:
        name, _, key = id.partition(":")
        store = self._stores.by_name.get(name)
        return store is not None and f"{key}.md" in store.index.by_file


def _description(text: str) -> str:
    line = " ".join(text.split())
    first, *rest = textwrap.wrap(line, _DESCRIPTION_LENGTH)
    return f"{first} …" if rest else first
