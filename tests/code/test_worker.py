import sys

import pytest

from memd.code.worker import Job, Worker
from memd.code.workers import Workers
from tests.harness import put

FRAGILE_PYTHON = f"""#!{sys.executable}
import os
from memd.code import source, worker

outline = source.outline
source.outline = lambda text, language: os._exit(1) if "fatal" in text else outline(text, language)
worker.serve()
"""


@pytest.fixture
def worker():
    worker = Worker()
    yield worker
    worker.close()


def test_a_file_that_ends_the_parser_is_indexed_as_plain_text(root, worker, monkeypatch):
    put(root / "python", FRAGILE_PYTHON).chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(root / "python"))
    names = ("before", "fatal", "after")
    jobs = [Job(str(root), put(root / f"{n}.py", f"def {n}(): pass").name, None) for n in names]
    outcomes = []
    while len(outcomes) < len(jobs):
        outcomes += worker.run(jobs[len(outcomes) :])
    assert [outcome.parsed[0].symbols for outcome in outcomes] == [("before",), ("",), ("after",)]


def test_an_unchanged_file_is_not_parsed_again_also_after_a_rest(root, worker):
    job = Job(str(root), put(root / "a.py", "x = 1").name, None)
    (first,) = worker.run([job])
    worker.end_if_idle(0)
    (second,) = worker.run([job._replace(revision=first.revision)])
    assert first.parsed and second.parsed is None


def test_many_files_come_back_in_order_from_several_workers(root):
    jobs = [
        Job(str(root), put(root / f"{n}.py", f"def f{n}(): pass").name, None) for n in range(400)
    ]
    workers = Workers()
    try:
        symbols = [(job.file, outcome.parsed[0].symbols) for job, outcome in workers.run(jobs)]
    finally:
        workers.close()
    assert symbols == [(f"{n}.py", (f"f{n}",)) for n in range(400)]
