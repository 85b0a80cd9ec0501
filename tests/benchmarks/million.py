"""A million records beside ten thousand: python -m tests.benchmarks.million [RECORDS]

Linux only. It needs 6 GB of disk, and a quarter of an hour.
"""

import sys
import time
from pathlib import Path

from tests.benchmarks import measure as m

FEW = 10_000
MOST_MEGABYTES = 1000


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def start(home):
    """The seconds until all is searchable."""
    began = time.perf_counter()
    home.start()
    home.client = type(home.client)(home.socket, autostart=False, timeout=3600)
    home.settle()
    return time.perf_counter() - began


def report_each(name, seconds, few_seconds, size):
    growth = (seconds / size) / (few_seconds / FEW)
    print(f"{name}: {seconds:.0f} s against {few_seconds:.1f} s, {growth:.2f}x for each record")


def uses(home):
    """What else people do. The first of each kind builds a table in memory."""
    client = home.client
    return {
        "a search by a tag": lambda text: client.search(text, tags="t7"),
        "a search by a tag that no record has": lambda text: client.search(text, tags="none"),
        "a prompt's context": client.context,
        "a start's context": lambda _: client.context(),
        "a save": lambda text: client.write(f"n{time.time_ns()}", text, text, store="notes"),
        "the newest records": lambda _: client.list(limit=20),
    }


def main(size):
    with m.scratch() as root, m.user(root / "few") as few, m.user(root / "many") as many:
        m.write_corpus(few.notes, FEW)
        m.write_corpus(many.notes, size)
        report_each("a cold start", start(many), start(few), size)
        time.sleep(10)
        questions = m.questions(300)
        m.report_ratio("a query", *m.in_turns(many.files, few.files, questions, run=20), 10)
        pid = many.process.pid
        m.report_value("resident memory", m.resident_megabytes(pid), "MB", MOST_MEGABYTES)
        m.report_value("peak memory", peak_megabytes(pid), "MB", MOST_MEGABYTES)
        m.report_value("idle CPU", 100 * m.idle_share(pid), "% of a core", 1)

        for (name, large), small in zip(uses(many).items(), uses(few).values(), strict=True):
            first = m.median_seconds(large, questions[:1])
            ours, theirs = m.in_turns(large, small, questions[1:22])
            print(f"{name}: {ours * 1e3:.1f} ms, {ours / theirs:.1f}x; the first {first:.2f} s")
        m.report_value("peak memory after these", peak_megabytes(pid), "MB", MOST_MEGABYTES)

        few.stop()
        many.stop()
        report_each("a restart", start(many), start(few), size)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
