import re
import subprocess

import pytest

from memd.cli.trend import bars
from memd.errors import InvalidInput, NotFound
from memd.records.score import Outcome
from memd.rubrics.checklists import Item, items_in
from memd.rubrics.scores import percentage
from tests.agents.talk import processes_of
from tests.cli.terminal import type_into
from tests.harness import MEMD, git, put, repository, wait_until

RELEASE = """# Release
- [ ] Builds: `touch built` (weight 2)
- [ ] Tests pass: `echo 3 failed; exit 1`
- [ ] The changelog is written
"""


@pytest.fixture
def shop(memd):
    put(memd.notes / "rubrics/release.md", RELEASE.replace("\n", "\r\n").encode("utf-16"))
    folder = repository(memd.root / "shop")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    return folder


def code_in(done):
    assert done.returncode == 1
    return re.search(r"--approve (\w+)", done.stderr)[1]


@pytest.mark.parametrize(
    ("line", "item"),
    [
        ("- [ ] Docs are current", Item("Docs are current")),
        ("* [x] Tests pass: `make test`", Item("Tests pass", "make test")),
        ("1. [ ] Lint — `ruff check`.", Item("Lint", "ruff check")),
        ("- [ ] Lint (`ruff check`)", Item("Lint", "ruff check")),
        ("- [ ] Lint (run: `ruff check`)", Item("Lint", "ruff check")),
        ("- [ ] Lint `$ ruff check`", Item("Lint", "ruff check")),
        ("- [ ] `make`", Item("make", "make")),
        ("- [ ] No `print`: ``! grep `cat p` .``", Item("No `print`", "! grep `cat p` .")),
        ("- [ ] Names use `snake_case`", Item("Names use `snake_case`")),
        ("- [ ] Never: `rm -rf /` in scripts", Item("Never: `rm -rf /` in scripts")),
        ("- [ ] Builds (weight 3): `make`", Item("Builds", "make", 3)),
        ("- [ ] Reviewed (weight: 2)", Item("Reviewed", None, 2)),
        ("- [ ] Says: `echo <!-- (weight 9)`", Item("Says", "echo <!-- (weight 9)")),
        ("- [ ] A long\n      line:\n  `make`", Item("A long line", "make")),
    ],
)
def test_items(line, item):
    assert items_in(f"Intro.\n\n{line}\n\n- no box\n") == [item]


def test_examples_and_comments_hold_no_items():
    body = "```\n- [ ] a: `x`\n```\n<!--\n- [ ] b: `x`\n-->\n- [ ] c\n  - [ ] d"
    assert items_in(body) == [Item("c"), Item("d")]


def test_a_score_goes_by_weight_and_leaves_out_what_was_skipped():
    assert percentage([Outcome("", "pass", 3), Outcome("", "fail"), Outcome("", "skip", 9)]) == 75
    with pytest.raises(InvalidInput):
        percentage([Outcome("", "skip")])


def test_bars_rise_with_the_score():
    assert bars([0, 10, 50, 100]) == ["      █", "      █", "    ▄ █", "    █ █", "  ▄ █ █"]


def test_commands_run_only_once_their_exact_text_is_approved(memd, shop):
    (shop / "src").mkdir()
    evaluate = ("evaluate", "release", "--pass", "3")
    refused = memd.run(*evaluate, cwd=shop)
    assert "touch built" in refused.stderr
    assert not (shop / "built").exists()

    score = memd.json(*evaluate, "--approve", code_in(refused), cwd=shop / "src")
    assert (shop / "built").exists()
    assert (score["score"], score["issues"], score["dirty"]) == (75, 1, False)
    assert score["commit"] == git(shop, "rev-parse", "HEAD").strip()
    again = memd.run("evaluate", "release", "--fail", "rest", "--min", "60", cwd=shop)
    assert (again.returncode, "3 failed" in again.stderr) == (1, True)
    assert "Score 50 of 100" in again.stdout

    put(memd.notes / "rubrics/release.md", RELEASE.replace("touch built", "touch built other"))
    changed = memd.run(*evaluate, "--approve", code_in(refused), cwd=shop)
    assert code_in(changed) != code_in(refused)
    assert not (shop / "other").exists()

    trend = memd.ok("quality", "release", cwd=shop)
    assert "notes:rubrics/release: 50 (-25)" in trend
    assert f"{score['commit'][:8]}*" in trend
    assert memd.call("quality.list", cwd=memd.root)["scores"] == []
    assert len(memd.call("quality.list", all=True, limit=1)["scores"]) == 1


def test_a_terminal_asks_for_approval_and_answers(memd, shop):
    assert type_into(memd, "evaluate", "release", keys="n\n", cwd=shop)[0] == 1
    assert not (shop / "built").exists()
    status, shown = type_into(memd, "evaluate", "release", keys="y\nmaybe\ns\n", cwd=shop)
    assert status == 0
    assert "Score 66.7 of 100" in shown


def test_bad_answers_are_refused_before_anything_runs(memd, shop):
    for flags, cause in {
        "": "3. The changelog is written",
        "--pass 4": "no item 4",
        "--pass 1,3": "decided by its command",
        "--pass 3 --fail 3": "Two flags",
        "--pass 3 --min nan": "not a score",
    }.items():
        assert cause in memd.run("evaluate", "release", *flags.split(), cwd=shop).stderr
    put(memd.notes / "rubrics/sly.md", "- [ ] Fine: `touch built \x1b[2K true`")
    assert "invisible" in memd.run("evaluate", "sly", cwd=shop).stderr
    assert not (shop / "built").exists()


def test_a_command_that_hangs_fails(memd):
    put(memd.notes / "rubrics/slow.md", "- [ ] `sleep 600; true`")
    memd.call("rubric.approve", id="notes:rubrics/slow", commands=["sleep 600; true"])
    score = memd.json("evaluate", "slow", "--timeout", "1")
    assert (score["score"], score["commit"]) == (0, None)


def test_a_command_ends_with_the_evaluation(memd):
    command = "touch begun; sleep 600; true"
    put(memd.notes / "rubrics/slow.md", f"- [ ] `{command}`")
    memd.call("rubric.approve", id="notes:rubrics/slow", commands=[command])
    with subprocess.Popen([MEMD, "evaluate", "slow"], env=memd.env, cwd=memd.root) as evaluation:
        wait_until((memd.root / "begun").exists)
        evaluation.terminate()
    wait_until(lambda: processes_of(memd).keys() <= {memd.process.pid})
    assert memd.call("quality.list", all=True)["scores"] == []


def test_a_projects_rubric_hides_a_global_one(memd, shop):
    own = memd.client.write("seed", "D", "", cwd=shop)["store"]
    put(memd.dir / "projects" / own / "rubrics/Release.md", "- [ ] Ours")
    assert memd.call("rubric.get", name="release", cwd=shop)["id"] == f"{own}:rubrics/Release"
    assert len(memd.call("rubric.get", name="notes:rubrics/release")["items"]) == 3
    with pytest.raises(NotFound, match="notes:rubrics/release"):
        memd.call("rubric.get", name="relase")
    put(memd.dir / "brain/rubrics/release.md", "- [ ] Mine")
    with pytest.raises(InvalidInput, match="Give the id"):
        memd.call("rubric.get", name="release")
