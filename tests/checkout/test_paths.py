import shutil

from tests.checkout.apps import App, text_of
from tests.harness import note, put


def test_a_file_is_followed_through_renames_with_edits(app):
    app.commit({"src/backoff.py": text_of("a"), "src/legacy.py": text_of("b")})
    record = app.write("See src/backoff.py and `src/legacy.py`, not django/db/base.py.")
    before = app.memd.call("get", id=record["id"])["revision"]
    assert app.lost() == {}
    app.commit({"src/backoff.py": None, "src/retry.py": text_of("a") + "more = 1\n"})
    app.move("src/retry.py", "lib/again.py")
    app.commit({"src/legacy.py": None, "src/retry.py": text_of("unrelated")})
    assert app.call("check") == {
        "findings": [
            {
                "id": record["id"],
                "anchor": "src/backoff.py",
                "state": "moved",
                "to": "lib/again.py",
            },
            {"id": record["id"], "anchor": "src/legacy.py", "state": "gone"},
        ]
    }
    assert app.memd.call("get", id=record["id"])["revision"] == before
    app.commit({"lib/again.py": None})
    assert app.lost()["src/backoff.py"] is None
    app.commit({"lib/again.py": text_of("another")})
    assert app.lost()["src/backoff.py"] is None


def test_a_path_may_be_spelled_in_many_ways(app):
    files = ["a/b/tail.py", "a/bare.py", "a/line.py", "dot.sh", "docs/Über uns.md", "a/größe.py"]
    files += ["a/whole.py", "Makefile", "a/back.cs", "a/scoped.py", "a/described.py"]
    app.commit({file: text_of(file) for file in files})
    body = "b/tail.py, bare.py, a/line.py:12, ./dot.sh, `docs/Über uns.md:3`, a/größe.py, "
    body += f"{app.folder}/a/whole.py, the Makefile and a\\back.cs."
    app.call("write", name="all", description="a/described.py", body=body, paths="a/scoped.py")
    app.commit(dict.fromkeys(files))
    assert app.lost().keys() == {
        *("b/tail.py", "bare.py", "a/line.py", "dot.sh", "docs/Über uns.md", "a/größe.py"),
        *(f"{app.folder}/a/whole.py"[1:], "Makefile", "a/back.cs", "a/scoped.py", "a/described.py"),
    }


def test_a_path_is_taken_whole(app):
    files = ["文档/说明.md", "app/[id]/page.tsx", ".github/ci.yml"]
    files += ["Dockerfile.dev", "src/a,b.csv", "src/it's.py"]
    app.commit({file: text_of(file) for file in [*files, "Dockerfile"]})
    app.commit(dict.fromkeys([*files, "Dockerfile"]))
    app.write(
        "See 文档/说明.md, app/[id]/page.tsx… and [this](.github/ci.yml#L3), "
        "`Dockerfile.dev`, `src/a,b.csv` and `src/it's.py`."
    )
    assert app.lost().keys() == set(files)


def test_folders_move_and_go(app):
    app.commit({f"src/{folder}/{n}.py": text_of(f"{folder}{n}") for folder in "xyz" for n in "ab"})
    app.commit({"src/x/__init__.py": "", "src/y/__init__.py": ""})
    app.write("Look in src/x/, `src/y`, src/y/*.py and src/z/. src/x/__init__.py is empty.")
    app.move("src/x", "lib/core")
    app.git("rm", "-rq", "src/y")
    app.commit({"other/__init__.py": ""})
    assert app.lost() == {
        "src/x/": "lib/core",
        "src/x/__init__.py": "lib/core/__init__.py",
        "src/y": None,
        "src/y/": None,
    }


def test_uncommitted_changes_count(app):
    app.commit({f"{name}.py": text_of(name) for name in ("first", "staged", "deleted")})
    app.move("first.py", "second.py")
    app.write("first.py, staged.py and deleted.py")
    app.git("mv", "staged.py", "added.py")
    app.edit({"second.py": None, "new/third.py": text_of("first") + "x = 1\n", "deleted.py": None})
    assert app.lost() == {"first.py": "new/third.py", "staged.py": "added.py", "deleted.py": None}
    app.git("reset", "-q", "--hard")
    assert app.lost() == {"first.py": "second.py"}


def test_a_licence_in_common_makes_no_move(app):
    licence = "".join(f"# Clause {number} of the licence.\n" for number in range(12))
    app.commit({"tax.py": licence + "VAT = 1\n"})
    app.write("tax.py")
    app.edit({"tax.py": None, "mail.py": licence + "def send(): ...\n"})
    assert app.lost() == {"tax.py": None}
    app.edit({"vat.py": licence + "VAT = 1\n"})
    assert app.lost() == {"tax.py": "vat.py"}


def test_what_is_still_there_in_some_way_is_not_flagged(app):
    files = ["a/util.py", "back.py", "local.cfg", "secret.env", "src/cart/x.py", "README"]
    files += ["etc/nginx/site.conf", "dots/.config/tool.toml", "VERSION", "web/Node.js", "real.py"]
    app.commit({file: text_of(file) for file in [*files, "b/util.py"]})
    app.commit(dict.fromkeys(files) | {".gitignore": "*.env\n", "src/cart.py": "x = 1\n"})
    app.commit({"back.py": "x = 1\n"})
    app.edit({"local.cfg": "untracked"})
    app.write(
        "util.py, back.py, local.cfg, secret.env, src/cart, the `README`, /etc/nginx/site.conf, "
        "~/.config/tool.toml, https://example.com/a/util.py, which VERSION of Node.js, real.py"
    )
    assert app.lost() == {"real.py": None}


def test_only_the_history_of_this_head_counts(app):
    app.write("side.py")
    app.git("switch", "-qc", "side")
    app.commit({"side.py": "x = 1\n"})
    app.commit({"side.py": None})
    assert app.lost() == {"side.py": None}
    app.git("switch", "-q", "--detach", "main")
    assert app.lost() == {}
    app.git("merge", "-q", "--no-ff", "side")
    assert app.lost() == {"side.py": None}


def test_a_merge_may_rename_a_file_itself(app):
    app.commit({"old.py": text_of("old")})
    app.write("old.py")
    app.git("switch", "-qc", "side")
    app.commit({"side.py": "x = 1\n"})
    app.git("switch", "-q", "main")
    app.git("merge", "-q", "--no-ff", "--no-commit", "side")
    app.move("old.py", "new.py")
    assert app.lost() == {"old.py": "new.py"}


def test_a_sparse_checkout_has_lost_nothing(app):
    app.commit({"in/a.py": "def load_all():\n    pass\n", "out/b.py": "x = 1\n"})
    app.commit({"in/a.py": "x = 1\n", "out/b.py": "def load_all():\n    pass\n"})
    app.git("sparse-checkout", "set", "in")
    app.write("out/b.py has load_all.")
    assert not (app.folder / "out").exists()
    assert app.call("check") == {"findings": []}


def test_code_that_became_a_submodule_is_still_there(app, memd, root):
    files = {"parse.py": "def parse_all():\n    pass\n"}
    library = App.new(memd, root / "library")
    library.commit(files)
    app.commit({"lib/parse.py": files["parse.py"]})
    app.git("rm", "-rq", "lib")
    app.git("-c", "protocol.file.allow=always", "submodule", "add", library.folder, "lib")
    app.commit({})
    app.write("lib/parse.py has parse_all.")
    assert app.lost() == {}
    app.git("submodule", "deinit", "-f", "lib")
    app.commit({})
    assert app.lost() == {}


def test_each_work_tree_is_checked_by_itself(app, memd, root):
    app.commit({"old.py": text_of("old")})
    app.write("old.py")
    app.git("worktree", "add", "-q", root / "other")
    other = App(memd, root / "other")
    other.move("old.py", "new.py")
    assert (app.lost(), other.lost()) == ({}, {"old.py": "new.py"})
    shutil.rmtree(other.folder)
    assert app.settled_caveats() == ""


def test_records_that_no_longer_speak_are_left_out(app):
    app.commit({"old.py": "x = 1\n"})
    app.commit({"old.py": None})
    current = app.write("old.py", "current")
    folder = app.memd.store(current["store"])["path"]
    records = {
        "expired": note("old.py", expires="2001-01-01"),
        "replaced": note("old.py"),
        "replacing": note("Nothing.", supersedes="replaced"),
        "talk": note("old.py", tags=["conversation"]),
        "patterns/fix": note("old.py", kind="error"),
    }
    for name, text in records.items():
        put(app.folder / folder / f"{name}.md", text)
    app.memd.settle()
    assert [finding["id"] for finding in app.call("check")["findings"]] == [current["id"]]


def test_a_global_record_may_speak_of_another_project(app):
    files = ["setup.py", "src/index.ts", "billing/tax.py"]
    app.commit({file: text_of(file) for file in files})
    app.commit(dict.fromkeys(files))
    app.write(", ".join(files), store="brain")
    assert app.lost().keys() == {"billing/tax.py"}
    app.write(", ".join(files), store="brain", tags="shop")
    assert app.lost().keys() == set(files)
    assert app.lost(stores="notes") == {}
