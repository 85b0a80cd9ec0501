"""One large store: python -m tests.benchmarks.scale [RECORDS] [--model]

The baselines are an in-memory SQLite FTS5 table of the same files, `grep -r`, and bare Python that
imports `json` and `socket`. Each query opens a connection of its own. Saves follow one another at
once, so each waits for the commit of the one before. The p99 is taken while 10,000 more files
arrive and eight clients query without a pause.
"""

import multiprocessing
import os
import sqlite3
import subprocess
import sys
import time
from statistics import median

from memd import Client
from memd.search.terms import STOP_WORDS
from tests.benchmarks import measure as m
from tests.harness import put, wait_until

CLIENTS = 8
IMPORTED = 10_000


def fts5(folder):
    """The seconds to build an in-memory FTS5 table of the files, and a way to ask it."""
    table = sqlite3.connect(":memory:")
    table.execute("create virtual table notes using fts5(body, tokenize=porter)")
    rows = ([path.read_text()] for path in folder.iterdir())
    build = m.median_seconds(lambda _: table.executemany("insert into notes values (?)", rows))

    def ask(question):
        words = [word for word in question.split() if word not in STOP_WORDS.split()] or ["x"]
        query = "select rowid from notes where notes match ? order by rank limit 5"
        table.execute(query, [" OR ".join(f'"{word}"' for word in words)]).fetchall()

    return build, ask


def keep_asking(socket, seed, stop, results):
    client, seconds, failures = Client(socket, autostart=False), [], 0
    for question in m.questions(100_000, seed=seed):
        if stop.is_set():
            break
        try:
            seconds += m.timings(client.search, [question])
        except Exception:
            failures += 1
    results.put((seconds, failures))


def under_load(home, meanwhile):
    """Each query's seconds, and the failures, of clients that ask without a pause."""
    stop, results = multiprocessing.Event(), multiprocessing.Queue()
    clients = [
        multiprocessing.Process(target=keep_asking, args=(home.socket, seed, stop, results))
        for seed in range(CLIENTS)
    ]
    m.questions(1)
    for client in clients:
        client.start()
    try:
        meanwhile()
    finally:
        stop.set()
    answers = [results.get() for _ in clients]
    for client in clients:
        client.join()
    return [s for seconds, _ in answers for s in seconds], sum(failed for _, failed in answers)


def import_while_queried(home, size, idle):
    m.write_corpus(home.root / "incoming", IMPORTED, seed=7, prefix="more")

    def do_import():
        time.sleep(2)
        os.rename(home.root / "incoming", home.notes / "incoming")
        wait_until(lambda: home.store()["records"] >= size + IMPORTED, 600, step=0.5)

    seconds, failures = under_load(home, do_import)
    print(f"{len(seconds)} queries during the import, median {median(seconds) * 1e3:.1f} ms")
    m.report_value("failed queries", failures, "", 0)
    m.report_ratio("p99 in an import / idle median", m.percentile(seconds, 0.99), idle, 25)


def main(size, model):
    with m.scratch() as root, m.user(root / "home") as home:
        m.write_corpus(home.notes, size)
        questions = m.questions(200)
        build, ask_fts5 = fts5(home.notes)
        home.configure(search={"embeddings": model})

        cold = m.median_seconds(lambda _: home.start().settle())
        if model:
            print(f"cold start with all vectors: {cold:.0f} s")
        else:
            m.report_ratio("cold start / FTS5 build", cold, build, 10)
        queries = m.in_turns(home.files, ask_fts5, questions, run=20)
        m.report_ratio("query / FTS5", *queries, 1 if model else 0.3)

        bare = [sys.executable, "-c", "import json, socket"]
        shells = m.in_turns(
            lambda text: home.ok("search", text), lambda _: subprocess.run(bare), questions[:30]
        )
        m.report_ratio("shell search / bare Python", *shells, 2)

        def save_and_find(number):
            put(home.notes / f"fresh-{number}.md", f"fresh{number}word\n")
            found = lambda: home.files(f"fresh{number}word", mode="keyword")  # noqa: E731
            wait_until(found, step=0.002)

        grep = ["grep", "-rqi", "no such words", home.notes]
        scan = m.median_seconds(lambda _: subprocess.run(grep), range(5))
        m.report_ratio("save to hit / grep", m.median_seconds(save_and_find, range(21)), scan, 1)

        home.settle()
        time.sleep(5)
        most = 260 if model else 120 if size <= 10_000 else 350
        m.report_value("resident memory", m.resident_megabytes(home.process.pid), "MB", most)
        m.report_value("idle CPU", 100 * m.idle_share(home.process.pid), "% of a core", 1)

        home.stop()
        restart = m.median_seconds(lambda _: home.start().settle())
        m.report_ratio("restart / FTS5 build", restart, build, 6 if model else 4)
        import_while_queried(home, size, m.median_seconds(home.files, questions))


if __name__ == "__main__":
    main(next((int(a) for a in sys.argv[1:] if a.isdigit()), 10_000), "--model" in sys.argv)
