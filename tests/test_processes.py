import os
import select
import signal
from contextlib import closing

import pytest

from memd.errors import Unavailable
from memd.processes import Processes
from tests.harness import put

# It starts a child that holds its output open, if asked to, and ends when its input does.
WORKER = """
import subprocess, sys

def serve():
    for line in sys.stdin:
        if line == "child\\n":
            subprocess.Popen(["sleep", "30"], stdin=subprocess.DEVNULL)
        print("done", flush=True)
"""


@pytest.fixture
def processes(root, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(put(root / "trial_worker.py", WORKER).parent))
    with closing(Processes("trial_worker", 2, detached=True)) as processes:
        yield processes


def ask(process, request=b"hello"):
    process.stdin.write(request + b"\n")
    process.stdin.flush()
    return process.stdout.readline()


def test_a_process_is_lent_again_unless_it_has_died(processes):
    with processes.lend() as first:
        assert ask(first) == b"done\n"
    with processes.lend() as second:
        assert second is first
    first.kill(), first.wait()
    with processes.lend() as third:
        assert ask(third) == b"done\n"


def test_an_exception_ends_the_process_with_its_children(processes):
    with pytest.raises(EOFError), processes.lend() as process:
        ask(process, b"child")
        output = os.dup(process.stdout.fileno())
        raise EOFError
    with open(output, "rb") as pipe:
        assert select.select([pipe], [], [], 10)[0] and pipe.read() == b""
    assert process.returncode == -signal.SIGKILL


def test_the_process_used_last_may_idle_longer(processes):
    with processes.lend() as last, processes.lend() as spare:
        pass
    processes.end_idle(0, 60)
    assert (spare.returncode, last.poll()) == (-signal.SIGKILL, None)
    processes.end_idle(60, 0)
    assert last.returncode == -signal.SIGKILL


@pytest.mark.parametrize(("grace_seconds", "status"), [(0, -signal.SIGKILL), (30, 0)])
def test_closing_kills_a_busy_process_unless_it_is_given_time(processes, grace_seconds, status):
    with processes.lend() as process:
        processes.close(grace_seconds)
        assert process.returncode == status
    with pytest.raises(Unavailable), processes.lend():
        pass
