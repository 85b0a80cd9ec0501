"""Programs that write to a store while it syncs."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import put, wait_until
from tests.sync.conftest import HANDS_OFF

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has leases")
TEXT = "one\ntwo\nthree\n"


@on_linux
@pytest.mark.parametrize("file", ["a.md", "new.md"])
def test_a_file_goes_out_only_when_its_writer_is_done(team, file):
    ana, _ = team.start({"a.md": TEXT})
    with open(ana.folder / file, "w", buffering=1) as writer:
        writer.write("half\n")
        ana.put("b.md", "b\n")
        assert ana.sync().open == [file] and team.shared() == {"a.md", "b.md"}
        writer.seek(0), writer.write("whole\n")
    assert team.converge()[file] == "whole\n" and "half" not in team.everything_ever_sent()


@on_linux
@pytest.mark.parametrize("opens", ["before the round", "during the round"])
def test_a_teammates_edit_waits_for_a_writer_and_both_survive(team, opens):
    ana, bo = team.start({"a.md": TEXT})
    bo.edit("a.md", "one", "ONE"), bo.sync()
    writers = []
    ana.before_writing = lambda: writers or writers.append(open(ana.folder / "a.md", "a"))  # noqa: SIM115
    if opens == "before the round":
        ana.before_writing()
    assert ana.sync().open == ["a.md"] and not ana.outcome.again
    with writers[0] as writer:
        writer.write("late\n")
    assert team.converge() == {"a.md": "ONE\ntwo\nthree\nlate\n"}


def test_words_written_across_memds_own_edit_reach_the_team_by_themselves(team, daemon):
    [pat] = team.start({"a.md": TEXT}, size=1)
    ana = daemon("ana", **HANDS_OFF)
    wait_until(lambda: ana.files("three"))
    with open(ana.notes / "a.md", "a") as writer:
        ana.client.append("notes:a", "an agent's")
        writer.write("a script's\n")
    wait_until(lambda: pat.sync() and pat.files() == {"a.md": f"{TEXT}an agent's\na script's\n"})
    assert ana.files("script") == ["a.md"]


def test_appends_and_pulls_at_once_lose_no_line(team, daemon):
    homes = [daemon(name, **HANDS_OFF) for name in ("ana", "bo")]
    put(homes[0].notes / "log.md", "walrus\n")
    wait_until(lambda: all(home.files("walrus") for home in homes))

    def append(number):
        homes[number % 2].client.append("notes:log", f"line{number}")
        if number % 5 == 0:
            homes[number % 2].sync()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(append, range(40)))
    expected = sorted(["walrus", *(f"line{number}" for number in range(40))])
    wait_until(
        lambda: all(sorted((h.notes / "log.md").read_text().split()) == expected for h in homes)
    )
