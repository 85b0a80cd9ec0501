import subprocess
import sys

import pytest

from tests.api.generate import GENERATED, PROJECT
from tests.harness import put


@pytest.mark.parametrize("file", GENERATED)
def test_it_follows_the_declarations(file):
    assert (PROJECT / file).read_text() == GENERATED[file](), "run python -m tests.api.generate"


def test_importing_the_client_loads_no_declaration():
    show = "import sys, memd; print(*(name for name in sys.modules if name.startswith('memd.api')))"
    loaded = subprocess.check_output([sys.executable, "-c", show], text=True)
    assert sorted(loaded.split()) == ["memd.api", "memd.api.calls"]


def test_the_client_makes_paths_absolute(memd, root, monkeypatch):
    put(root / "more/a.md", "walrus")
    monkeypatch.chdir(root)
    assert memd.client.store_add("more")["path"] == str(root / "more")
    memd.client.export("all.tar.gz")
    assert memd.client.import_(root / "all.tar.gz", dry_run=True)["parts"]


def test_the_client_sends_its_store_dir_only_where_the_daemon_takes_it(memd, root, monkeypatch):
    monkeypatch.setenv("MEMD_STORE_DIR", str(root / "own/memory"))
    assert memd.client.policy_check("a.md", cwd=root)["verdict"] == "allow"
    assert memd.client.store_add(root / "more", cwd=root)["name"] == "more"
