"""What an agent is given when it reads or edits a file."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from memd.api.conversations import AgentEventParams
from memd.conversations.briefing import Briefing
from memd.conversations.touched_files import files_touched
from tests.harness import git, note, put, repository

FILES = [
    "src/refund.py",
    "src/cart.py",
    "web/index.ts",
    "api/index.ts",
    "db/1 init.sql",
    "Makefile",
]


@pytest.fixture
def app(root):
    app = repository(root / "app", "git@example.com:acme/app.git")
    for file in FILES:
        put(app / file, "def empty_cart():\n    pass\n" if "cart" in file else "")
    git(app, "add", ".")
    return app


@pytest.fixture
def read(local, app):
    briefing = Briefing(local.paths, local.stores, local.model, local.timers)

    def read(*files, **fields):
        fields = {"conversation": "c", "cwd": str(app)} | fields
        files = [str(app / file) for file in files]
        return briefing.brief(AgentEventParams(kind="tool_succeeded", files=files, **fields)).text

    return read


def ids(text):
    return re.findall(r'<memory [^>]*id="[^:]*:([^"]*)"', text)


def test_a_file_gets_the_records_that_name_it_or_its_symbols_once(local, read):
    local.add(path="Mind `src/refund.py`.", name="The Makefile is generated.")
    local.add(symbol="Call `empty_cart()` last.", other="Mind old/refund.py and the refund.")
    assert ids(read("src/refund.py")) == ["path"] and read("src/refund.py") == ""
    assert ids(read("src/cart.py", "Makefile")) == ["symbol", "name"]
    assert read("web/index.ts") == ""


def test_a_name_that_files_share_means_none_of_them(local, app, read):
    local.add(bare="Each index.ts only re-exports. So does cart.py.", web="web/index.ts is lazy.")
    put(app / "node_modules/x/cart.py", "")
    assert read("api/index.ts") == read("node_modules/x/cart.py") == ""
    assert ids(read("web/index.ts")) == ["web"]
    assert ids(read("src/cart.py")) == ["bare"]


def test_of_many_records_the_best_two_come_as_whole_sentences(local, read):
    filler = "This goes on about something else entirely. " * 40
    local.add(**{f"n{i}": f"{filler}\n\nAlso touched src/refund.py.\n\n{filler}" for i in range(9)})
    local.add(best=note("It rounds half to even.", description="A trap in src/refund.py"))
    text = read("src/refund.py")
    assert ids(text)[0] == "best" and len(ids(text)) == 2 and len(text) <= 1000
    assert "\nAlso touched src/refund.py." in text and text.endswith(".\n</memory>")
    assert read("src/refund.py") == ""


def test_each_file_gets_its_own_passage_of_a_record(local, read):
    filler = "## Other\n\n" + "Nothing much. " * 60
    local.add(traps=f"## A\n\nrefund.py rounds.\n\n{filler}\n\n## B\n\ncart.py locks.\n\n{filler}")
    assert "## A\nrefund.py rounds.\n</memory>" in read("src/refund.py")
    assert "## B\ncart.py locks.\n</memory>" in read("src/cart.py")


@pytest.mark.parametrize("version", ["2", "4"])
def test_a_file_is_not_its_own_namesake(local, app, read, version):
    long = "src/" + "x" * 36 + "/tax.py"  # in git's index, a length of 47 looks like a slash
    put(app / long, "")
    git(app, "add", ".")
    git(app, "update-index", "--index-version", version)
    local.add(tax="Mind tax.py.", refund="Mind refund.py.", shared="Mind index.ts.")
    assert ids(read(long) + read("src/refund.py") + read("api/index.ts")) == ["tax", "refund"]


def test_a_long_rule_goes_on_where_it_stopped(local, read):
    rules = [f"- Rule number {n} has a fair number of words in it, like all." for n in range(15)]
    local.add(rules=note("# Rules\n\n" + "\n".join(rules), paths=["src/**", "web/**"]))
    given = read("src/cart.py") + read("src/refund.py")
    assert [given.count(rule) for rule in rules] == [1] * 15 and read("web/index.ts") == ""


def test_a_file_that_shared_the_room_has_its_own_turn(local, read):
    local.add(
        **{f"{name}{n}": f"Mind {name}.py, {n}." for name in ("cart", "refund") for n in "ab"}
    )
    first = ids(read("src/cart.py", "src/refund.py"))
    assert [id[:-1] for id in first] == ["cart", "refund"]
    assert {*first, *ids(read("src/refund.py"))} >= {"refunda", "refundb"}


def test_a_file_gets_its_record_again_once_that_is_edited(local, read):
    local.add(cart="cart.py locks.")
    assert "locks" in read("src/cart.py")
    local.add(cart="cart.py no longer locks.")
    assert "no longer" in read("src/cart.py") and read("src/cart.py") == ""


def test_a_submodule_goes_by_the_project_but_another_clone_inside_it_does_not(local, app, read):
    local.add(rule=note("Use tabs.", paths=["vendor/**"]))
    clone = repository(app / "vendor/clone", "git@example.com:other/clone.git")
    put(clone / "a.py", "")
    git(clone, "add", ".")
    git(clone, "commit", "-qm", "First")
    git(app, "-c", "protocol.file.allow=always", "submodule", "add", "-q", clone, "vendor/sub")
    assert read("vendor/clone/a.py") == "" and ids(read("vendor/sub/a.py")) == ["rule"]


def test_paths_decide_where_a_record_holds(local, read):
    local.add(
        sql=note("Never edit a migration.", globs="*.sql"),
        narrow=note("The first one is seed data.", paths=["db/1*"]),
        web=note("Unlike src/cart.py, use tabs here.", paths=["web/**"]),
    )
    assert read("src/cart.py") == ""
    assert ids(read("db/1 init.sql")) == ["narrow", "sql"]
    assert ids(read("web/index.ts", cwd=str(local.notes))) == ["web"]


def test_what_no_longer_holds_or_is_no_note_is_not_given(local, read):
    local.add(
        old=note("Mind src/cart.py.", expires="2001-01-01"),
        talk=note("Edited src/cart.py", tags=["conversation"]),
        **{"patterns/x": note("Edited src/cart.py", kind="error")},
    )
    assert read("src/cart.py") == ""


def test_paths_start_at_a_work_trees_own_root(local, app, read):
    local.add(web=note("Use tabs.", paths=["web/**"]))
    git(app, "commit", "-qm", "First")
    git(app, "worktree", "add", "-q", "trees/one")
    assert ids(read("trees/one/web/index.ts")) == ["web"]


def test_outside_git_paths_start_at_the_folder_that_a_store_is_bound_to(local, root, read):
    file = put(root / "plain/web/a.ts", "")
    local.configure(stores={"notes": {"path": local.notes, "project": root / "plain"}})
    local.add(web=note("Use tabs.", paths=["web/**"]))
    assert ids(read(file, cwd=str(file.parent))) == ["web"]


def test_tools_that_run_side_by_side_get_a_record_once(local, read):
    local.add(both="Keep src/refund.py and src/cart.py in step.")
    with ThreadPoolExecutor(8) as pool:
        assert ids("".join(pool.map(read, ["src/refund.py", "src/cart.py"] * 4))) == ["both"]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("sed -n '1,80p' src/cart.py", ["src/cart.py"]),
        ("cd src && nl -ba refund.py | head -40", ["src/refund.py"]),
        ("""/bin/bash -lc "cat 'db/1 init.sql'" """, ["db/1 init.sql"]),
        ("cat > src/cart.py <<'END'\ncat Makefile\nEND", ["src/cart.py"]),
        ("echo x >>Makefile 2>/dev/null", ["Makefile"]),
        ("(cd src && cat cart.py); git show HEAD:Makefile", ["src/cart.py", "Makefile"]),
        ("head src/*.py", ["src/cart.py", "src/refund.py"]),
        ("git diff -- Makefile gone.py", ["Makefile"]),
        ("ls src/cart.py; git add Makefile; pytest src/refund.py; echo Makefile", []),
        ("grep -r cart src; cat 'Makefile; cat ~\0; cd ~\0", []),
    ],
)
def test_the_files_that_a_shell_command_opens(app, command, files):
    event = AgentEventParams(kind="tool_succeeded", conversation="c", cwd=str(app), command=command)
    assert files_touched(event) == [app / file for file in files]
