"""Sync against git, and under load: `python -m tests.benchmarks.sync [--small] [PART ...]`.

The remotes are on the local disk.
"""

import os
import shutil
import subprocess
import sys
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

from memd.sync import folder
from tests.benchmarks import measure
from tests.benchmarks.measure import report_ratio, report_value
from tests.harness import git, put, wait_until
from tests.sync.members import Team

ON_REQUEST = {"pull_seconds": 3600, "push_delay_seconds": 3600}


def synced(home, remote, **settings):
    sync = {"backend": "git", "remote": remote, **settings}
    return home.configure(stores={"notes": {"path": home.notes, "sync": sync}})


def sync(home):
    state = home.client.sync("notes")["stores"][0]["sync"]
    assert state["state"] == "synced", state


def one_record(root, size=10_000, rounds=15):
    """Both sides get the same edit in turn, so that they share the machine's noise."""
    team, clone = Team(root), root / "clone"
    with measure.user(root / "ana") as home:
        measure.write_corpus(home.notes, size)
        synced(home, team.remote, **ON_REQUEST).start().settle()
        sync(home)
        git(root, "clone", "-q", shutil.copytree(team.remote, root / "plain.git"), clone)
        for key, value in (("user.name", "Tester"), ("user.email", "tester@example.com")):
            git(clone, "config", key, value)
        script = "git add -A && git commit -qm edit && git pull -q --rebase && git push -q"

        def plain_git(_):
            subprocess.run(script, shell=True, cwd=clone, check=True)

        ours, theirs = [], []
        for number in range(rounds):
            for place, action, seconds in ((home.notes, sync, ours), (clone, plain_git, theirs)):
                put(place / f"note-{number * 601 % size}.md", f"Edit {number}.\n")
                time.sleep(0.3)
                seconds += measure.timings(action, [home])
        idle = measure.median_seconds(sync, [home] * 5)
    print(f"A requested round with nothing to do: {idle * 1e3:.0f} ms")
    name = f"A one-record round at {size:,} records, against git"
    return report_ratio(name, median(ours), median(theirs), 2)


def nothing_to_do(root, size=1000):
    ana, reads = Team(root).join(), []
    measure.write_corpus(ana.folder, size)
    time.sleep(0.1)
    ana.sync()
    read_file, folder.read_file = (
        folder.read_file,
        lambda path: reads.append(path) or read_file(path),
    )
    ana.sync()
    folder.read_file = read_file
    return report_value("Records read by a round with nothing to do", len(reads), "records", 0)


def crowd(root, size=20, edits=3):
    """Each adds records and appends to one shared file. No daemon is asked to sync."""
    team = Team(root)
    team.start({"log.md": "log\n"}, size=1)
    words = {f"w{member}x{edit}z" for member in range(size) for edit in range(edits)}

    def write(member):
        for edit in range(edits):
            word = f"w{member}x{edit}z"
            homes[member].client.write(word, word, word, store="notes")
            homes[member].client.append("notes:log", word)
            time.sleep(1)

    def have_converged():
        logs = {(home.notes / "log.md").read_text() for home in homes}
        has_all = all(len([*home.notes.glob("*.md")]) == len(words) + 1 for home in homes)
        return has_all and len(logs) == 1 and sorted(logs.pop().split()) == sorted({"log", *words})

    with ExitStack() as stack, ThreadPoolExecutor(size) as threads:
        homes = [stack.enter_context(measure.user(root / f"u{i}")) for i in range(size)]
        for home in homes:
            synced(home, team.remote, pull_seconds=2, push_delay_seconds=0.2)
        list(threads.map(lambda home: sync(home.start()), homes))
        began = time.monotonic()
        list(threads.map(write, range(size)))
        wait_until(have_converged, 120, step=0.2)
        seconds = time.monotonic() - began
        list(threads.map(lambda home: home.stop(), homes))
    return report_value(f"{size} daemons writing at once converge", seconds, "s", 120)


def growth(root, size=1000, commits=1000):
    """Upkeep runs whenever a round asks for it, as in the daemon."""
    ana = Team(root).join()
    measure.write_corpus(ana.folder, size)
    private, peak = ana.state / "repo.git", 0

    def megabytes():
        return sum(path.stat().st_size for path in private.glob("objects/*/*")) / 2**20

    for number in range(commits + 1):
        with open(ana.folder / f"note-{number * 7919 % size}.md", "a") as file:
            file.write(f"{measure.sentences()[number % 500]}\n")
        ana.sync()
        if ana.outcome.untidy or number == commits:
            peak = max(peak, megabytes())
            ana.upkeep()
    ours = megabytes()
    fresh = shutil.copytree(private, root / "fresh.git")
    git(private, "gc", "-q")
    gathered = megabytes()
    private = fresh
    git(private, "repack", "-adfq")
    print(
        f"The private repository after {commits:,} commits to {size:,} records: {ours:.2f} MB "
        f"({peak:.2f} at most before upkeep); after git gc {gathered:.2f}, "
        f"with git's own deltas {megabytes():.2f}"
    )
    return report_value("Its size against git's smaller", ours / min(gathered, megabytes()), "x", 3)


def idle(root, stores=5, size=1000, seconds=60):
    team, tables = Team(root), {}
    with measure.user(root / "ana") as home:
        for name in (f"s{number}" for number in range(stores)):
            measure.write_corpus(home.root / name, size)
            settings = {"backend": "git", "remote": team.new_remote(f"{name}.git")}
            tables[name] = {"path": home.root / name, "sync": settings}
        home.configure(stores=tables).start().settle().client.sync()
        time.sleep(5)
        listing = subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(home.process.pid)])
        pids = [home.process.pid, *map(int, listing.split())]
        first = last = {pid: measure.cpu_seconds(pid) for pid in pids}
        for _ in range(seconds):  # spare workers end meanwhile
            time.sleep(1)
            living = (pid for pid in pids if os.path.exists(f"/proc/{pid}"))
            last = last | {pid: measure.cpu_seconds(pid) for pid in living}
        left = [pid for pid in pids[1:] if os.path.exists(f"/proc/{pid}")]
        print(f"Workers left: {len(left)}, of {sum(map(measure.resident_megabytes, left)):.0f} MB")
    share = (sum(last.values()) - sum(first.values())) / seconds
    return report_value(
        f"Idle CPU with {stores} synced stores, workers included", share * 100, "%", 1
    )


# Each part, with sizes that only show that it runs.
PARTS = {
    one_record: {"size": 200, "rounds": 3},
    nothing_to_do: {"size": 50},
    crowd: {"size": 3},
    growth: {"size": 50, "commits": 50},
    idle: {"size": 20, "seconds": 3},
}


def main():
    parser, names = ArgumentParser(), [part.__name__ for part in PARTS]
    parser.add_argument("parts", nargs="*", help=", ".join(names))
    parser.add_argument("--small", action="store_true", help="only try that it runs")
    arguments, met = parser.parse_args(), []
    if unknown := set(arguments.parts) - set(names):
        parser.error(f"there is no part {min(unknown)}")
    for part, small in PARTS.items():
        if part.__name__ in (arguments.parts or names):
            with measure.scratch() as root:
                os.environ.update(HOME=str(root), XDG_CONFIG_HOME=str(root))
                met.append(part(root, **small) if arguments.small else part(root))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
