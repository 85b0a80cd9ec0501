"""Where a record applies, by its header and by what its text names."""

import pytest

from memd.records.anchors import anchors_in, symbols_defined_in
from memd.records.record import parse
from memd.records.scopes import covers


@pytest.mark.parametrize(
    ("header", "inside", "outside"),
    [
        ("paths: [api/**]", "api/v1/a.py", "web/api/a.py"),
        ("paths:\n  - api\n  - '!api/old/**'", "api/a.py", "api/old/a.py"),
        ("paths: ./api/", "api/a.py", "apis/a.py"),
        ("paths: api\\v1\\*.py", "api/v1/a.py", "api/a.py"),
        ("paths: Dockerfile", "api/Dockerfile", "Dockerfile.md"),
        ("paths: '!**/*.test.ts'", "a/b.ts", "a/b.test.ts"),
        ("globs: *.sql", "db/1.sql", "db/1.sql.txt"),
        ("globs: *.ts, **/*.vue\nalwaysApply: false", "a/b.vue", "a/b.js"),
        ("globs: [*.ts, *.vue]", "a/b.vue", "a/b.js"),
        ('globs: "src/**/*.{ts,tsx}"', "src/a.tsx", "lib/a.tsx"),
        ("applyTo: '**/*.py,docs/**'", "docs/a.md", "a.md"),
        ("metadata:\n  paths: app/[id]/page.tsx", "app/[id]/page.tsx", "app/page.tsx"),
    ],
)
def test_globs_as_people_write_them(header, inside, outside):
    for newline in "\n", "\r\n":
        text = f"---\n{header}\n---\nBody.\n".replace("\n", newline)
        paths = parse("a.md", text.encode()).header.paths
        assert covers(paths, inside) and not covers(paths, outside)


@pytest.mark.parametrize(
    ("header", "always"),
    [
        ("globs:", False),
        ("paths: []", False),
        ("applyTo: '**'", True),
        ("globs: a\nalwaysApply: true", True),
    ],
)
def test_globs_that_limit_nothing(header, always):
    parsed = parse("a.md", f"---\n{header}\n---\nBody.\n".encode()).header
    assert (parsed.paths, parsed.always) == ((), always)


@pytest.mark.parametrize(
    ("text", "anchors"),
    [
        ("See ./src/a.py:12, (lib\\b.cs) and **Makefile**.", {"src/a.py", "lib/b.cs", "Makefile"}),
        ("Call round_refund or `Cart.empty()`.", {"round_refund", "Cart", "Cart.empty", "empty"}),
        ("请修改src/账单.py之前看config.yaml文件", {"src/账单.py", "config.yaml"}),
        ("(docs/größe.md), `justfile`, CODEOWNERS", {"docs/größe.md", "justfile", "CODEOWNERS"}),
        ("It is in `docs/Über uns.md`", {"docs/Über uns.md"}),
    ],
)
def test_what_a_text_names(text, anchors):
    assert anchors <= set(anchors_in(text))


def test_an_address_or_a_plain_word_names_nothing():
    assert anchors_in("Read https://example.com/src/a.py before you Change the cart.") == []


def test_what_a_file_defines():
    source = """class Cart:
    async def add_item(self): other_call(1)
    def setUp(self): pass
    def total(self): pass
MAX_ITEMS = 3
export default async function loadCart() { const innerValue = 1 }
func (c *Cart) EmptyAll() {}
pub(crate) fn price_of() {}
    public static List<Item> findItems(int id) {
static int count_items(void)
  async applyCoupon(code: string): Promise<void> {
  if (hasItems) {
  forEach(function (item) {
void Pool::drainIdle(int n) {
fun <T> List<T>.sumPrices() = 0
deploy_canary() {
    def self.from_json_file
"""
    assert symbols_defined_in(source, "cart") == [
        *("Cart", "add_item", "MAX_ITEMS", "loadCart", "EmptyAll", "price_of", "findItems"),
        *(
            "count_items",
            "applyCoupon",
            "drainIdle",
            "sumPrices",
            "deploy_canary",
            "from_json_file",
        ),
    ]
    assert symbols_defined_in("func main() {", "main") == []


@pytest.mark.parametrize(
    ("glob", "is_covered"),
    [
        ("**/src/**/*test*/**/*.*", True),
        ("*" * 500 + ".py", True),
        ("{*.a,*.b,*.c,*.d,*.e,*.f,*.py}", True),
        ("*?" * 20 + "x", False),
        ("{" * 2000, False),
    ],
    ids=["ordinary", "a run of stars", "alternatives", "too many stars", "deep braces"],
)
def test_no_glob_stalls_or_breaks_the_matching(glob, is_covered):
    assert covers((glob,), f"src/tests/{'a' * 60}.py") == is_covered
