import threading

import pytest

from memd.sync import turns
from memd.sync.addresses import host_of
from memd.sync.turns import Claim, Turns
from tests.harness import wait_until


class Jobs:
    """Each runs until the test ends, as one does that waits for a silent host."""

    def __init__(self):
        self.turns, self.begun, self.answer = Turns(), [], threading.Event()

    def add(self, name, claim):
        self.turns.later(name, claim, lambda: (self.begun.append(name), self.answer.wait(60)))


@pytest.fixture
def jobs():
    jobs = Jobs()
    yield jobs
    jobs.answer.set()


def test_what_waits_takes_no_thread_and_goes_by_its_patience(jobs, monkeypatch):
    monkeypatch.setattr(turns, "SLOW_SECONDS", 60)
    monkeypatch.setattr(turns, "_AT_ONCE", 1)
    threads = threading.active_count()
    for number in [*range(100), *range(1, 100)]:
        jobs.add(number, Claim("host", patience=100))
    jobs.add("in use", Claim("host", patience=10))
    assert threading.active_count() <= threads + 2
    jobs.answer.set()
    wait_until(lambda: 99 in jobs.begun)
    assert jobs.begun == [0, "in use", *range(1, 100)]


def test_a_silent_host_ties_up_few_workers_and_keeps_no_other_waiting(jobs, monkeypatch):
    monkeypatch.setattr(turns, "SLOW_SECONDS", 0.02)
    for number in range(100):
        jobs.add(number, Claim("silent"))
    wait_until(lambda: len(jobs.begun) == 6)
    for number in range(10):
        jobs.add(f"other {number}", Claim(f"host {number}"))
    with jobs.turns.turn(Claim("healthy")), jobs.turns.turn(Claim("healthy")):
        wait_until(lambda: len(jobs.begun) >= 16)
    assert sorted(name for name in jobs.begun if isinstance(name, int)) == [*range(6)]


def test_other_hosts_go_before_more_jobs_for_a_silent_one(jobs, monkeypatch):
    monkeypatch.setattr(turns, "SLOW_SECONDS", 0.2)
    monkeypatch.setattr(turns, "_AT_ONCE", 1)
    for name, host in enumerate(["silent", "silent", "live"]):
        jobs.add(name, Claim(host))
    wait_until(lambda: len(jobs.begun) == 3)
    assert jobs.begun == [0, 2, 1]


def test_stalled_stores_get_one_worker_for_each_host_and_take_nobodys_place(jobs, monkeypatch):
    monkeypatch.setattr(turns, "SLOW_SECONDS", 60)
    for number in range(40):
        jobs.add(number, Claim(f"host {number // 5}", is_stalled=True))
    with jobs.turns.turn(Claim("host 0")):
        wait_until(lambda: len(jobs.begun) >= 4)
    assert sorted(jobs.begun) == [0, 5, 10, 15]


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("git@Example.com:acme/a.git", "example.com"),
        ("https://ana:pw@example.com:8443/acme/a.git", "example.com:8443"),
        ("/mnt/share/a.git/", "/mnt/share"),
    ],
)
def test_the_host_of_an_address(url, host):
    assert host_of(url) == host
