import sqlite3
from contextlib import closing

import pytest
from structlog.testing import capture_logs

from memd.api.records import WriteParams
from memd.api.search import ContextParams, SearchParams
from memd.search import ranking
from memd.search.reader import Reader
from memd.search.service import context, search
from memd.stores.records import Records
from memd.stores.tidy import tidy
from tests.harness import put

TEXT = "The walrus eats clams at dawn."


@pytest.fixture
def stores(local):
    put(local.paths.brain / "other.md", "Another walrus.")
    local.add(a=TEXT, twin=TEXT)
    return [local.stores.get("notes"), local.stores.get("brain")]


def find(local, stores):
    indexes = [store.index for store in stores]
    return search(Reader(indexes), SearchParams(query="clams"), local.model.embedder)["hits"]


def give(local, stores):
    indexes = [store.index for store in stores]
    return context(Reader(indexes), ContextParams(query="walrus eats clams"), local.model.embedder)[
        "ids"
    ]


def report(local, stores):
    return tidy(stores, local.model.embedder, [])["duplicates"]


def write(local, stores):
    params = WriteParams(name="third", description="d", body=TEXT, store="notes")
    return Records(local.stores, local.model).write(params)["similar"]


def spoil(store, statement):
    with closing(sqlite3.connect(store.index.folder / "tables.sqlite")) as link, link:
        link.execute(statement)


def rebuilt(logs):
    return [(e["folder"], e["cause"]) for e in logs if e["event"] == "rebuilding a cache"]


@pytest.mark.parametrize("ask", [find, give, report, write])
def test_only_the_damaged_index_is_rebuilt_and_the_cause_is_logged(local, stores, ask):
    spoil(stores[0], "drop table passages")
    with capture_logs() as logs:
        assert ask(local, stores)
    folder = str(stores[0].index.folder)
    assert rebuilt(logs) == [(folder, "OperationalError: no such table: passages")]


def test_a_passage_that_has_gone_is_damage(local, stores):
    spoil(stores[0], "delete from passages")
    assert [hit["snippet"] for hit in find(local, stores)] == [TEXT, TEXT]


@pytest.mark.parametrize("fault", [KeyError, ValueError])
def test_a_fault_in_memds_own_code_rebuilds_nothing(local, stores, monkeypatch, fault):
    def faulty(*arguments):
        raise fault("a bug")

    monkeypatch.setattr(ranking, "rank", faulty)
    with capture_logs() as logs, pytest.raises(fault):
        find(local, stores)
    assert rebuilt(logs) == []
