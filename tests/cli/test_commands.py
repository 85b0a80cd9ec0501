import json
import os
import signal
import subprocess
import sys

from memd.cli import options
from memd.cli.main import COMMANDS, main, whole_parser
from tests.cli.terminal import type_into
from tests.harness import MEMD, note, put, wait_until


def test_a_records_life_from_the_shell(memd):
    assert memd.ok("remember", "Deploy only", "-t", "ops", "from main") == (
        "Saved brain:deploy-only-from-main\n"
    )
    again = memd.run("remember", input="Deploy only from main\n")
    assert again.stdout == "Saved brain:deploy-only-from-main-2\n"
    assert "nearly repeats brain:deploy-only-from-main" in again.stderr
    memd.ok("forget", "deploy-only-from-main-2")
    memd.ok("remember", "--append", "deploy-only-from-main", "Never on Fridays.")
    memd.ok("edit", "deploy-only-from-main", env={"VISUAL": "sh -c 'echo Or Sundays. >> \"$0\"'"})
    assert memd.ok("show", "deploy-only-from-main").endswith("Never on Fridays.\nOr Sundays.\n")
    assert memd.ok("list", "--tags", "ops").startswith("brain:deploy-only-from-main\t3\t")
    assert memd.ok("context", "deploy on fridays").startswith("<memory name=")
    assert "from-main-2" in memd.ok("restore")
    memd.ok("restore", "deploy-only-from-main-2")
    assert len(memd.json("search", "deploy")["hits"]) == 2


def test_a_piped_record_keeps_its_own_header(memd):
    text = "---\n# mine\ntitle: 'CI/CD: rules'\nprivate: true\n---\nTag first.\n"
    assert memd.ok("remember", "--store", "notes", input=text) == "Saved notes:ci-cd-rules\n"
    assert (memd.notes / "ci-cd-rules.md").read_text() == text.replace(
        "true", "true\nwritten_by: agent"
    )
    assert "exists" in memd.run("remember", "--store", "notes", input=text).stderr
    again = ["--store", "notes", "--name", "ci-cd-rules", "--overwrite", "-p", "5"]
    memd.ok("remember", *again, input="---\ntags: ci\n---\nNew.\n")
    expected = "---\ntags: ci\nprivate: true\npriority: 5\nwritten_by: agent\n---\nNew.\n"
    assert (memd.notes / "ci-cd-rules.md").read_text() == expected
    assert "no name" in memd.run("remember", input="---\ntags: ci\n---\nNew.\n").stderr


def test_remember_drops_no_option_and_no_letter(memd):
    entry = memd.json("remember", os.fsdecode("Déjà vu".encode("cp1252")))
    assert memd.client.get(entry["id"])["body"] == "Déjà vu\n"
    assert "UTF-8" in memd.run("remember", os.fsdecode("Привет".encode("cp1251"))).stderr
    refused = memd.run("remember", "--append", entry["id"], "secret", "--private")
    assert (refused.returncode, "--private" in refused.stderr) == (1, True)


def test_a_record_is_known_by_its_path_and_its_name_also_in_the_trash(memd):
    path = put(memd.notes / "ops/deploy.md", note(name="CI/CD: rules"))
    memd.settle()
    for typed in (path, "ops/deploy.md", "CI/CD: rules"):
        assert memd.json("show", typed)["id"] == "notes:ops/deploy"
    memd.ok("forget", "deploy")
    assert memd.ok("restore", "deploy") == "Restored notes:ops/deploy\n"


def test_a_text_may_start_with_a_dash(memd):
    memd.ok("remember", "-t", "git", "--", "--force", "-p", "is banned")
    (hit,) = json.loads(memd.ok("search", "--json", "--", "--force"))["hits"]
    assert hit["snippet"] == "--force -p is banned"


def test_a_hung_daemon_does_not_freeze_a_search(memd, monkeypatch, capsys):
    monkeypatch.setenv("MEMD_SOCKET", str(memd.socket))
    monkeypatch.setattr(options, "QUERY_SECONDS", 0.1)
    memd.process.send_signal(signal.SIGSTOP)
    try:
        assert main(["search", "walrus"]) == 1
    finally:
        memd.process.send_signal(signal.SIGCONT)
    assert "did not answer" in capsys.readouterr().err


def test_exit_statuses(memd):
    assert memd.run("search", "nothing here").returncode == 0
    missing = memd.run("show", "nothing")
    assert (missing.returncode, missing.stderr.startswith("memd: No record")) == (1, True)
    assert [memd.run(*bad).returncode for bad in (["search"], ["nonsense"])] == [2, 2]


def test_store_add_returns_when_the_folder_is_searchable(memd, root):
    for number in range(300):
        put(root / f"My Notes/n{number}.md", f"word{number}")
    _, screen = type_into(memd, "store", "add", root / "My Notes")
    assert "Indexing" in screen and "Added my-notes: 300 records" in screen
    assert memd.files("word299") == ["n299.md"]
    assert memd.json("store", "add", root / "My Notes")["name"] == "my-notes"
    assert "Choose another name" in memd.run("store", "add", root / "x", "--name", "notes").stderr
    assert "cache" in memd.run("store", "add", memd.dir / "cache/x").stderr
    assert memd.ok("reindex", "--store", "my-notes") == "my-notes: 300 records\n"
    memd.ok("store", "remove", "my-notes")
    assert "my-notes" not in memd.ok("store", "list")
    assert (root / "My Notes/n0.md").exists()


def test_users_text_stays_text_on_a_terminal(memd):
    put(memd.notes / "a.md", note("walrus \x1b]0;title\x07", description="[red]x[/red] \x1b[2J"))
    memd.settle()
    for command in (["list"], ["search", "walrus"], ["show", "notes:a"]):
        _, screen = type_into(memd, *command)
        assert "[red]x[/red]" in screen and "\x1b[1m" in screen
        assert "\x1b[2J" not in screen and "\x1b]" not in screen
        assert "\x1b" not in memd.ok(*command)


def test_watch_prints_changes(memd, root):
    with (
        open(root / "out", "w") as out,
        subprocess.Popen([MEMD, "watch", "--json"], env=memd.env, stdout=out) as watch,
    ):
        try:
            wait_until(
                lambda: put(memd.notes / "a.md", os.urandom(8).hex()) and out.tell(), step=0.2
            )
        finally:
            watch.terminate()
    assert json.loads((root / "out").read_text().splitlines()[0])["changed"] == ["notes:a"]


def test_a_search_imports_the_standard_library_only(memd):
    program = (
        "import sys; before = set(sys.modules); from memd.cli.main import main; "
        "main(['search', 'x']); "
        "print(*{m.split('.')[0] for m in sys.modules.keys() - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], env=memd.env) == b"memd\n"


def test_every_command_has_help_with_an_example():
    commands = whole_parser()._subparsers._group_actions[0].choices
    assert commands.keys() == COMMANDS.keys()
    for name, parser in commands.items():
        assert f"example: memd {name}" in " ".join(parser.format_help().split())


def test_invisible_characters_are_spelled_out_but_not_in_json(memd):
    text = "The wal\u200brus \u2067\U000e0041 👩\u200d💻"
    memd.client.write("a", "A note", text)
    for command in ("show", "a"), ("search", "walrus"):
        assert "The wal<U+200B>rus <U+2067><U+E0041> 👩\u200d💻" in memd.ok(*command)
        assert json.dumps(text)[1:-1] in memd.ok(*command, "--json")
