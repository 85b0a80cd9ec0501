import re
import shlex
from pathlib import Path

import pytest

from tests.harness import git, put, repository


def way_back(message):
    return shlex.split(re.search("`memd (store add .*?)`", message)[1])


@pytest.mark.parametrize("kind", ["project", "shared project", "brain"])
def test_a_store_that_memd_made_stays_out_of_use_until_it_is_added(memd, root, kind):
    here = root if kind == "brain" else repository(root / "app")
    entry = memd.client.write("a", "d", "walrus", cwd=here)
    if kind == "shared project":
        git(root, "init", "-q", "--bare", "team.git")
        memd.ok("share", "--yes", "--remote", root / "team.git", cwd=here)
    said = memd.ok("store", "remove", entry["store"])
    for _ in ("now", "after a restart"):
        assert memd.settle().files("walrus", cwd=here) == memd.files("walrus", all=True) == []
        refused = memd.run("remember", "heron", cwd=here)
        assert (refused.returncode, way_back(refused.stderr)) == (1, way_back(said))
        assert "walrus" in Path(entry["path"]).read_text()
        memd.stop()
        memd.start()
    memd.ok(*way_back(said))
    assert memd.client.write("b", "d", "heron", cwd=here)["store"] == entry["store"]
    assert memd.files("walrus", cwd=here) == ["a.md"]
    assert bool(memd.files("walrus")) == (kind == "brain")
    assert memd.store(entry["store"])["sync"]["state"] == "local"


def test_the_way_back_keeps_a_named_store_to_its_project(memd, root):
    app = repository(root / "my app")
    memd.ok("store", "add", put(root / "x/a.md", "walrus").parent, "--name", "y", "--project", app)
    memd.ok(*way_back(memd.ok("store", "remove", "y")))
    assert (memd.files("walrus", cwd=app), memd.files("walrus")) == (["a.md"], [])
    assert memd.store("y")["records"] == 1


def test_a_store_of_the_variable_is_gone_until_that_names_it_again(memd, root):
    store = memd.client.write("a", "d", "walrus", store_dir=root / "mine")["store"]
    assert "MEMD_STORE_DIR" in memd.ok("store", "remove", store)
    assert memd.files("walrus", all=True) == []
    memd.stop()
    assert memd.start().files("walrus", all=True) == []
    assert memd.files("walrus", store_dir=root / "mine") == ["a.md"]
