import pytest

from memd.code.index import CodeIndex
from memd.code.search import search
from memd.code.source import prepared
from memd.records.scan import FileState
from memd.search.collection import Update


@pytest.fixture
def tree(root):
    """Indexes files, and gives a function that searches them by keywords."""
    index = CodeIndex(root / "shop", root / "cache")

    def fill(files):
        state = FileState(1, 1.0)
        index.apply(Update(f, state, "", *prepared(f, text.encode())) for f, text in files.items())
        return lambda query, limit=10: search(index, query, None, limit, True, 0)

    yield fill
    index.close()


def files(result):
    return [hit["file"] for hit in result["hits"]]


@pytest.mark.parametrize(
    "query",
    ["load_config", "loadConfig", "def load_config", "load_config()", "who calls `load_config`"],
)
def test_a_definition_beats_its_uses(tree, query):
    uses = "def start():\n" + "    load_config(load_config())\n" * 4
    find = tree({"a.py": uses, "b.py": "def load_config(path):\n    return read(path)\n"})
    assert files(find(query)) == ["b.py", "a.py"]


def test_the_case_and_the_owner_tell_namesakes_apart(tree):
    find = tree(
        {
            "a.py": "class Cart:\n    def total(self): pass\n",
            "b.py": "class Bill:\n    def total(self): pass\n",
            "c.py": "def cart(): return Cart()\n",
        }
    )
    for query, symbol in {"Cart": "Cart", "cart": "cart", "Bill::total": "Bill.total"}.items():
        assert find(query)["hits"][0]["symbol"] == symbol


def test_a_name_that_is_a_stop_word_or_a_variable_is_found(tree):
    find = tree({"a.js": "function then() {}\n", "b.py": "x = 1\n", "c.md": "then then x x"})
    assert files(find("then"))[0] == "a.js"
    assert files(find("x"))[0] == "b.py"


def test_the_files_name_counts_also_when_it_abbreviates(tree):
    text = "# authentication of users\n"
    assert files(tree({"a.py": text, "auth.py": text})("authentication"))[0] == "auth.py"


@pytest.mark.parametrize(
    ("other", "word"),
    [
        ("tests/refund.py", "tests"),
        ("refund.spec.ts", "test"),
        ("RefundTest.java", "test"),
        ("examples/refund.py", "example"),
        ("docs/refund.md", "docs"),
    ],
)
def test_source_comes_first_unless_the_query_asks_otherwise(tree, other, word):
    find = tree({other: "refund an order, refund it", "src/refund.py": "# refund an order"})
    assert files(find("refund an order")) == ["src/refund.py", other]
    assert files(find(f"{word} for refund an order"))[0] == other


def test_one_file_does_not_fill_the_results(tree):
    many = "".join(f"def retry_{i}():\n    retry(backoff)\n" for i in range(12))
    find = tree({"a.py": many} | {f"b{i}.py": "retry(backoff)\n" for i in range(4)})
    assert len(set(files(find("retry with backoff", 5)))) >= 4
    assert files(find("retry with backoff")).count("a.py") > 1


def test_expansion_goes_both_ways_and_says_why(tree):
    users = {f"user{i}.py": "import tax\n" for i in range(30)}
    find = tree({"tax.py": "import rates\ndef vat(): pass\n", "rates.py": "x = 1", **users})
    related = find("vat")["related"]
    assert {"file": "rates.py", "reason": "imported by tax.py"} in related
    assert {"file": "user0.py", "reason": "imports tax.py"} in related
    assert len(related) == 10


@pytest.mark.parametrize("query", ["", "  ", "(", 'a:"b* AND', "$", "zzzz", "q " * 9000])
def test_any_text_is_a_query(tree, query):
    assert tree({"cart.py": "def total(): pass\n", "empty.py": ""})(query)["hits"] == []


@pytest.mark.parametrize(
    ("query", "symbol"),
    [
        ("SqliteStore.putDefinition", "SqliteStore.putDefinition"),
        ("Invoice", "Shop.Invoice"),
        ("Cart#save", "Shop.Cart.save"),
        ("Shop::Cart#save!", "Shop.Cart.save!"),
        ("App\\Old\\Bill", "App.Old.Bill"),
        ("where is App\\Shop\\Bill::total", "App.Shop.Bill.total"),
        ("git-sync", "git-sync"),
    ],
)
def test_a_symbol_is_found_as_its_language_spells_it(tree, query, symbol):
    bill = "<?php\nnamespace App\\%s;\nclass Bill {\n  function total() {}\n}\n"
    find = tree(
        {
            "a.kt": "import store.SqliteStore.putDefinition\n\n"
            "class SqliteStore {\n  fun putDefinition() {}\n}\n",
            "b.cs": "namespace Shop;\nclass Invoice {\n  int size;\n  Invoice() {}\n}\n",
            "c.rb": "module Shop\nclass Cart\ndef save; end\ndef save!; save; end\nend\nend\n",
            "d.php": bill % "Old",
            "e.php": bill % "Shop",
            "bin/run": "#!/bin/sh\ngit-sync; git-sync\n\ngit-sync() {\n  true\n}\n",
        }
    )
    assert find(query)["hits"][0]["symbol"] == symbol
