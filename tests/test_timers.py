import json
import queue
import threading
import time
from pathlib import Path

import pytest
from structlog.testing import capture_logs

from memd.timers import Timers
from tests.harness import put

PATIENCE = 30
NEVER = 1e6
FAKETIME = sorted(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))


@pytest.fixture
def timers():
    timers = Timers()
    timers.start()
    yield timers
    timers.stop()


def let_due_jobs_start(timers):
    reached = threading.Event()
    timers.later(0.05, reached.set, "marker")
    assert reached.wait(PATIENCE)


def test_a_job_waits_for_the_start():
    timers, ran = Timers(), threading.Event()
    timers.later(0, ran.set, "job")
    assert not ran.wait(0.05)
    timers.start()
    assert ran.wait(PATIENCE)
    timers.stop()


def test_no_job_starts_after_the_stop(timers):
    ran = threading.Event()
    timers.stop()
    timers.later(0, ran.set, "job")
    assert not ran.wait(0.05)


def test_the_same_id_moves_a_pending_job_either_way():
    timers, runs = Timers(), queue.Queue()
    timers.later(0, lambda: runs.put("put off"), "a")
    timers.later(float("inf"), lambda: runs.put("put off"), "a")
    timers.later(NEVER, lambda: runs.put("replaced"), "b")
    timers.start()
    let_due_jobs_start(timers)
    timers.later(0, lambda: runs.put("brought forward"), "b")
    assert runs.get(timeout=PATIENCE) == "brought forward"
    let_due_jobs_start(timers)
    assert runs.empty()
    timers.stop()


def test_a_job_that_is_due_during_its_last_run_follows_it(timers):
    runs, release = queue.Queue(), threading.Event()
    timers.later(0, lambda: (runs.put("first"), release.wait(PATIENCE)), "job")
    assert runs.get(timeout=PATIENCE) == "first"
    timers.later(0, lambda: runs.put("second"), "job")
    let_due_jobs_start(timers)
    assert runs.empty()
    release.set()
    assert runs.get(timeout=PATIENCE) == "second"


def test_a_slow_repeating_job_neither_piles_up_nor_holds_up_others(timers):
    runs, release = queue.Queue(), threading.Event()
    timers.every(0.001, lambda: (runs.put("run"), release.wait(PATIENCE)))
    runs.get(timeout=PATIENCE)
    let_due_jobs_start(timers)
    assert runs.empty()
    release.set()
    assert runs.get(timeout=PATIENCE) == "run"


def test_a_job_that_fails_is_logged_and_repeats(timers):
    runs = queue.Queue()

    def fail():
        runs.put("run")
        raise ValueError("no")

    with capture_logs() as logged:
        timers.every(0.01, fail)
        runs.get(timeout=PATIENCE)
        runs.get(timeout=PATIENCE)
    assert logged[0]["job"].endswith("fail")
    assert logged[0]["exc_info"]


def test_jobs_run_when_the_wall_clock_is_set_back(timers, monkeypatch):
    ran = threading.Event()
    timers.later(0.05, ran.set, "job")
    monkeypatch.setattr(time, "time", lambda: 0.0)
    assert ran.wait(PATIENCE)


@pytest.mark.skipif(not FAKETIME, reason="needs libfaketime")
def test_a_daemon_goes_on_when_its_wall_clock_is_set_back(home):
    offset = put(home.root / "offset", "+0")
    home.env |= {
        "LD_PRELOAD": str(FAKETIME[0]),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "NO_FAKE_STAT": "1",
    }
    home.start()
    put(home.root / "next", "-2d").replace(offset)
    home.socket.unlink()  # only a timer notices this
    assert home.process.wait(PATIENCE) == 0
    log = [json.loads(line) for line in (home.dir / "state/daemon.log").read_text().splitlines()]
    assert log[-1]["time"] < log[0]["time"], "the clock did go back"
