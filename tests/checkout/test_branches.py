import os
import time
from pathlib import Path

import pytest

from memd.records.merge.headers import merge_headers
from tests.checkout.apps import App, text_of
from tests.harness import note, put, wait_until

LACKING = "Written on the branch `Use/postgres`, whose work this checkout does not seem to have."


@pytest.fixture
def branch(app):
    app.commit({"db.py": "import sqlite3\n"})
    app.git("switch", "-qc", "Use/postgres")
    return app


def written(app, **params):
    return Path(app.write("The driver is psycopg.", **params)["path"])


def squash(app):
    app.git("merge", "-q", "--squash", "Use/postgres")
    app.commit({})


@pytest.mark.parametrize("way", ["merge", "squash", "rebase"])
def test_the_mark_goes_with_any_kind_of_merge(branch, way):
    app = branch
    app.commit({"db.py": text_of("psycopg")})
    written(app)
    assert app.settled_caveats() == ""
    app.git("switch", "-q", "main")
    app.commit({"other.py": "x = 1\n"})
    assert app.settled_caveats() == LACKING
    if way == "squash":
        squash(app)
    else:
        app.git("merge" if way == "merge" else "cherry-pick", "Use/postgres")
    app.git("branch", "-D", "Use/postgres")
    app.commit({"db.py": "rewritten = True\n"})
    assert app.settled_caveats() == ""


def test_a_teammate_who_never_had_the_branch(branch, make_home, root):
    app, bo = branch, make_home("bo")
    app.git("switch", "-q", "main")
    clone = app.clone(root / "clone", "--single-branch", memd=bo)
    bo.configure(stores={"notes": {"path": bo.notes, "project": clone.folder}})
    app.git("switch", "-q", "Use/postgres")
    app.commit({"db.py": text_of("psycopg"), "pool.py": text_of("pool")})
    put(bo.notes / "fact.md", written(app).read_text())
    bo.start()
    assert clone.settled_caveats() == LACKING
    app.commit({"pool.py": text_of("pool").replace("pool_0", "reviewed"), "more.py": "x = 1\n"})
    app.git("switch", "-q", "main")
    squash(app)
    clone.git("pull", "-q")
    assert clone.settled_caveats() == ""


@pytest.mark.parametrize(
    "work", [{"db.py": "import psycopg\n"}, {"new.py": "x = 1\n"}, {"db.py": None}]
)
def test_work_that_was_not_yet_committed(branch, work):
    app = branch
    app.edit(work)
    written(app)
    app.commit({})
    app.git("switch", "-q", "main")
    assert app.settled_caveats() == LACKING
    squash(app)
    app.git("branch", "-D", "Use/postgres")
    assert app.settled_caveats() == ""


def test_a_record_from_before_any_work(branch):
    app = branch
    written(app)
    app.git("switch", "-q", "main")
    assert app.settled_caveats() == ""
    app.git("switch", "-q", "Use/postgres")
    app.commit({"db.py": "import psycopg\n"})
    app.git("switch", "-q", "main")
    assert app.settled_caveats() == LACKING
    squash(app)
    assert app.settled_caveats() == ""
    app.git("branch", "-D", "Use/postgres")
    assert "It is not known whether" in app.settled_caveats()


def test_work_that_was_rewritten_on_its_branch(branch):
    app = branch
    app.commit({"db.py": text_of("first")})
    written(app)
    app.commit({"db.py": text_of("second")}, "--amend")
    assert app.settled_caveats() == ""
    app.git("switch", "-q", "main")
    assert app.settled_caveats() == LACKING
    squash(app)
    assert app.settled_caveats() == ""


def test_a_merge_commit_names_a_branch_whose_work_has_changed(branch):
    app = branch
    app.edit({"db.py": text_of("draft")})
    written(app)
    app.commit({"db.py": text_of("final")})
    app.git("switch", "-q", "main")
    assert app.settled_caveats() == LACKING
    app.git("merge", "--no-ff", "Use/postgres", "-m", "Merge pull request #7 from ana/Use/postgres")
    app.git("branch", "-D", "Use/postgres")
    assert app.settled_caveats() == ""


@pytest.mark.parametrize("state", ["uncommitted", "committed", "gone on", "built upon"])
@pytest.mark.parametrize("way", ["--no-ff", "--squash"])
def test_a_stacked_branch_is_not_merged_with_the_one_below(app, state, way):
    app.commit({"db.py": "import sqlite3\n"})
    app.git("switch", "-qc", "below")
    app.commit({f"{n}.py": text_of(n) for n in "abcdefgh"})
    app.git("switch", "-qc", "Use/postgres")
    app.edit({"db.py": "import psycopg\n"})
    if state != "uncommitted":
        app.commit({})
    if state == "built upon":
        app.git("switch", "-qc", "above")
        app.commit({"z.py": text_of("z")})
        app.git("switch", "-q", "Use/postgres")
    written(app)
    if state in ("uncommitted", "gone on"):
        app.commit({"pool.py": "import psycopg_pool\n"})
    app.git("switch", "-q", "main")
    app.git("merge", "-q", way, "below")
    app.commit({})
    app.git("branch", "-D", "below")
    assert app.settled_caveats() == LACKING
    squash(app)
    app.git("branch", "-D", "Use/postgres")
    assert app.settled_caveats() == ""


def test_an_earlier_merge_of_that_name_is_not_this_work(branch, make_home, root):
    app, bo = branch, make_home("bo")
    app.commit({"early.py": text_of("early")})
    app.git("switch", "-q", "main")
    app.git("merge", "-q", "--no-ff", "Use/postgres")
    clone = app.clone(root / "clone", "--single-branch", memd=bo)
    bo.configure(stores={"notes": {"path": bo.notes, "project": clone.folder}})
    app.git("switch", "-q", "Use/postgres")
    app.commit({"db.py": text_of("draft")})
    record = put(bo.notes / "fact.md", written(app).read_text())
    bo.start()
    assert clone.settled_caveats() == LACKING
    app.git("switch", "-q", "main")
    assert app.settled_caveats() == LACKING
    app.git("switch", "-q", "Use/postgres")
    app.commit({"db.py": text_of("final")}, "--amend")
    app.git("switch", "-q", "main")
    wait_until(lambda: time.time() > record.stat().st_mtime + 1.1)  # git counts whole seconds
    app.git("merge", "-q", "--no-ff", "Use/postgres")
    clone.git("pull", "-q")
    assert clone.settled_caveats() == ""


@pytest.mark.parametrize(
    ("work", "unrelated"),
    [
        (
            "import logging as log\nimport psycopg as db\ndb.connect(URL)\n",
            "import logging as log\n",
        ),
        ("import psycopg\n", "import flask\n"),
    ],
)
def test_less_than_half_of_the_lines_is_no_merge(branch, work, unrelated):
    app = branch
    app.commit({"new.py": work})
    written(app)
    app.git("switch", "-q", "main")
    app.commit({"new.py": unrelated})
    assert app.settled_caveats() == LACKING


def test_the_mark_ends_with_age_or_an_overwrite_on_main(branch):
    app = branch
    app.commit({"db.py": "import psycopg\n"})
    file = written(app)
    app.git("switch", "-q", "main")
    assert app.settled_caveats() == LACKING
    os.utime(file, (0, time.time() - 22 * 86400))
    assert app.settled_caveats() == ""
    assert "unmerged_work" in file.read_text()
    assert "unmerged_work" not in written(app).read_text()


def test_a_default_branch_may_have_any_name(app, root):
    app.git("branch", "-m", "production")
    assert "unmerged_work" not in written(app).read_text()
    clone = app.clone(root / "clone")
    for each in (app, clone):
        each.git("switch", "-qc", "side")
        each.commit({"a.py": "x = 1\n"})
        assert "side at:" in written(each).read_text()
        each.git("switch", "-q", "production")
        assert "unmerged_work" not in written(each).read_text()


def test_the_work_of_develop_is_not_that_of_its_branches(app):
    app.git("switch", "-qc", "develop")
    app.commit({f"{n}.py": text_of(n) for n in "abcdef"})
    written(app, name="early")
    app.git("switch", "-qc", "Use/postgres")
    app.commit({"db.py": "import psycopg\n"})
    written(app)
    app.git("switch", "-q", "develop")
    assert app.settled_caveats() == LACKING
    app.git("switch", "-q", "main")
    assert "`develop`" in app.settled_caveats()


def test_a_detached_head_is_marked_only_for_work_of_its_own(app):
    app.git("switch", "-q", "--detach")
    assert "unmerged_work" not in written(app).read_text()
    app.commit({"db.py": "import psycopg\n"})
    written(app)
    assert app.settled_caveats() == ""
    app.git("switch", "-q", "--detach", "main")
    assert "Written on a detached HEAD, whose" in app.settled_caveats()


def test_a_mark_stays_within_its_project(branch, memd, root):
    branch.commit({"db.py": "import psycopg\n"})
    assert "unmerged_work" not in written(branch, store="brain").read_text()
    assert "unmerged_work" in written(branch).read_text()
    assert App.new(memd, root / "other").settled_caveats(all=True) == ""


def test_a_record_inside_the_repository_travels_with_its_branch(branch, memd):
    folder = branch.folder / ".memd/memory"
    folder.mkdir(parents=True)
    memd.configure(stores={"own": {"path": folder, "project": branch.folder}}).settle()
    branch.commit({"db.py": "import psycopg\n"})
    assert "unmerged_work" not in written(branch, store="own").read_text()
    branch.commit({".gitignore": ".memd/\n"})
    assert "unmerged_work" in written(branch, store="own").read_text()


def test_junk_in_the_key_is_no_mark(app):
    folder = written(app).parent
    for number, junk in enumerate(["--all", ["x"], {"w": "side at:--output=x"}, {"w": {"a": "b"}}]):
        put(folder / f"junk-{number}.md", note(unmerged_work=junk))
    assert app.settled_caveats() == ""


def test_a_damaged_repository_does_not_stop_a_write(branch):
    put(branch.folder / ".git/config", "[[[")
    assert "psycopg" in written(branch).read_text()


def test_the_marks_of_two_writers_merge(branch):
    headers = []
    for number in range(3):
        branch.commit({"db.py": text_of(f"v{number}")})
        headers.append(written(branch).read_text().split("---\n")[1])
    merged = merge_headers(*headers)
    assert merged.count("Use/postgres") == 2
    assert merged.count("\n") == headers[0].count("\n")
