"""What a reader is told, and given, of records that its checkout speaks against."""

import re
import time
from pathlib import Path

import pytest

from tests.checkout.apps import text_of
from tests.harness import note, put


@pytest.fixture
def on_main(app):
    """A record from the default branch, and a checkout that has since begun other work."""
    app.commit({"db.py": "import sqlite3\n"})
    entry = app.write("The driver is sqlite3.")
    app.git("switch", "-qc", "pg")
    app.commit({"db.py": text_of("psycopg")})
    return entry


def given(app):
    app.settled_caveats()
    return sorted(app.call("context")["ids"])


def test_an_addition_on_a_branch_is_marked_too(app, on_main):
    app.memd.ok("remember", "--append", on_main["id"], "Now it is psycopg.", cwd=app.folder)
    app.git("switch", "-q", "main")
    app.call("append", id=on_main["id"], text="It has a pool.")
    assert "the branch `pg`" in app.settled_caveats()


def test_an_addition_gives_a_plain_file_no_header(app, on_main):
    path = put(Path(on_main["path"]), "Plain.\n")
    app.call("append", id=on_main["id"], text="More.")
    assert path.read_text() == "Plain.\nMore.\n"


def test_a_later_edit_revives_no_old_mark(app, on_main):
    path = Path(app.write("The driver is psycopg.")["path"])
    app.git("switch", "-q", "main")
    assert app.settled_caveats()
    month_ago = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 30 * 86400))
    put(path, re.sub(r"\d{4}-\d\d-\d\d", month_ago, path.read_text()))
    assert app.settled_caveats() == ""


def test_a_branchs_record_supersedes_only_where_its_work_is(app, on_main):
    new = app.write("The driver is psycopg.", "new", supersedes=on_main["id"])["id"]
    assert given(app) == [new]
    app.git("switch", "-q", "main")
    assert given(app) == [on_main["id"], new]
    app.git("merge", "-q", "pg")
    assert given(app) == [new]


def test_what_is_gone_on_one_branch_is_not_said_of_another(app):
    app.commit({"src/cart.py": text_of("cart")})
    app.write("See src/cart.py.")
    app.commit({"src/cart.py": None})
    assert "is gone" in app.settled_caveats()
    app.git("switch", "-qc", "old", "HEAD~1")
    assert app.caveats() == ""


def test_a_fresh_clone_is_told_that_nothing_was_checked(app):
    assert "`memd share`" in app.memd.run("check", cwd=app.folder).stderr
    app.commit({".memd/memory/cart.md": note("See src/cart.py."), "src/cart.py": text_of("cart")})
    app.commit({"src/cart.py": None})
    assert "`memd store add .memd/memory`" in app.memd.run("check", cwd=app.folder).stderr
    app.memd.ok("store", "add", ".memd/memory", cwd=app.folder)
    done = app.memd.run("check", "--since", "HEAD~1", cwd=app.folder)
    assert (done.returncode, done.stderr) == (1, "") and "src/cart.py is gone" in done.stdout
