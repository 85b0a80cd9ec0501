import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memd import Client, api
from tests.harness import note, put, wait_until


def events(home, name):
    lines = (home.dir / "state/daemon.log").read_text().splitlines()
    return [event for event in map(json.loads, lines) if event["event"] == name]


def test_five_clients_at_once_start_one_daemon(home):
    put(home.notes / "a.md", "walrus")
    put(home.dir / "state/daemon.lock", "1\n")  # as left by a daemon whose id is in use again
    with ThreadPoolExecutor(5) as pool:
        outputs = list(pool.map(lambda _: home.ok("search", "walrus"), range(5)))
    assert all("notes:a" in output for output in outputs)
    assert len(events(home, "started")) == 1
    second = home.run("serve")
    assert (second.returncode, "already running" in second.stderr) == (1, True)
    assert home.ok("stop") == "Stopped.\n"
    refused = home.run("status", env={"MEMD_AUTOSTART": "0"})
    assert (refused.returncode, "No daemon answers" in refused.stderr) == (1, True)


def test_sigterm_ends_it_cleanly_and_the_log_holds_no_words(memd):
    memd.client.write("a", "quokka", "walrus", store="notes")
    memd.files("walrus")
    with closing(memd.client.subscribe()):
        memd.process.send_signal(signal.SIGTERM)
        assert memd.process.wait(20) == 0
    assert not memd.socket.exists()
    log = memd.ok("logs")
    assert "stopped" in log
    assert "walrus" not in log and "quokka" not in log


def test_a_newer_client_replaces_the_daemon_or_warns(memd, monkeypatch):
    for name, value in memd.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(api, "VERSION", "99.0")
    with pytest.warns(UserWarning, match="older than this client"):
        assert memd.client.status()["pid"] == memd.process.pid
    assert Client().status()["pid"] != memd.process.pid
    assert memd.process.wait(20) == 0


def test_with_an_older_daemon_commands_say_so_plainly_and_hooks_and_stop_not_at_all(memd):
    newer = "import memd.api, memd.cli.main; memd.api.VERSION = '99'; exit(memd.cli.main.main())"

    def complaints(*words, input=""):
        env, command = memd.env | {"MEMD_AUTOSTART": "0"}, [sys.executable, "-c", newer, *words]
        done = subprocess.run(command, env=env, input=input, capture_output=True, text=True)
        assert done.returncode == 0
        return done.stderr.splitlines()

    [notice] = complaints("store", "list")
    assert notice.startswith("memd: The daemon is") and "memd stop" in notice
    assert complaints("hook", input='{"hook_event_name": "SessionEnd"}') == []
    assert complaints("stop") == []


def test_config_edits_apply_by_themselves_and_a_bad_one_changes_nothing(memd, root):
    put(root / "more/a.md", "walrus")
    memd.configure(stores={"more": {"path": root / "more"}})
    wait_until(lambda: memd.files("walrus"))
    put(memd.dir / "config.toml", "[search]\nembedings = 1\n")
    assert "embedings" in wait_until(lambda: memd.client.status()["problems"])[0]
    memd.stop()
    assert memd.start().files("walrus") == ["a.md"]
    assert "embedings" in memd.run("search", "walrus").stderr


def test_a_daemon_that_cannot_start_says_why_through_its_client(home):
    put(home.dir / "config.toml", "[search\n")
    done = home.run("search", "x")
    assert (done.returncode, "config.toml is not valid TOML" in done.stderr) == (1, True)
    home.configure()
    done = home.run("serve", env={"MEMD_SOCKET": str(home.root / ("x" * 120))})
    assert (done.returncode, "shorter" in done.stderr) == (1, True)


def test_an_odd_time_zone_does_no_harm(home):
    home.env["TZ"] = "XYZ-3:30"
    put(home.notes / "INDEX.md", "# Knowledge Index\n")
    home.start().client.write("a", "walrus", "b", store="notes")
    wait_until(lambda: "walrus" in (home.notes / "INDEX.md").read_text())


def test_a_restart_reads_only_what_changed(memd):
    put(memd.notes / "a.md", note("walrus"))
    put(memd.notes / "b.md", note("heron"))
    memd.settle().settle().kill()
    tables = next(memd.dir.glob("cache/stores/notes-*/tables.sqlite"))
    with closing(sqlite3.connect(tables)) as cache, cache:
        cache.execute("update passages set text = 'from the cache'")
    put(memd.notes / "b.md", note("ibex!"))
    hits = memd.start().client.search("walrus ibex heron")["hits"]
    assert sorted(hit["snippet"] for hit in hits) == ["from the cache", "ibex!"]


def overwrite(cache):
    for path in cache.rglob("*"):
        if path.is_file():
            path.write_bytes(b"rubbish")


def outdate(cache):
    with closing(sqlite3.connect(next(cache.glob("stores/notes-*/tables.sqlite")))) as link, link:
        link.execute("update checkpoint set value = '0.0'")
        link.execute("delete from passages")


def lose_keywords(cache):
    shutil.rmtree(next(cache.glob("stores/notes-*/passages")))


def test_a_damaged_cache_rebuilds_itself(memd):
    put(memd.notes / "a.md", "walrus")
    for damage in (shutil.rmtree, overwrite, outdate, lose_keywords):
        memd.settle().stop()
        damage(memd.dir / "cache")
        assert memd.start().client.search("walrus")["hits"][0]["snippet"] == "walrus"


def test_the_cache_may_go_while_the_daemon_runs(memd):
    put(memd.notes / "a.md", "walrus")
    shutil.rmtree(memd.settle().dir / "cache")
    assert memd.files("walrus") == ["a.md"]
    memd.client.write("b", "d", "heron", store="notes")
    assert sorted(memd.files("walrus heron")) == ["a.md", "b.md"]
