import codecs
from dataclasses import replace

import pytest

from memd.code.languages import language_of
from memd.code.outline import outline
from memd.code.roles import facts_of
from memd.code.source import prepared
from memd.code.symbols import dotted, has_owners_of

# A file, then each chunk's symbol and first line, then the variables that it defines.
SAMPLES = {
    "Store.kt": (
        """package shop

import shop.model.Definition

const val LIMIT = 3

/** Keeps definitions. */
@Suppress("unused")
class SqliteStore<T>
@Inject
constructor(private val db: Database, size: Int) : Store {
    @Inject lateinit var clock: Clock
    val size: Int
        get() = db.count()

    init { val local = 1 }
    constructor(path: String) : this(open(path), 1)

    // Writes one.
    @Throws(
        IOException::class,
    )
    override suspend fun putDefinition(definition: Definition) {
        for (i in 0..<3) { open($$"}") }
    }

    companion object {
        const val VERSION = 2
        fun open(path: String) = Database("${path.trim('"')}")
    }
}

@Preview(showBackground = true)
@Composable
private fun Screen() {
}
fun <T> List<T>?.second(): T = this[1]
object Registry { val all = 1 }
enum class Colour { RED, GREEN; }
""",
        ":1 SqliteStore:7 SqliteStore.size:13 SqliteStore.init:16 SqliteStore.constructor:17 "
        "SqliteStore.putDefinition:19 SqliteStore:27 SqliteStore.open:29 Screen:33 List.second:37 "
        "Registry:38 Colour:39",
        "LIMIT SqliteStore.db SqliteStore.clock SqliteStore.VERSION Registry.all Colour.RED "
        "Colour.GREEN",
    ),
    "Cart.cs": (
        """using System;
namespace Shop.Store;

/// <summary>Holds items.</summary>
[Serializable]
public sealed partial class Cart<T> : ICart
{
    public const int Limit = 3;
    [JsonIgnore]
    public int Count { get; private set; }
    public int Twice
    {
        get { var local = Count; return local * 2; }
    }
    public Cart() { }
#if DEBUG
    /// <summary>Sums.</summary>
    [Obsolete("no")]
    public async Task<int> TotalAsync<U>(U u) => 1;
#endif
    public static Cart<T> operator +(Cart<T> a, T b) => a;
}
public record Item(string Name);
public enum State { Open }
""",
        ":1 Shop.Store.Cart:4 Shop.Store.Cart.Twice:11 Shop.Store.Cart.Cart:15 Shop.Store.Cart:16 "
        "Shop.Store.Cart.TotalAsync:17 Shop.Store.Cart:20 Shop.Store.Cart.operator+:21 "
        "Shop.Store.Item:23 Shop.Store.State:24",
        "Shop.Store.Cart.Limit Shop.Store.Cart.Count Shop.Store.Item.Name Shop.Store.State.Open",
    ),
    "Old.cs": (
        "namespace A {\n  namespace B {\n    interface I {}\n  }\n  struct S {}\n}\nclass C {}\n",
        ":1 A.B.I:3 A.S:5 C:7",
        "",
    ),
    "cart.rb": (
        """require "json"
# The shop.
module Shop
  # Holds items.
  class Store::Cart < Base
    MAX = 3
    attr_reader :items, :size
    # Makes one.
    def self.build(local) = new(local)

    # Sums.
    sig { returns(Integer) }
    def total = 1
    private def empty?
      local = 1
    end
    class << self
      # Finds.
      def find(id); end
    end
  end
  Point = Struct.new(:x) do
    def norm; end
  end
  def Shop.open; end
end
""",
        ":1 Shop:2 Shop.Store.Cart:4 Shop.Store.Cart.build:8 Shop.Store.Cart.total:11 "
        "Shop.Store.Cart.empty?:14 Shop.Store.Cart:17 Shop.Store.Cart.find:18 Shop.Store.Cart:20 "
        "Shop.Point:22 Shop.Point.norm:23 Shop.Point:24 Shop.open:25 Shop:26",
        "Shop.Store.Cart.MAX Shop.Store.Cart.items Shop.Store.Cart.size",
    ),
    "Rakefile": (
        'require "x"\ndesc "Builds."\ntask build: :clean do\n  local = 1\nend\n',
        ":1 build:2",
        "",
    ),
    "Cart.php": (
        """<p>Before</p>
<?php
namespace App\\Shop;
define('OLD', 1);
/** Holds items. */
#[Entity]
final class Cart extends Base
{
    public const MAX = 3;
    private array $items = [];
    public function __construct(int $size) { $local = 1; }
    /** Sums. */
    #[Pure]
    public static function total(): int { return 1; }
}
trait Priced {}
enum Suit: string { case Hearts = 'H'; }
namespace Other;
if (!function_exists('pay')) {
    function pay() {}
}
""",
        ":1 App.Shop.Cart:5 App.Shop.Cart.__construct:11 App.Shop.Cart.total:12 "
        "App.Shop.Priced:16 App.Shop.Suit:17 :18 Other.pay:20",
        "App.Shop.OLD App.Shop.Cart.MAX App.Shop.Cart.items App.Shop.Suit.Hearts",
    ),
    "Cart.swift": (
        """import Foundation
/// Holds items.
@MainActor
public final class Cart<T>: Base {
    @Published var items: [T] = []
    /// Sums.
    var total: Int {
        let local = 1
        return local
    }
    init(size: Int) { }
    subscript(i: Int) -> T { items[i] }
    /* Adds. */
    @discardableResult
    func add(_ item: T) -> Int { 1 }
}
enum State { case open, closed(Int) }
protocol Priced {
    var price: Int { get }
    func pay()
}
extension Array<Int>: Priced {
    func pay() {}
}
""",
        ":1 Cart:2 Cart.total:6 Cart.init:11 Cart.subscript:12 Cart.add:13 State:17 Priced:18 "
        "Priced.pay:20 :22 Array.pay:23",
        "Cart.items State.open State.closed Priced.price",
    ),
    "deploy.sh": (
        """set -eu
readonly LIMIT=3
QUIET=1 run
# Pays.
pay() {
  local amount=1
}
function refund {
  :
}
function log::info() ( echo )
git-sync()
{
  :
}
""",
        ":1 pay:4 refund:8 log.info:11 git-sync:12",
        "LIMIT",
    ),
}


@pytest.mark.parametrize("file", SAMPLES)
def test_each_definition_is_a_chunk_with_its_comments_and_annotations(file):
    text, chunks, variables = SAMPLES[file]
    source, content = prepared(file, text.encode())
    assert [f"{passage.heading}:{passage.line}" for passage in content.passages] == chunks.split()
    assert set(source.defines) == {*variables.split(), *filter(None, source.symbols)}


@pytest.mark.parametrize("file", SAMPLES)
def test_a_file_from_windows_reads_the_same(file):
    text = SAMPLES[file][0]
    saved = codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()
    assert prepared(file, saved) == prepared(file, text.encode())


@pytest.mark.parametrize("file", SAMPLES)
def test_a_file_that_is_cut_short_anywhere_has_an_outline_within_its_lines(file):
    text = SAMPLES[file][0]
    for end in range(0, len(text), 7):
        for definition in outline(text[:end], language_of(file)):
            assert 0 <= definition.first <= definition.last <= text[:end].count("\n")


@pytest.mark.parametrize(
    "member",
    [
        "companion object {}",
        "class B { /* nothing */ }",
        "/* a /* nested */ } */ val a = b",
        "val a = b\n@Test fun f() {}",
        "class B\n@Inject internal constructor(val x: Int) {\n}",
        'val s = """\n{ "\n"""',
        "val c = '{'",
        "val k = B::class.java.let { it }",
        "fun f() = launch(object : L { override fun g() { return@g } })",
        "enum class E { X { override fun f() {} }, Y, }",
    ],
)
def test_no_member_of_a_kotlin_class_hides_its_neighbours(member):
    text = f"class A {{\nfun before() {{}}\n{member}\nfun after() {{}}\n}}\n"
    rows = {each.symbol: each.last for each in outline(text, language_of("a.kt"))}
    assert (rows["A.before"], rows["A.after"]) == (1, 3 + member.count("\n"))


def test_a_script_that_the_grammar_cannot_follow_keeps_its_functions():
    text, language = SAMPLES["deploy.sh"][0], language_of("a.sh")
    found = outline(text.replace("amount=1", 'amount="$(case'), language)
    assert [each for each in found if not each.is_variable] == outline(text, language)[1:]


@pytest.mark.parametrize(
    ("first_line", "like"),
    [
        ("#!/bin/sh", "a.sh"),
        ("#!/usr/bin/env -S bash -eu", "a.sh"),
        ("#!/usr/bin/python3.12", "a.py"),
        ("#!/usr/bin/env ruby", "a.rb"),
        ("#!/usr/bin/env shellcheck", "a.txt"),
        ("# /bin/sh", "a.txt"),
    ],
)
def test_a_script_without_a_suffix_is_known_by_its_first_line(first_line, like):
    assert language_of("bin/run", f"{first_line}\n") is language_of(like)


def test_without_its_grammar_a_file_has_no_definitions():
    language = replace(language_of("a.sh"), grammar="tree_sitter_not_installed.language")
    assert outline("pay() { :; }\n", language) == []


@pytest.mark.parametrize("spelled", ["A#b", "A::b", "A->b()", "\\A\\b", "A::$b", "`A?->b`"])
def test_each_language_spells_a_member_its_own_way(spelled):
    assert dotted(spelled) == "A.b"


@pytest.mark.parametrize(
    ("name", "symbol", "file", "fits"),
    [
        ("Cart.total", "Shop.Cart.total", "a.rb", True),
        ("shop.Cart.total", "Cart.total", "a.kt", True),
        ("Cart", "Shop.Cart", "a.cs", True),
        ("Cart", "Shop.Cart.Cart", "a.cs", False),
        ("Old.Cart", "Shop.Cart", "a.cs", False),
        ("art.total", "Shop.Cart.total", "a.rb", False),
        ("Cart.total", "total", "a.rb", False),
        ("Total", "Bill.Total", "a.go", False),
    ],
)
def test_outer_owners_may_be_left_out(name, symbol, file, fits):
    assert has_owners_of(symbol, name, file, {"Shop.Cart"}) == fits


def test_each_languages_tests_and_dependencies_count_less():
    lesser = (
        "Shop.Tests/Cart.cs ShopUITests/Cart.swift src/androidTest/Cart.kt CartTest.php "
        "cart_spec.rb cart.bats Pods/Cart.swift Form.Designer.cs"
    )
    source = "Contests/Cart.cs pods/Cart.swift OpenApiSpec.kt latest.rb log.cs Rakefile"
    assert [file for file in lesser.split() if not facts_of(file).roles] == []
    assert {facts_of(file).standing(set()) for file in source.split()} == {1}
