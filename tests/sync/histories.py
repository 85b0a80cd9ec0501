"""Long histories, made quickly with `git fast-import`, and served."""

import random
import subprocess
from contextlib import contextmanager

from tests.harness import git
from tests.sync.servers import LOGIN, git_daemon, http_server

AUTHORS = ("Ana", "Bo", "Cy")
BEGINNING = 1_600_000_000


def import_history(remote, commits):
    """Each commit is the files that it sets. They go on top of `main`, ten minutes apart."""
    is_empty = not git(remote, "branch")
    command = ["git", "-C", remote, "fast-import", "--quiet"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as importer:
        for number, files in enumerate(commits):
            author, time = AUTHORS[number % len(AUTHORS)], BEGINNING + 600 * number
            lines = ["commit refs/heads/main", f"committer {author} <a@example.com> {time} +0000"]
            lines.append(_data(f"memd: update {min(files)}\n"))
            if number == 0 and not is_empty:
                lines.append("from refs/heads/main^0")
            for file, text in files.items():
                lines += [f"M 100644 inline {file}", _data(text)]
            importer.stdin.write("\n".join([*lines, ""]).encode())
    assert importer.returncode == 0


def edits_of(records, count, lines, seed=1):
    """A commit that adds the records, and then commits that each set the last line of one."""
    dice, names = random.Random(seed), sorted(records)
    yield records
    for number in range(1, count):
        file = dice.choice(names)
        yield {file: f"{records[file]}{dice.choice(lines)} ({number})\n"}


@contextmanager
def address_of(team, protocol):
    if protocol == "path":
        yield team.remote
    elif protocol == "git":
        with git_daemon(team.root) as address:
            yield f"{address}/remote.git"
    else:
        with http_server(team.root) as host:
            yield f"http://{LOGIN}@{host}/remote.git"


def _data(text):
    return f"data {len(text.encode())}\n{text}"
