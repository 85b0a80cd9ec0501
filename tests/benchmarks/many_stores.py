"""What many synced stores cost: `python -m tests.benchmarks.many_stores [COUNT]`. Linux only.

Each store has ten records and a remote of its own. Memory and CPU include the sync workers. Idle
CPU is taken over seven minutes, in which each store asks its remote once.
"""

import os
import sys
import threading
import time
from argparse import ArgumentParser
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.benchmarks import measure
from tests.benchmarks.measure import report_value
from tests.harness import wait_until
from tests.sync.histories import import_history
from tests.sync.members import Team

RECORDS = 10  # in each store


def family(pid):
    """A process, and then all that descend from it."""
    found = [pid]
    for each in found:
        for children in Path(f"/proc/{each}/task").glob("*/children"):
            with suppress(OSError):
                found += map(int, children.read_text().split())
    return found


def status(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.split() for key, _, value in (line.partition(":") for line in lines)}


def usage(pid):
    """Shared pages count once for each process, as `top` shows them."""
    own, workers = status(pid), []
    for other in family(pid)[1:]:
        with suppress(OSError, KeyError):  # it has ended
            # Until it runs its own program, a new process shows its parent's memory.
            if b"sync.worker" in Path(f"/proc/{other}/cmdline").read_bytes():
                workers.append(int(status(other)["VmRSS"][0]) / 1024)
    daemon = int(own["VmRSS"][0]) / 1024
    return Counter(
        {
            "MB in all": daemon + sum(workers),
            "MB of the daemon": daemon,
            "MB of workers": sum(workers),
            "workers": len(workers),
            "threads": int(own["Threads"][0]),
            "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        }
    )


@contextmanager
def peaks_of(home):
    peaks, done = Counter(), threading.Event()

    def watch():
        while not done.wait(0.05):
            with suppress(OSError, KeyError, AttributeError):  # it has not started yet
                peaks.update(usage(home.process.pid) - peaks)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def cpu_of(pid):
    """The daemon's seconds, and those of its workers, also of the ones that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    workers = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    for other in family(pid)[1:]:
        with suppress(OSError):
            workers += measure.cpu_seconds(other)
    return measure.cpu_seconds(pid), workers


def is_synced(home):
    stores = home.client.status()["stores"]
    return all(store["sync"]["state"] in ("synced", "local") for store in stores)


def start(home):
    home.process, began = None, time.monotonic()
    with peaks_of(home) as peaks:
        home.start()
        wait_until(lambda: is_synced(home), 900, step=0.5)
        home.settle()
    daemon, workers = cpu_of(home.process.pid)
    seconds = {"seconds": time.monotonic() - began, "CPU s of the daemon": daemon}
    return dict(peaks) | seconds | {"CPU s of workers": workers}


def idle(home, seconds):
    before = cpu_of(home.process.pid)
    time.sleep(seconds)
    after = cpu_of(home.process.pid)
    daemon, workers = (100 * (b - a) / seconds for a, b in zip(before, after, strict=True))
    shares = {"% in all": daemon + workers, "% of the daemon": daemon, "% of workers": workers}
    return dict(usage(home.process.pid)) | shares


def stop(home):
    return {"seconds": measure.median_seconds(lambda _: home.stop())}


def run(root, count, idle_seconds):
    """Each store joins a remote of its own, and has a record to send."""
    team, stores, texts = Team(root), {}, measure.sentences()
    for number in range(count):
        remote, folder = team.new_remote(f"{number}.git"), root / f"stores/{number}"
        records = {f"n{i}.md": f"{texts[(number + i) % len(texts)]}\n" for i in range(RECORDS - 1)}
        import_history(remote, [records])
        measure.write_corpus(folder, 1, seed=number)
        stores[f"s{number}"] = {"path": folder, "sync": {"backend": "git", "remote": remote}}
    with measure.user(root / "home") as home:
        home.configure(stores=stores)
        phases = {"First start": start(home), "Stop": stop(home), "Restart": start(home)}
        return phases | {"Idle": idle(home, idle_seconds)}


def main():
    parser = ArgumentParser()
    parser.add_argument("count", type=int, nargs="?", default=200)
    parser.add_argument("--idle", type=float, default=420, help="seconds; a whole cycle of polls")
    arguments = parser.parse_args()
    results = []
    for count in (2, arguments.count):
        with measure.scratch() as root:
            results.append(run(root, count, arguments.idle))
    few, many = results
    print(f"{'Stores':36}{2:>8}{arguments.count:>8}")
    for phase, values in many.items():
        for name, value in values.items():
            print(f"{f'{phase}, {name}':36}{few[phase].get(name, 0):8.1f}{value:8.1f}")
    starts = (many["First start"], many["Restart"])
    met = [
        report_value("Peak memory", max(each["MB in all"] for each in starts), "MB", 400),
        report_value("Idle CPU", many["Idle"]["% in all"], "% of a core", 1),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
