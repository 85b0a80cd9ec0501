import os
import shutil
import sys

import pytest

from memd.api.search import SearchParams
from memd.search.reader import Reader
from memd.search.service import search
from tests.harness import note, put, wait_until


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_idle_stores_and_code_roots_have_no_threads_and_still_answer(home, root):
    def threads():
        return len(os.listdir(f"/proc/{home.process.pid}/task"))

    stores = {f"s{i}": {"path": put(root / f"s{i}/n.md", f"walrus{i}").parent} for i in range(24)}
    home.configure(stores=stores).start().settle()
    trees = [put(root / f"code{i}/a.py", f"def tusk{i}(): pass").parent for i in range(8)]
    for tree in trees:
        home.client.code_index(tree, wait=True)
    assert home.files("walrus7") == ["n.md"]
    assert threads() > len(stores)

    wait_until(lambda: threads() < 20, step=0.2)

    assert [hit["id"] for hit in home.client.search("walrus9")["hits"]] == ["s9:n"]
    assert home.client.code_search(trees[3], "tusk3")["hits"][0]["symbol"] == "tusk3"
    put(root / "s3/more.md", "narwhal")
    wait_until(lambda: home.files("narwhal") == ["more.md"])


@pytest.mark.parametrize("part", ["", "documents", "passages/meta.json"])
def test_a_cache_that_is_removed_while_its_index_is_closed_is_made_again(local, part):
    local.add(a=note("A walrus."))
    store = local.stores.get("notes")
    wait_until(lambda: store.index.passage_words._open is store.index.whole_words._open is None)
    gone = store.index.folder / part
    shutil.rmtree(gone) if gone.is_dir() else gone.unlink()

    result = search(Reader([store.index]), SearchParams(query="walrus"), local.model.embedder)

    assert [hit["file"] for hit in result["hits"]] == ["a.md"]
