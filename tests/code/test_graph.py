import pytest

from memd.code.graph import ImportGraph
from memd.code.source import prepared
from memd.search.collection import Document

# The importing file, its text, the files that it imports, and files that it does not.
CASES = [
    ("a/x.py", "from . import y\nfrom ..top import Thing", "a/y.py top.py", "y.py a/top.py"),
    ("a/x.py", "from . import name", "a/__init__.py", "name.py"),
    ("x.py", "from shop.a import (\n  y,  # why\n  z as w)", "a/y.py a/z.py", "a/w.py"),
    ("x.py", "import shop, os", "__init__.py", "a/__init__.py a/os.py"),
    ("tests/x.py", "def f():\n  import cart.tax as t", "src/cart/tax.py", "src/other/tax.py"),
    ("a/x.ts", "import {\n a } from '../y.js'\nexport * from './b'", "y.ts a/b/index.ts", "a/y.ts"),
    ("x.js", "require('./y'); import('@/z'); require('fs')", "y.js src/z.tsx", "fs.js y.py"),
    (
        "x.go",
        'import (\n"fmt"\nt "example.com/m/a/tax"\n)',
        "a/tax/p.go a/tax/q.go",
        "a/tax/p_test.go fmt/f.go",
    ),
    ("src/lib.rs", "mod a;\npub mod b;", "src/a.rs src/b/mod.rs", "a.rs"),
    (
        "src/b/c.rs",
        "use crate::{a::Thing, d::{e, f as g}};\nuse super::h;\nuse std::fmt;",
        "src/a.rs src/d/e.rs src/d/f.rs src/b/h.rs",
        "src/fmt.rs src/d/g.rs",
    ),
    (
        "j/a/Xy.java",
        "import static b.Tax.RATE;\nclass Xy { Cart c; }",
        "j/b/Tax.java j/a/Cart.java",
        "j/b/Cart.java",
    ),
    ("src/x.c", '#include "y.h"\n#include <lib/z.h>', "src/y.h include/lib/z.h", "y.h src/y.c"),
    ("k/a/X.kt", "import b.Tax as T\nval c = Cart()", "j/b/Tax.java k/a/Cart.kt", "k/b/Cart.kt"),
    ("a/X.cs", 'using B;\n// Bill\nCart c = new("Bill");', "b/Cart.cs", "Bill.cs b/Cart.swift"),
    ("a/X.swift", "import Bill\nlet c = Cart()", "b/Cart.swift", "Bill.swift"),
    (
        "lib/a/x.rb",
        'require "json"\nrequire "b/tax"\nrequire_relative "../y"\nBilling::VATRate.new',
        "lib/b/tax.rb lib/y.rb app/models/billing/vat_rate.rb",
        "lib/a/json.rb y.rb",
    ),
    (
        "src/A/X.php",
        "<?php\nuse App\\Tax\\{Rate, Zone as Z};\nuse App\\Top;\nrequire __DIR__ . '/../y.php';\n"
        "new Cart(new \\Bill);",
        "src/Tax/Rate.php src/Tax/Zone.php src/Top.php src/y.php src/A/Cart.php",
        "src/Old/Rate.php src/A/Bill.php",
    ),
    (
        "bin/x.sh",
        'source "$(dirname "$0")/../lib/log.sh"\n[ -f y ] && . "$ROOT/etc/y.bash" now\n. "$z"',
        "lib/log.sh etc/y.bash",
        "log.sh z.sh",
    ),
]


def document(file, text="word"):
    return Document(0, file, 0, 0.0, "", 1, prepared(file, text.encode())[0])


@pytest.mark.parametrize(("file", "text", "imported", "others"), CASES)
def test_imports_lead_to_files_in_both_directions(file, text, imported, others):
    importer = document(file, text)
    files = [document(path) for path in f"{imported} {others}".split()]
    graph = ImportGraph("shop", [importer, *files])
    assert graph.imported_by(importer) == set(imported.split())
    assert [f.file for f in files if graph.importers_of(f) == {file}] == imported.split()


def test_the_graph_follows_files_that_come_and_go():
    importer, target = document("x.py", "import y"), document("y.py")
    graph = ImportGraph("shop", [importer])
    assert graph.imported_by(importer) == set()
    graph.add(target)
    assert graph.imported_by(importer) == {"y.py"}
    graph.remove(importer)
    assert graph.importers_of(target) == set()
    graph.remove(target)
    assert graph.imported_by(importer) == set()
