import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from memd.checkout import checkout, history, inspector
from memd.checkout.git import Git, GitProcesses
from memd.checkout.names import Name
from memd.checkout.subjects import Subject
from memd.errors import InvalidInput, Unavailable
from memd.repositories import work_tree_at
from tests.checkout.apps import App, text_of
from tests.harness import put, repository, wait_until

CART = "def empty_cart():\n    pass\n"


@pytest.fixture
def outgrown(app):
    app.commit({"old.py": text_of("old"), "cart.py": CART})
    app.write("old.py calls empty_cart.")
    app.move("old.py", "new.py")
    app.commit({"cart.py": "x = 1\n"})
    return app


def test_the_command_fails_if_it_finds_something(outgrown, memd):
    done = memd.run("check", cwd=outgrown.folder)
    assert done.returncode == 1
    details = ["old.py has moved to new.py", "empty_cart is gone"]
    assert [line.split("\t")[1] for line in done.stdout.splitlines()] == details
    as_json = memd.run("check", "--json", cwd=outgrown.folder)
    assert (as_json.returncode, json.loads(as_json.stdout)) == (1, outgrown.call("check"))
    assert memd.ok("check", "--store", "notes", cwd=outgrown.folder) == ""
    assert all(detail in memd.ok("tidy", cwd=outgrown.folder) for detail in details)


def test_outside_a_repository_only_check_complains(memd):
    assert "is in no git repository" in memd.run("check").stderr
    assert memd.json("tidy")["outdated"] == []
    with pytest.raises(InvalidInput, match="`cwd` is missing"):
        memd.call("check")


def test_a_repository_without_commits_has_lost_nothing(memd, root):
    app = App(memd, repository(root / "empty"))
    app.git("switch", "-qc", "start")
    app.write("old.py")
    assert app.lost() == {}


def test_without_git_only_check_complains(home, root):
    app = App.new(home, root / "shop")
    app.git("switch", "-qc", "side")
    home.env["PATH"] = str(root / "nothing")
    home.start()
    app.write("old.py")
    assert (app.settled_caveats(), app.call("tidy")["outdated"]) == ("", [])
    with pytest.raises(Unavailable, match="git program"):
        app.lost()


def test_since_counts_only_the_change(outgrown):
    app = outgrown
    app.commit({"mine.py": text_of("mine"), "theirs.py": "def their_work():\n    pass\n"})
    app.write("mine.py, theirs.py and their_work", "other")
    app.git("switch", "-qc", "side")
    app.move("mine.py", "ours.py")
    app.git("switch", "-q", "main")
    app.commit({"theirs.py": None})
    app.git("switch", "-q", "side")
    assert app.lost(since="main") == {"mine.py": "ours.py"}
    assert "ours.py" in app.caveats()
    app.edit({"theirs.py": "x = 1\n"})
    assert app.lost(since="HEAD") == {"their_work": None}


@pytest.mark.parametrize(
    "revision", ["nowhere", "--output=made", "", "a\0b", "HEAD:README.md", "^HEAD"]
)
def test_a_bad_revision_is_named(app, revision):
    with pytest.raises(InvalidInput, match="is no commit"):
        app.lost(since=revision)
    assert app.git("status", "--porcelain") == ""


def test_a_shallow_clone_says_so_until_it_is_deepened(outgrown, root):
    clone = outgrown.clone(root / "clone", "--depth=1")
    clone.write("old.py")
    result = clone.call("check")
    assert result["findings"] == [] and "shallow" in result["notes"][0]
    clone.git("fetch", "-q", "--unshallow")
    assert clone.lost() == {"old.py": "new.py"}


@pytest.mark.parametrize("filter", ["blob:none", "tree:0"])
def test_a_partial_clone_is_never_filled(outgrown, root, filter):
    clone = outgrown.clone(root / "clone", f"--filter={filter}")
    clone.write("old.py calls empty_cart.")
    objects = clone.git("count-objects", "-v")
    assert "lacks" in clone.call("check")["notes"][0]
    assert clone.lost() == ({"old.py": "new.py"} if filter == "blob:none" else {})
    assert clone.git("count-objects", "-v") == objects


def test_settings_run_nothing_and_change_nothing(home, root):
    app = App.new(home, root / "shop")
    app.commit({"old.py": text_of("old"), "cart.py": CART, ".gitattributes": "* diff=x filter=x\n"})
    app.move("old.py", "new.py")
    app.edit({"cart.py": CART.replace("empty", "clear"), "new.py": text_of("old")})
    program = put(root / "program", f"#!/bin/sh\ntouch {root}/ran\n")
    program.chmod(0o755)
    for key in "core.fsmonitor core.pager diff.external diff.x.textconv filter.x.clean".split():  # noqa: SIM905
        app.git("config", key, program)
    put(
        home.root / ".gitconfig",
        "[diff]\nrenames = false\nnoprefix = true\n[color]\nui = always\n"
        "[status]\nshowUntrackedFiles = no\nshowStash = true\n",
    )
    home.env["GIT_DIR"] = str(root / "elsewhere")
    index = (app.folder / ".git/index").read_bytes()
    home.start()
    app.write("old.py calls empty_cart.")
    assert app.lost() == {"old.py": "new.py", "empty_cart": None}
    assert not (root / "ran").exists()
    assert (app.folder / ".git/index").read_bytes() == index


def test_context_has_the_findings_at_once_and_after_a_restart(outgrown, memd):
    outgrown.lost()
    expected = (
        "May be outdated: in this checkout, `old.py` has moved to `new.py`, `empty_cart` is gone."
    )
    assert outgrown.caveats() == expected
    memd.stop()
    memd.start()
    assert outgrown.caveats() == expected


def test_notes_come_and_go_without_a_check(outgrown):
    wait_until(lambda: "new.py" in outgrown.caveats())
    outgrown.move("new.py", "old.py")
    wait_until(lambda: "new.py" not in outgrown.caveats())
    outgrown.write("Nothing in particular.")
    assert outgrown.caveats() == ""


def test_the_first_conversation_in_a_configured_project_has_its_notes(home, root):
    app = App.new(home, root / "shop")
    app.commit({"old.py": "x = 1\n"})
    app.commit({"old.py": None})
    put(home.notes / "fact.md", "See old.py.")
    home.configure(stores={"notes": {"path": home.notes, "project": app.folder}}).start().settle()
    assert "`old.py` is gone" in app.caveats()


def examined(app, root, *names):
    tree = checkout.Checkout(GitProcesses(), work_tree_at(app.folder), root / "cache")
    subjects = [Subject("s:fact", "1", tuple(Name(name, "." in name) for name in names), [])]
    return tree, lambda: tree.examine(subjects)


def test_older_symbols_are_read_later_and_cached(home, root, monkeypatch):
    monkeypatch.setattr(checkout, "_PORTION", 2)
    monkeypatch.setattr(checkout, "_WORTH_SAVING", 1)
    app = App.new(home, root / "shop")
    for files in ({"cart.py": CART}, {"cart.py": None}, {}, {}):
        app.commit(files)
    tree, examine = examined(app, root, "empty_cart")
    assert examine().limits == ["3 older commits are still being searched for symbols."]
    while tree.read_on():
        pass
    complete = examine()
    assert complete.outdated and not complete.limits
    assert examined(app, root, "empty_cart")[1]() == complete
    next((root / "cache").iterdir()).write_bytes(b"damaged")
    assert examined(app, root, "empty_cart")[1]().has_more_to_read


def test_a_long_history_is_cut_and_the_result_says_so(home, root, monkeypatch):
    for module in (history, inspector):
        monkeypatch.setattr(module, "MAX_COMMITS", 2)
    app = App.new(home, root / "shop")
    for files in ({"a.py": "a", "b.py": "b"}, {"a.py": None}, {"b.py": None}, {}):
        app.commit(files)
    report = examined(app, root, "a.py", "b.py")[1]()
    assert list(report.outdated[0].losses) == ["b.py"]
    assert report.limits == ["Only the newest 2 commits were read."]


def test_git_ends_at_its_deadline_and_with_the_daemon(root):
    processes, waiting = GitProcesses(), ("-c", "alias.wait=!sleep 600", "wait")
    with pytest.raises(Unavailable, match="too long"):
        Git(processes, root, seconds=0.1).run(*waiting)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(Git(processes, root).run, "-c", "alias.w=!touch up; sleep 600", "w")
        wait_until((root / "up").exists)
        processes.close()
        assert isinstance(running.exception(), Unavailable)
