import pytest

from memd.api.base import PlaceParams, ScopeParams
from memd.errors import InvalidInput, NotFound
from memd.records.writer import holding
from memd.stores.tidy import tidy
from tests.harness import put, repository


def test_stores_open_and_close_with_the_config_and_listeners_hear_of_it(local, root):
    heard = []
    local.stores.listeners.closing.append(lambda store: heard.append(f"closed {store.name}"))
    local.stores.listeners.indexed.append(lambda store, changed, removed: heard.extend(changed))
    put(root / "more/a.md", "walrus")
    local.configure(stores={"more": {"path": root / "more"}})
    assert heard == ["closed notes", "a.md"]
    with pytest.raises(NotFound, match="There are: more, brain"):
        local.stores.get("notes")


def test_a_projects_store_is_made_by_a_write_and_never_by_a_read(local, root):
    here = PlaceParams(cwd=str(repository(root / "shop")))
    assert len(local.stores.around(here)) == 2
    entry = local.stores.to_write(None, here).edit("a.md", holding(b"walrus\n"))
    assert entry["store"] in [store.name for store in local.stores.around(here)]
    assert entry["store"] not in [store.name for store in local.stores.scope(ScopeParams())]


def test_a_relative_folder_is_refused_by_name(local):
    with pytest.raises(InvalidInput, match="`cwd` must be an absolute path, not 'shop'"):
        local.stores.around(PlaceParams(cwd="shop"))


def test_a_name_that_only_looks_like_a_conflict_copys_is_an_ordinary_record(local):
    names = ["git.conflict-handling", "a.conflict-face", "a", "a.conflict-0123abcd"]
    local.add(MEMORY="# Memory\n", **{name: f"About {name}." for name in names})
    store = local.stores.get("notes")
    store.update_catalogs(patient=False)
    catalog = (local.notes / "MEMORY.md").read_text()
    assert [name for name in names if f"({name}.md)" in catalog] == names[:3]
    conflicts = tidy([store], local.model.embedder, [])["conflicts"]
    assert conflicts == [{"id": "notes:a", "copy": "notes:a.conflict-0123abcd"}]
