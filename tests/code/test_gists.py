import pytest

from memd.code.source import prepared
from memd.code.worker import Job, _outcome
from memd.search.passages import unpacked
from tests.harness import put

MODULE = '''# Copyright 2031 Someone
"""Works out taxes. It is old."""

import rates


@cached
def addVAT(price):
    """Adds the tax to a net price. Rounds down.

    More.
    """
    return price * rates.STANDARD


def erase(path):
    # not what it is for
    os.remove(path)


def _helper():
    pass


def _round(cents):
    """Rounds half to even."""
'''


def gists(analysed):
    return [piece.gist for piece in unpacked(analysed.digests)]


def test_a_file_and_its_public_or_documented_definitions_are_embedded():
    assert gists(prepared("tax.py", MODULE.encode())[1]) == [
        "Works out taxes. add vat erase helper round",
        "add vat: Adds the tax to a net price.",
        "erase path os remove",
        "round: Rounds half to even.",
    ]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.js", "/**\n * Sends the bill\n * @param to whom\n */\nfunction payNow(to) {}\n"),
        ("a.go", "// Sends the bill\nfunc PayNow() {}\n"),
        ("a.rs", "#[inline]\n/// Sends the bill\n///\n/// More.\npub fn pay_now() {}\n"),
        ("a.c", "/* Sends the bill */\nint pay_now(void) { return 0; }\n"),
    ],
)
def test_the_comment_above_a_definition_says_what_it_is(file, text):
    assert gists(prepared(file, text.encode())[1]) == ["pay now: Sends the bill"]


@pytest.mark.parametrize(
    ("file", "count"),
    [("tax.py", 4), ("tests/tax.py", 1), ("vendor/tax.py", 1), ("a.md", 3), ("tests/a.md", 1)],
)
def test_what_is_seldom_the_answer_gets_one_vector(root, file, count):
    put(root / file, MODULE if file.endswith(".py") else ("Some words. " * 100 + "\n\n") * 3)
    assert len(gists(_outcome(Job(str(root), file, None)).parsed[1])) == count


def test_plain_words_find_a_definition_that_shares_none_of_them(home, root):
    put(root / "shop/tax.py", MODULE)
    client = home.configure(search={}).start().client
    client.code_index(root / "shop")
    home.settle()
    for question, symbol in {"deleting files": "erase", "sales levy cost": "addVAT"}.items():
        assert client.code_search(root / "shop", question)["hits"][0]["symbol"] == symbol
