import shutil
import sys
from contextlib import closing

import pytest

from memd.code.worker import Job
from memd.code.workers import Workers
from memd.errors import Unavailable
from tests.harness import put

FRAGILE_PYTHON = f"""#!{sys.executable}
import os
from memd.code import source, worker

outline = source.outline
source.outline = lambda text, language: os._exit(1) if "fatal" in text else outline(text, language)
worker.serve()
"""


@pytest.fixture
def workers():
    with closing(Workers()) as workers:
        yield workers


def test_a_file_that_ends_the_parser_is_indexed_as_plain_text(root, workers, monkeypatch):
    put(root / "python", FRAGILE_PYTHON).chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(root / "python"))
    names = ("before", "fatal", "after")
    jobs = [Job(str(root), put(root / f"{n}.py", f"def {n}(): pass").name, None) for n in names]
    symbols = [outcome.parsed[0].symbols for _, outcome in workers.run(jobs)]
    assert symbols == [("before",), ("",), ("after",)]


def test_an_unchanged_file_is_not_parsed_again_also_after_a_rest(root, workers):
    job = Job(str(root), put(root / "a.py", "x = 1").name, None)
    [(_, first)] = workers.run([job])
    workers.end_idle(0, 0)
    [(_, second)] = workers.run([job._replace(revision=first.revision)])
    assert first.parsed and second.parsed is None


def test_closed_workers_do_nothing_and_ones_that_keep_ending_are_reported(root, monkeypatch):
    jobs = [Job(str(root), put(root / "a.py", "x = 1").name, None)]
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    with closing(Workers()) as workers, pytest.raises(Unavailable, match="keeps ending"):
        list(workers.run(jobs))
    assert list(workers.run(jobs)) == []


def test_many_files_come_back_in_order_from_several_workers(root, workers):
    jobs = [
        Job(str(root), put(root / f"{n}.py", f"def f{n}(): pass").name, None) for n in range(400)
    ]
    symbols = [(job.file, outcome.parsed[0].symbols) for job, outcome in workers.run(jobs)]
    assert symbols == [(f"{n}.py", (f"f{n}",)) for n in range(400)]
