"""Whether a busy store holds up another: `python -m tests.benchmarks.stores`.

One store is written to every 20 ms while another indexes 4,000 files. The figure is the median of
seven runs.
"""

import itertools
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from memd import Client
from tests.benchmarks import measure
from tests.harness import wait_until

FILES = 4000
RUNS = 7


def keep_writing(client, stop):
    for number in itertools.count():
        client.write(
            f"busy-{number}", "Busy", f"Written during the import, {number}.", store="busy"
        )
        if stop.wait(0.02):
            return


def slowest_write(root, has_writer):
    """To the store `notes`, while the store `busy` indexes a folder that was moved into it."""
    with measure.user(root) as home, ThreadPoolExecutor(1) as threads:
        measure.write_corpus(root / "import", FILES)
        (root / "busy").mkdir()
        home.configure(stores={"notes": {"path": home.notes}, "busy": {"path": root / "busy"}})
        home.start().settle()
        numbers, seconds, stop = itertools.count(), [], threading.Event()

        def write(number):
            home.client.write(f"quiet-{number}", "Quiet", f"Note {number}.", store="notes")

        write(next(numbers))
        (root / "import").rename(root / "busy/import")
        wait_until(lambda: home.store("busy")["indexing"], step=0.005)
        if has_writer:
            writing = threads.submit(keep_writing, Client(home.socket, autostart=False), stop)
        while home.store("busy")["indexing"]:
            seconds += measure.timings(write, [next(numbers)])
            time.sleep(0.02)
        stop.set()
        if has_writer:
            writing.result()
        return max(seconds)


def main():
    slowest = {True: [], False: []}
    for _, has_writer in itertools.product(range(RUNS), slowest):
        with measure.scratch() as root:
            slowest[has_writer].append(slowest_write(root, has_writer))
    name = (
        f"The slowest write beside a store that indexes {FILES:,} files, with and without a writer"
    )
    return 0 if measure.report_ratio(name, median(slowest[True]), median(slowest[False]), 2) else 1


if __name__ == "__main__":
    sys.exit(main())
