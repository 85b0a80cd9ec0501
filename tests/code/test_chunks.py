import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memd.code.chunks import MAX_CHARACTERS, chunks_of
from memd.code.languages import language_of
from memd.code.outline import outline
from memd.code.source import prepared

# A file, then the symbol and the first line of each chunk, then the variables that it defines.
SAMPLES = {
    "a.py": (
        """import os
LIMIT = 3

# Why it is here.
@decorated(
    1,
)
class Cart:
    size = 1

    @property
    def total(self):
        def inner(): pass
        return 1

if os.name:
    async def pay(): pass
""",
        [("", 1), ("Cart", 4), ("Cart.total", 11), ("", 16), ("pay", 17)],
        {"LIMIT", "Cart.size"},
    ),
    "a.js": (
        """const fs = require("fs");
export const LIMIT = 3;
/** Why. */
export default class Cart {
  // Sums.
  total() {
    return 1;
  }
}
// Pays.
export const pay = async () => {
  const local = 1;
};
Cart.prototype.clear = function () {};
module.exports = {
  refund: function () {},
};
""",
        [
            ("", 1),
            ("Cart", 3),
            ("Cart.total", 5),
            ("pay", 10),
            ("Cart.clear", 14),
            ("", 15),
            ("refund", 16),
        ],
        {"LIMIT"},
    ),
    "a.ts": (
        """export interface Item<T> {
  id: T;
}
type Id = string;
enum Colour { Red }
namespace Shop {
  export abstract class Cart {
    @logged
    total(): number { return 1; }
    clear = () => {};
  }
}
""",
        [
            ("Item", 1),
            ("Id", 4),
            ("Colour", 5),
            ("", 6),
            ("Cart", 7),
            ("Cart.total", 8),
            ("Cart.clear", 10),
        ],
        set(),
    ),
    "a.tsx": ("const Badge = () => <b>new</b>;\n", [("Badge", 1)], set()),
    "a.go": (
        """package shop

const Limit = 3

// Cart holds items.
type Cart[T any] struct {
	items []T
}

// Total sums.
func (c *Cart[T]) Total() int { return 1 }

func Pay() {}
""",
        [("", 1), ("Cart", 5), ("Cart.Total", 10), ("Pay", 13)],
        {"Limit"},
    ),
    "a.rs": (
        """const LIMIT: u8 = 3;
/// Holds items.
#[derive(Debug)]
pub struct Cart<T> { items: Vec<T> }

impl<T> Priced for Cart<T> {
    /// Sums.
    fn total(&self) -> u8 { 1 }
}
mod inner {
    fn pay() {}
}
macro_rules! money { () => {}; }
""",
        [
            ("", 1),
            ("Cart", 2),
            ("", 6),
            ("Cart.total", 7),
            ("", 9),
            ("pay", 11),
            ("money", 13),
        ],
        {"LIMIT"},
    ),
    "A.java": (
        """package shop;
/** Holds items. */
public class Cart {
    static final int LIMIT = 3;
    Cart() {}
    @Override
    public int total() { int local = 1; return local; }
    enum State { OPEN }
}
""",
        [("", 1), ("Cart", 2), ("Cart.Cart", 5), ("Cart.total", 6), ("Cart.State", 8)],
        {"Cart.LIMIT"},
    ),
    "a.c": (
        """#define LIMIT 3
struct cart { int size; };
typedef struct {
    int id;
} item_t;
#ifdef SHOP
/* Sums. */
static struct cart *
total(struct cart *c) { return c; }
#endif
""",
        [("", 1), ("cart", 2), ("item_t", 3), ("", 6), ("total", 7), ("", 10)],
        {"LIMIT"},
    ),
    "a.cpp": (
        """namespace shop {
// Holds items.
template <typename T>
class Cart {
  int size() const { return 1; }
};
template <typename T>
int &Cart<T>::total() { return sum; }
}
""",
        [("", 1), ("Cart", 2), ("Cart.size", 5), ("Cart.total", 7)],
        set(),
    ),
}


def chunks(file, text):
    source, content = prepared(file, text.encode() if isinstance(text, str) else text)
    return list(zip(source.symbols, content.passages, strict=True))


@pytest.mark.parametrize("file", SAMPLES)
def test_each_definition_is_a_chunk_with_its_comments(file):
    text, expected, variables = SAMPLES[file]
    assert [(symbol, passage.line) for symbol, passage in chunks(file, text)] == expected
    defined = set(prepared(file, text.encode())[0].defines)
    assert defined == variables | {symbol for symbol, _ in expected if symbol}


def test_a_syntax_error_costs_only_its_own_definition():
    found = chunks("a.py", "def good():\n    pass\n\ndef broken(:\n    walrus(\n")
    assert found[0][0] == "good"
    assert any("walrus" in passage.text for _, passage in found)


def test_functions_inside_a_wrapping_closure_are_found():
    text = "(function () {\n  var local = 1;\n  function pay() {}\n})();\n"
    assert prepared("a.js", text.encode())[0].defines == {"pay": 1}


def test_a_name_points_at_its_implementation_and_not_at_an_overload():
    text = "@overload\ndef pay(a): ...\ndef pay(a):\n    b = a\n    return b\n"
    assert prepared("a.py", text.encode())[0].defines == {"pay": 1}


def test_an_edit_changes_only_the_chunk_that_it_is_in():
    text = "".join(f"def step{i}():\n    return {i}\n\n" for i in range(20))
    before, after = (
        {passage.content for _, passage in chunks("a.py", version)}
        for version in (text, text.replace("return 7", "x = 1\n    return 7"))
    )
    assert len(after - before) == 1


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_the_encoding_makes_no_difference(save):
    text = SAMPLES["a.py"][0] + "# café\n"
    assert prepared("a.py", save(text)) == prepared("a.py", text.encode())


@pytest.mark.parametrize("data", [b"\x7fELF\1\1\0\0\0\2\3text", b"var a=1;" * 500, b"", b" \n"])
def test_binary_minified_and_empty_files_give_nothing(data):
    assert chunks("a.js", data) == []


def test_prose_with_long_lines_is_not_taken_for_minified():
    assert "walrus" in chunks("a.md", "word " * 900 + "walrus")[-1][1].text


def test_deep_nesting_is_no_problem():
    assert chunks("a.js", "f(\n" * 3000 + "1" + ")\n" * 3000)


LINES = [line for text, *_ in SAMPLES.values() for line in text.split("\n")] + [
    "x " * 300,
    "y" * 1599,
    "z" * 1600,
]


@settings(max_examples=300)
@given(st.sampled_from([*SAMPLES, "a.txt"]), st.lists(st.sampled_from(LINES), max_size=40))
def test_chunks_hold_every_worded_line_once_and_say_where_it_is(file, lines):
    seen = []
    whole, language = "\n".join(lines), language_of(file)
    for line, _, text in chunks_of(whole, outline(whole, language) if language else ()):
        rows = range(line - 1, line + text.count("\n"))
        assert text == "\n".join(lines[row] for row in rows).rstrip()
        assert len(text) <= MAX_CHARACTERS
        seen += rows
    assert seen == sorted(set(seen))
    assert {row for row, line in enumerate(lines) if any(map(str.isalnum, line))} <= set(seen)
