import sqlite3
from contextlib import closing

import pytest

from memd.api.code import CodeSearchParams
from memd.code.service import CodeSearch
from tests.harness import put


@pytest.fixture
def code(local):
    code = CodeSearch(local.paths, local.config, local.watcher, local.model)
    yield code
    code.stop()


def test_the_first_search_indexes_a_root_and_a_later_one_mends_its_cache(local, code, root):
    put(root / "shop/retry.py", "def retry_payment(order):\n    return order\n")
    query = CodeSearchParams(root=str(root / "shop"), query="retry payment")
    assert [hit["symbol"] for hit in code.search(query)["hits"]] == ["retry_payment"]

    [tables] = local.paths.cache.glob("code/*/tables.sqlite")
    with closing(sqlite3.connect(tables)) as link, link:
        link.execute("drop table passages")
    assert [hit["symbol"] for hit in code.search(query)["hits"]] == ["retry_payment"]
