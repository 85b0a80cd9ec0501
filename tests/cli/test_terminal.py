import os
import re
import time

import pytest
from wcwidth import wcswidth

from memd.cli.main import GROUPS, whole_parser
from memd.records.times import DAY, format_time
from tests.agents.test_help import commands
from tests.cli.terminal import screen
from tests.harness import note, put, repository

LONG = "runbooks/walrus-release-train-needs-a-green-canary-before-rollout"
SPACED = "Trips and Places/Walrus Island"
PROSE = "A well-known walrus " + "holds back every long-running deployment " * 3 + "🚀 today"
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@pytest.mark.parametrize("columns", [60, 80, 200])
def test_ids_and_words_stay_whole_and_lines_fit(memd, columns):
    put(memd.notes / f"{LONG}.md", note("walrus [[nowhere]]", description=PROSE, tags=["a", "b"]))
    put(memd.notes / f"{SPACED}.md", note("walrus [[gone]]", description="金曜日は禁止。" * 12))
    memd.settle()
    ids = [f"notes:{LONG}", f"notes:{SPACED}"]
    paths = [str(memd.notes / f"{name}.md") for name in (LONG, SPACED)]
    for command, unbroken in (
        (["list"], [*ids, *PROSE.split()]),
        (["search", "walrus"], [*ids, *paths, *PROSE.split()]),
        (["show", ids[1]], [ids[1], paths[1]]),
        (["tidy"], ids),
        (["status"], [str(memd.notes)]),
        (["doctor"], [str(memd.socket)]),
        (["forget", ids[0]], ids[:1]),
        (["restore"], ids[:1]),
    ):
        lines = screen(memd, *command, columns=columns)
        for text in unbroken:
            assert any(text in line for line in lines), (text, lines)
        for line in lines:
            assert wcswidth(line) <= columns or re.sub(r":\d+$", "", line) in ids + paths, lines


def test_a_body_and_a_solution_are_not_wrapped(memd):
    long = "pip install " + "--some-flag value " * 8 + "pyyaml"
    error = "ModuleNotFoundError: No module named 'yaml'"
    put(memd.notes / "a.md", note(long, description="Walrus", priority=5))
    memd.ok("learn", error, long)
    memd.settle()
    assert long in screen(memd, "show", "notes:a")
    assert long in screen(memd, "context")
    assert f"    {long}" in screen(memd, "fix", error)


def test_an_error_wraps_at_spaces(memd):
    lines = screen(memd, "show", "nothing", columns=30)
    assert len(lines) > 1 and max(map(len, lines)) <= 30
    assert " ".join(lines).split() == memd.run("show", "nothing").stderr.split()


def test_a_terminal_gets_ages_and_a_pipe_gets_dates(memd):
    edited, expired = time.time() - 3.5 * 3600, format_time(time.time() - 12.5 * DAY)
    os.utime(put(memd.notes / "a.md", note(description="Walrus", expires=expired)), (edited,) * 2)
    put(memd.notes / "b.md", "Seal\n")
    memd.settle()
    memd.ok("forget", "b")
    for command, age in (("list", "3 hours ago"), ("tidy", "12 days ago"), ("restore", "just now")):
        shown = "\n".join(screen(memd, command))
        assert age in shown and not ISO_DATE.search(shown)
    assert "edited: 3 hours ago" in screen(memd, "show", "a")
    assert memd.ok("list") == f"notes:a\t3\t{format_time(edited)[:10]}\t\tWalrus\n"
    assert memd.ok("tidy") == f"expired\tnotes:a\tsince {expired[:10]}\n"
    assert re.fullmatch(r"notes:b\tforgotten\t[\d-]{10}T[\d:]{8}Z\n", memd.ok("restore"))


def test_an_empty_result_says_so_on_standard_error(memd):
    project = repository(memd.root / "shop")
    for command in (
        *("list", "list --tags x", "search x", "context", "context x", "restore", "code search x"),
        *("tidy", "check", "review", "review list", "review approve --all", "conflicts", "sync"),
        *("adopt", "fix zork", "conversations list", "evaluate", "quality"),
    ):
        done = memd.run(*command.split(), cwd=project)
        assert (done.returncode, done.stdout, done.stderr[:6]) == (0, "", "memd: "), command
        done = memd.run(*command.split(), "--json", cwd=project)
        assert (done.stdout[0], done.stderr) == ("{", ""), command


def test_help_lists_the_commands_by_task(home):
    lines = screen(home, "--help")
    assert max(map(len, lines)) <= 80
    for title, group in GROUPS.items():
        listed = lines[lines.index(f"{title}:") + 1 :][: len(group)]
        assert [line.split()[0] for line in listed] == list(group)


@pytest.mark.parametrize("columns", [60, 80])
def test_each_commands_help_fits_and_keeps_its_example_whole(columns, monkeypatch):
    monkeypatch.setattr("memd.cli.usage.columns_of", lambda _: columns)
    for command in commands(whole_parser()):
        example = command.epilog.removeprefix("example: ")
        lines = command.format_help().splitlines()
        assert lines[-1].endswith(example)
        assert all(len(line) <= columns or line == example for line in lines), lines


def test_help_and_usage_errors_follow_the_terminals_width(home):
    for command in (["--help"], ["conversations", "save", "--help"], ["nonsense"]):
        assert 40 < max(map(len, screen(home, *command, columns=60))) <= 60
