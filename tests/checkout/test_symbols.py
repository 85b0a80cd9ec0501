import pytest

from memd.checkout.definitions import removed_definitions, used_in

CART = "def empty_cart():\n    pass\n\n\ndef add_item():\n    pass\n"


def defined(file, line):
    patch = f"--- a/{file}\n+++ b/{file}\n@@ -1 +0,0 @@\n-{line}\n"
    return {name for _, names in removed_definitions(patch.encode()) for name in names}


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("a.py", "    async def the_name(self):"),
        ("a.py", "class the_name(Base):\r"),
        ("a.ts", "export const the_name = async (a: A) => {"),
        ("a.ts", "  private async the_name(a: A): Promise<void> {"),
        ("a.ts", "  async the_name<T>("),
        ("a.tsx", "  const the_name = (event) => {"),
        ("a.js", "export default function the_name() {"),
        ("a.js", "Cart.prototype.the_name = function (a) {"),
        ("a.js", "module.exports = function the_name(message) {"),
        ("a.py", "the_name = Union[str, bool]"),
        ("a.py", "the_name: dict[str, int] = {}"),
        ("tests/conftest.py", "def the_name():"),
        ("a.go", "func (s *Server) the_name(a int) error {"),
        ("a.go", "type the_name struct {"),
        ("a.rs", "pub(crate) async fn the_name<T>(a: T) {"),
        ("a.rs", "pub type the_name = u8;"),
        ("a.java", "    void the_name(int a) throws IOException {"),
        ("a.java", "    public static Map<String, Long> the_name(int a) {"),
        ("a.cs", "    public async Task<int> the_name(int a)"),
        ("a.kt", "    suspend fun Cart.the_name(): Int {"),
        ("a.rb", "  def self.the_name"),
        ("a.php", "    public function the_name($a)"),
        ("a.c", "static int the_name(struct stat *file)"),
        ("a.c", "the_name(struct stat *file)"),
        ("a.cpp", "Status Table::the_name(int a) {"),
        ("a.ex", "  defp the_name(a) do"),
        ("a.sh", "the_name() {"),
        ("a.sh", "the_name()"),
        ("a.kt", "enum class the_name {"),
        ("a.kt", "fun <K, V> Map<K, V>.the_name() = 1"),
        ("a.cs", "    public int the_name { get; set; }"),
        ("a.rb", "class Shop::the_name < Base"),
        ("a.swift", "    @objc class func the_name() {"),
        ("a.swift", "public actor the_name {"),
    ],
)
def test_definitions_in_many_languages(file, line):
    assert "the_name" in defined(file, line)


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("a.md", "def the_name():"),
        ("vendor/a.py", "def the_name():"),
        ("a.py", "    the_name(1)"),
        ("a.py", "the_name(1)"),
        ("a.py", "    the_name = 1"),
        ("a.py", "the_name == 1"),
        ("a.py", "the_name = library.the_name"),
        ("a.sh", "the_name = 1"),
        ("tests/test_a.py", "class the_name(Exception):"),
        ("a.spec.ts", "function the_name() {"),
        ("a.py", "from library import the_name"),
        ("a.py", "    if the_name(a):"),
        ("a.js", "const the_name = require('library')"),
        ("a.java", "        return the_name(a);"),
        ("a.c", "    struct the_name address;"),
        ("a.go", "\tif the_name(a) {"),
        ("a.rs", "    match the_name(a) {"),
    ],
)
def test_what_defines_nothing(file, line):
    assert "the_name" not in defined(file, line)


def test_comments_and_longer_names_are_no_use():
    source = b"# old_one\nx = old_one_more()  # old_one\n#define kept_one 1\n"
    assert used_in("a.py", source, {b"old_one", b"kept_one"}) == {b"kept_one"}
    source = b"// old_one\n/* old_one\n * old_one\n */ kept_one(/* old_one */); // old_one\n"
    assert used_in("a.c", source, {b"old_one", b"kept_one"}) == {b"kept_one"}


def test_code_is_not_taken_for_a_comment_or_left_unread(app):
    files = {
        "a.js": "/* eslint-disable */ after_comment()\n",
        "b.py": "x = a // the_divisor\n",
        "c.h": "# define my_count(a) 1\n",
        "large.py": "x = 1\n" * 200_000 + "far_down()\n",
    }
    names = ["after_comment", "the_divisor", "my_count", "far_down", "really_gone"]
    app.commit({"old.py": "".join(f"def {name}():\n    pass\n" for name in names)})
    app.commit(files | {"old.py": None})
    app.write(", ".join(names))
    assert app.lost() == {"really_gone": None}


@pytest.mark.parametrize("attributes", ["", "*.py diff=python\n"])
def test_stubs_and_local_definitions_are_not_the_projects(app, attributes):
    local = "def check():\n    x = 1\n\n    def sleep(): ...\n"
    cart = "class Cart:\n    def first(self): ...\n"
    app.commit(
        {
            ".gitattributes": attributes,
            "edited.py": local,
            "deleted.py": local + "\nRetryTypes = int | None\n",
            "cart.py": cart + "    def empty_cart(self): ...\n",
            "test_forms.py": "class ValidationError: ...\ndef test_empty_form(): ...\n",
        }
    )
    kept = {"edited.py": "def check():\n    x = 1\n", "cart.py": cart}
    app.commit(kept | {"deleted.py": None, "test_forms.py": None})
    app.write("`time.sleep()`, ValidationError, RetryTypes, empty_cart and test_empty_form")
    assert app.lost().keys() == {"RetryTypes", "empty_cart", "test_empty_form"}


def test_a_symbol_is_gone_once_no_code_holds_it(app):
    app.commit({"cart.py": CART})
    app.write("Call `empty_cart()`, then add_item and Django's `get_deferred_fields`.")
    app.edit({"cart.py": "def add_item(count):\n    pass  # empty_cart was here\n"})
    assert app.lost() == {"empty_cart": None}
    app.commit({"CHANGES.md": "Removed empty_cart."})
    assert app.lost() == {"empty_cart": None}
    app.edit({"untracked.py": CART})
    assert app.lost() == {}


def test_a_symbol_that_moved_or_now_comes_from_a_library_stays(app):
    app.commit({"cart.py": CART + "class GitHub:\n    pass\ndef checkout():\n    pass\n"})
    app.commit({"cart.py": "from shoplib import add_item\n", "other.py": "def empty_cart(): ...\n"})
    app.write("After checkout on GitHub, call empty_cart and add_item.")
    assert app.lost() == {}
    app.write("Call `checkout()`.")
    assert app.lost() == {"checkout": None}
