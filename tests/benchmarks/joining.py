"""What a long history costs: `python -m tests.benchmarks.joining [--small]`.

There are 1,000 records, and commits that each edit one, packed as a host keeps them. The newcomer
starts with no daemon, and has no model.
"""

import os
import shutil
import subprocess
import sys
import time
from argparse import ArgumentParser
from statistics import median

from tests.benchmarks import measure
from tests.benchmarks.measure import report_ratio, report_value
from tests.harness import git, put, repository, wait_until
from tests.sync.histories import edits_of, import_history
from tests.sync.members import Team
from tests.sync.servers import LOGIN, http_server, sshd

SAME = 1.2  # what noise leaves of a ratio of one


def hosted(team, name, size, commits):
    """A remote whose every commit edits one record, packed as a host would keep it."""
    corpus, remote = team.root / "corpus", team.new_remote(name)
    measure.write_corpus(corpus, size)
    records = {path.name: path.read_text() for path in corpus.iterdir()}
    import_history(remote, edits_of(records, commits, measure.sentences()))
    git(remote, "repack", "-adfbq")
    return remote


def one_commit(root, size=1000, short=50, long=5000, rounds=15):
    """Whole rounds that each bring one commit. The two remotes take turns."""
    team, traffic = Team(root), put(root / "traffic", "")
    ssh = f'ssh -F {root}/ssh/config -i {root}/ssh/key "$@"'
    counting = put(
        root / "counting/ssh", f"#!/bin/sh\ntee -a {traffic} | {ssh} | tee -a {traffic}\n"
    )
    counting.chmod(0o755)
    os.environ["GIT_SSH_COMMAND"] = str(counting)
    remotes = {
        commits: hosted(team, f"{commits:06}.git", size, commits) for commits in (short, long)
    }
    seconds, sizes = {short: [], long: []}, {short: [], long: []}
    with sshd(root / "ssh"):
        members = {commits: team.join(f"forge:{remote}") for commits, remote in remotes.items()}
        for member in [*members.values()] * 3:  # the copy, the history, and a look at the files
            member.sync()
        for number in range(rounds):
            for commits, member in members.items():
                import_history(remotes[commits], [{"note-0.md": f"Edit {number}.\n"}])
                put(traffic, "")
                seconds[commits] += measure.timings(lambda member: member.sync(), [member])
                sizes[commits].append(traffic.stat().st_size)
                assert member.files()["note-0.md"] == f"Edit {number}.\n", member.outcome.error
    del os.environ["GIT_SSH_COMMAND"]
    name = f"A one-commit fetch over ssh on {long:,} commits, against {short:,}"
    many, few = median(sizes[long]), median(sizes[short])
    is_as_quick = report_ratio(name, median(seconds[long]), median(seconds[short]), SAME)
    return (
        report_value(f"Its bytes, {many:,} against {few:,}", many / few, "x", SAME) and is_as_quick
    )


def join(root, size=1000, commits=50_000, rounds=3):
    """Each newcomer has no daemon yet, and no model: the records are found by their words."""
    team = Team(root)
    hosted(team, "memory.git", size, commits)
    clones, searchable, whole = [], [], []
    with http_server(root) as host:
        url = f"http://{LOGIN}@{host}/memory.git"
        for number in range(rounds):
            clones += measure.timings(lambda url: git(root, "clone", "-q", url, "clone"), [url])
            shutil.rmtree(root / "clone")
            with measure.user(root / f"newcomer{number}") as home:
                first, second, megabytes = _joined(home, url, size)
            searchable.append(first), whole.append(second)
    print(
        f"With its history: {median(whole):.1f} s, {median(whole) / median(clones):.1f}x a clone, "
        f"in a worker of at most {megabytes:.0f} MB"
    )
    name = f"Joining {commits:,} commits over http until all is searchable, against git clone"
    return report_ratio(name, median(searchable), median(clones), 2)


def _joined(home, url, size):
    """The seconds until every record is searchable and until history is there, and the memory."""
    project = repository(home.root / "project")
    began = time.perf_counter()
    store = home.json("share", "--yes", "--remote", url, cwd=project)["store"]
    last = f"note-{size - 1}"
    wait_until(lambda: home.store(store)["records"] == size, 600)
    assert f"{last}.md" in home.files(last, cwd=str(project))
    searchable, peak = time.perf_counter() - began, 0
    while home.store(store)["sync"]["state"] == "pending":
        peak = max(peak, *_children_megabytes(home.client.status()["pid"]))
        time.sleep(0.2)
    whole = time.perf_counter() - began
    assert home.store(store)["sync"]["state"] == "synced"
    assert home.call("history", id=f"{store}:{last}")["versions"]
    return searchable, whole, peak


def _children_megabytes(pid):
    listing = subprocess.run(["ps", "-o", "rss=", "--ppid", str(pid)], capture_output=True).stdout
    return [0, *(int(kilobytes) / 1024 for kilobytes in listing.split())]


def main():
    parser = ArgumentParser()
    parser.add_argument("--small", action="store_true", help="only try that it runs")
    is_small = parser.parse_args().small
    with measure.scratch() as root:
        os.environ.update(HOME=str(root), XDG_CONFIG_HOME=str(root))
        fetching, joining = root / "fetching", root / "joining"
        fetching.mkdir(), joining.mkdir()
        if is_small:
            met = one_commit(fetching, 20, long=200, rounds=3), join(joining, 20, 200, rounds=1)
        else:
            met = one_commit(fetching), join(joining)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
