import unicodedata
from pathlib import Path

import pytest

from memd.config import PolicyConfig
from memd.errors import InvalidInput, NotFound, Refused
from memd.stores.policy import Policy, valid_glob
from tests.harness import note, put

STORE = Path("/home/me/notes")


@pytest.mark.parametrize(
    ("globs", "file", "blocked"),
    [
        (["secrets/"], "a/secrets/b.md", True),
        (["secrets/**"], "secrets/deep/b.md", True),
        (["secrets/"], "secrets.md", False),
        (["*.draft.md"], "a/Plan.DRAFT.md", True),
        (["/plan.md"], "plan.md", True),
        (["/plan.md"], "a/plan.md", False),
        (["./a/*.md"], "a/plan.md", True),
        (["/home/me/notes/hr"], "hr/pay.md", True),
        (["/home/**/notes/hr/*.md"], "hr/pay.md", True),
        (["/home/me/other/hr"], "hr/pay.md", False),
        (["/home/me"], "any.md", True),
        (["/home/"], "any.md", False),
        (["notes/"], "any.md", False),
        (["hr/", "!hr/holidays.md"], "hr/holidays.md", False),
        (["/home/me/notes/hr", "!holidays.md"], "hr/holidays.md", False),
        (["#private.md"], "#private.md", True),
        (["café/"], unicodedata.normalize("NFD", "café/a.md"), True),
        (["ΟΔΟΣ*"], "οδοσα.md", True),
        (["stra?e/"], "Straße/a.md", True),
        (["gru[äß].md"], "GRUẞ.md", True),
        (["gru[äß].md"], "grus.md", False),
        (["hr/**/"], "hr/pay.md", True),
        (["broken\\", "", "!", "[z-a]", "hr/"], "hr/pay.md", True),
        (["broken\\", "", "!", "[z-a]"], "any.md", False),
    ],
)
def test_globs(globs, file, blocked):
    assert Policy(PolicyConfig(always_block=tuple(globs)), STORE).blocks(file) is blocked


def test_an_absolute_glob_is_followed_through_links(root):
    (root / "real").mkdir()
    (root / "link").symlink_to(root / "real")
    policy = Policy(PolicyConfig(always_block=(f"{root}/link/hr/*",)), root / "real")
    assert policy.blocks("hr/pay.md")


@pytest.mark.parametrize(
    ("level", "verdicts"),
    [
        ("disabled", ["allow", "allow", "allow"]),
        ("enabled", ["allow", "allow", "block"]),
        ("strict", ["ask", "allow", "block"]),
    ],
)
def test_levels_and_that_block_wins(level, verdicts):
    policy = Policy(PolicyConfig(level, ("docs/",), ("docs/hr/",)), STORE)
    assert [policy.check(file) for file in ("a.md", "docs/a.md", "docs/hr/a.md")] == verdicts


@pytest.mark.parametrize("glob", ["", " ", "!", "a\nb", "a\\"])
def test_a_bad_glob_is_refused(glob):
    with pytest.raises(InvalidInput):
        valid_glob(glob)


def test_the_default_asks_for_nothing(memd):
    assert memd.json("policy") == {"level": "enabled", "auto_approve": [], "always_block": []}
    assert "review" not in memd.client.write("a", "A", "Words.", store="notes")
    assert "review" not in memd.call("delete", id="notes:a")


def test_blocked_paths_are_neither_indexed_nor_read_nor_written(memd):
    pay = put(memd.notes / "hr/pay.md", note("Salaries are zebra."))
    assert memd.settle().files("zebra") == ["hr/pay.md"]

    memd.ok("policy", "block", "hr/", "secret-*")
    assert memd.files("zebra") == []
    with pytest.raises(NotFound):
        memd.client.get("notes:hr/pay")
    with pytest.raises(NotFound):
        memd.client.append("notes:hr/pay", "More.")
    with pytest.raises(Refused, match="blocked by the policy"):
        memd.call("write", name="secret-x", description="X", body="", store="notes", by_person=True)
    assert [*memd.notes.rglob("*.md")] == [pay]

    memd.ok("policy", "remove", "hr/")
    assert memd.files("zebra") == ["hr/pay.md"]
    assert "has no glob" in memd.run("policy", "remove", "hr/").stderr


def test_the_policy_lasts_and_answers_for_paths_and_ids(home):
    config = home.dir / "config.toml"
    config.write_text("# mine\n" + config.read_text())
    home.start().ok("policy", "set", "STRICT")
    home.call("policy.set", always_block=["/hr/", "~/src/vault/"], auto_approve=["patterns/"])
    home.stop()
    home.start()

    assert config.read_text().startswith("# mine\n")
    assert home.ok("policy", "check", "notes/hr/pay.md") == "block\n"
    verdicts = {
        "notes:hr/pay": "block",
        "notes/hr/": "block",
        "notes/a/../hr/pay.md": "block",
        "hr/pay.md": "block",
        "~/src/vault/key.py": "block",
        "brain:patterns/x": "allow",
        str(home.notes / "a/hr/plan.md"): "ask",
    }
    for path, verdict in verdicts.items():
        assert home.call("policy.check", path=path, cwd=home.root)["verdict"] == verdict, path
