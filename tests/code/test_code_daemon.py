import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from memd.errors import InvalidInput, NotFound, Refused
from tests.harness import git, put, repository, wait_until


@pytest.fixture
def shop(root):
    top = repository(root / "shop")
    put(top / "src/tax.py", "import rates\n\n\ndef add_vat(price):\n    return price * 2\n")
    put(top / "src/rates.py", "STANDARD = 20\n")
    put(top / "src/bill.py", "import tax\n")
    return top


def found(home, shop, query):
    return [hit["file"] for hit in home.client.code_search(shop, query)["hits"]]


def children(pid):
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True).splitlines()
    return [child for child, parent in (map(int, row.split()) for row in table) if parent == pid]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def test_a_first_search_indexes_and_then_follows_the_tree(memd, shop):
    put(shop / "huge.py", "vat = 1\n" * 200_000)
    put(shop / "blob.bin", b"vat\0\0\1\2")
    (shop / "link.py").symlink_to(shop / "src/tax.py")
    (hit,) = memd.client.code_search(shop, "vat")["hits"]
    assert hit.pop("score") > 0
    assert hit == {
        "file": "src/tax.py",
        "start_line": 4,
        "end_line": 5,
        "symbol": "add_vat",
        "text": "def add_vat(price):\n    return price * 2",
    }
    put(shop / "new/deep/ship.go", "func Walrus() {}\n")
    wait_until(lambda: found(memd, shop, "walrus") == ["new/deep/ship.go"])
    (shop / "new").rename(shop / "moved")
    wait_until(lambda: found(memd, shop, "walrus") == ["moved/deep/ship.go"])
    shutil.rmtree(shop / "moved")
    wait_until(lambda: not found(memd, shop, "walrus"))
    assert memd.client.status()["code"][0]["files"] == 3


def test_ignore_files_and_the_policy_take_effect_by_themselves(memd, shop):
    assert found(memd, shop, "vat")
    put(shop / "src/.gitignore", "tax.py\n")
    wait_until(lambda: not found(memd, shop, "vat"))
    (shop / "src/.gitignore").unlink()
    wait_until(lambda: found(memd, shop, "vat"))
    put(shop / ".git/info/exclude", "rates.py\n")
    assert "src/rates.py" not in found(memd.settle(), shop, "standard")
    memd.configure(policy={"always_block": ["TAX.*"]})
    wait_until(lambda: not found(memd, shop, "vat"))


@pytest.mark.skipif(sys.platform != "linux", reason="macOS watches whole trees")
def test_ignored_folders_cost_no_watches(memd, shop):
    def watched(folder):
        notes = Path(f"/proc/{memd.process.pid}/fdinfo").iterdir()
        inode = f" ino:{folder.stat().st_ino:x} "
        return any(inode in subprocess.getoutput(f"cat {note}") for note in notes)

    put(shop / ".gitignore", "build/\n")
    put(shop / "build/a.py", "text")
    found(memd, shop, "vat")
    assert [watched(shop / name) for name in ("src", "build", ".git")] == [True, False, False]


@pytest.fixture
def model():
    """An embedding endpoint that notes the texts that it is asked for."""
    texts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            texts.extend(asked)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"data": [{"embedding": [1, 2]} for _ in asked]}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", texts
        server.shutdown()


def test_switching_back_to_a_branch_embeds_nothing_again(home, shop, model):
    url, texts = model
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Start")
    git(shop, "switch", "-c", "other")
    put(shop / "src/tax.py", "import rates\n\n\ndef walrus():\n    pass\n")
    git(shop, "commit", "-am", "Change")
    home.configure(search={"endpoint": url}).start().client.code_index(shop)
    home.settle()
    for branch, symbol, new in (
        ("main", "add_vat", 2),  # the file's summary, and its function
        ("other", "walrus", 0),
        ("main", "add_vat", 0),
    ):
        texts.clear()
        git(shop, "switch", branch)
        wait_until(
            lambda symbol=symbol: (
                home.client.code_search(shop, symbol)["hits"][0]["symbol"] == symbol
            )
        )
        home.settle()
        assert len([text for text in texts if text != symbol]) == new


def test_meaning_is_searched_once_the_model_is_switched_on(memd, shop):
    put(shop / "src/a.py", "def erase(path):\n    os.remove(path)\n")
    assert not found(memd, shop, "deleting files")
    memd.configure(search={"embeddings": True}).settle()
    assert found(memd, shop, "deleting files")[0] == "src/a.py"


def test_a_root_survives_a_restart_and_the_loss_of_its_cache(memd, shop):
    found(memd, shop, "vat")
    shutil.rmtree(memd.dir / "cache")
    put(shop / "src/new.py", "walrus = 1\n")
    memd.settle()
    assert set(found(memd, shop, "walrus vat")) == {"src/new.py", "src/tax.py"}
    memd.stop()
    (shop / "src/new.py").unlink()
    for index in (memd.dir / "cache/code").glob("*/tables.sqlite"):
        index.write_bytes(b"damaged" * 999)
    assert memd.start().settle().client.status()["code"][0]["files"] == 3
    assert found(memd, shop, "walrus vat") == ["src/tax.py"]
    assert git(shop, "status", "--porcelain", "--ignored") == "?? src/\n"


def test_an_unused_root_is_dropped_with_its_cache(memd, shop):
    found(memd, shop, "vat")
    time.sleep(0.1)
    theirs = put(memd.dir / "cache/code/project/main.py", "")  # as with MEMD_CACHE_PATH=~
    memd.configure(code={"unused_days": 1e-6}).settle()
    assert memd.client.status()["code"] == []
    assert list((memd.dir / "cache/code").iterdir()) == [theirs.parent]
    assert found(memd, shop, "vat")


def test_status_says_that_a_root_has_gone(memd, shop):
    found(memd, shop, "vat")
    shop.rename(shop.with_name("moved"))
    (status,) = memd.settle().client.status()["code"]
    assert status["files"] == 0 and "cannot be read" in status["problems"][0]


def test_the_worker_is_replaced_if_killed_and_ends_with_the_daemon(memd, shop):
    found(memd, shop, "vat")
    (worker,) = children(memd.process.pid)
    os.kill(worker, signal.SIGKILL)
    put(shop / "src/new.py", "def walrus(): pass\n")
    assert memd.settle().client.code_search(shop, "walrus")["hits"][0]["symbol"] == "walrus"
    (worker,) = children(memd.process.pid)
    memd.kill()
    wait_until(lambda: not is_running(worker))


def test_folders_that_are_no_project_are_refused(memd, shop):
    cases = [
        (memd.root, Refused),
        (memd.root.parent, Refused),
        (memd.dir / "state", Refused),
        (shop / "absent", NotFound),
        (shop / "src/tax.py", NotFound),
        ("relative", InvalidInput),
        (None, InvalidInput),
    ]
    for folder, error in cases:
        with pytest.raises(error):
            memd.call("code.search", root=folder, query="vat")
    assert memd.client.status()["code"] == []


def test_the_commands_work_from_anywhere_in_the_project(memd, shop):
    inside = shop / "src"
    put(inside / "odd.py", "def add_tip(): return '\x1b[2J'\n")
    assert memd.ok("code", "index", cwd=inside) == f"Indexed 4 files in {shop}\n"
    shown = memd.ok("code", "search", "add", "vat", "--limit", "1", "--expand", cwd=inside)
    assert shown.startswith("tax.py:4-5  add_vat\n    def add_vat(price):\n")
    assert "bill.py  imports src/tax.py\n" in shown
    assert "rates.py  imported by src/tax.py\n" in shown
    elsewhere = memd.ok("code", "search", "tip", "--root", shop)
    assert elsewhere.startswith(f"{inside}/odd.py:1-1") and "\x1b" not in elsewhere
    for flags in ((), ("--force",)):
        assert memd.json("code", "reload", *flags, cwd=inside)["files"] == 4
    refused = memd.run("code", "search", "vat")
    assert refused.returncode == 1 and "project's folder" in refused.stderr


def test_a_work_tree_or_a_repository_that_appears_later_is_left_out(memd, shop):
    put(shop / "spike/vat.py", "VAT = 1\n")
    git(shop, "add", "src"), git(shop, "commit", "-m", "Start")
    assert sorted(found(memd, shop, "vat")) == ["spike/vat.py", "src/tax.py"]
    git(shop, "worktree", "add", "trees/feature"), git(shop / "spike", "init")
    put(shop / "src/last.py", "VAT = 2\n")
    wait_until(lambda: sorted(found(memd, shop, "vat")) == ["src/last.py", "src/tax.py"])
