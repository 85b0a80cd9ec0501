"""`check` on a long history: `python -m tests.benchmarks.check`.

1,000 records each name a path and a symbol of a generated repository with 3,000 files and 20,000
commits. A first check starts with no cache, and leaves the older symbols to the background. It is
held against `git log --name-status`, and a repeated one against `git status`.
"""

import itertools
import random
import subprocess
import sys
from statistics import median

from tests.benchmarks import measure
from tests.harness import git, note, put, repository

COMMITS = 20_000
FILES = 3000
RECORDS = 1000
FIRST_RUNS = 3
NOUNS = "cart order price stock user token batch route queue cache ledger report".split()  # noqa: SIM905


class Project:
    """Python files of 15 functions or so. A commit edits up to four; some add, move or delete."""

    def __init__(self):
        self.dice, self.numbers = random.Random(1), itertools.count()
        self.files = {}  # each one's functions, by name
        self.lost_paths, self.lost_symbols = [], []

    def name(self):
        return "_".join([*self.dice.sample(NOUNS, 2), str(next(self.numbers))])

    def path(self):
        return "src/{}/{}/{}.py".format(*self.dice.sample(NOUNS, 2), self.name())

    def function(self, name):
        one, other = self.dice.sample(NOUNS, 2)
        return (
            f'def {name}({one}, {other}):\n    """{self.dice.choice(measure.sentences())}"""\n'
            f"    total = {one}.amount * {self.dice.randrange(10**6)}\n"
            f"    if total > {other}.limit:\n        raise ValueError(total)\n    return total\n"
        )

    def saved(self, path):
        text = "\n\n".join(self.files[path].values()).encode()
        return b"M 644 inline %s\ndata %d\n%s\n" % (path.encode(), len(text), text)

    def add(self):
        path, names = self.path(), [self.name() for _ in range(self.dice.randint(5, 25))]
        self.files[path] = {name: self.function(name) for name in names}
        return self.saved(path)

    def change(self, path):
        roll, functions = self.dice.random(), self.files[path]
        if roll < 0.01:
            self.lost_paths.append(path)
            self.lost_symbols += self.files.pop(path)
            return b"D %s\n" % path.encode() + self.add()
        name = self.dice.choice(list(functions))
        if roll > 0.9:
            self.lost_symbols.append(name)
            del functions[name]
            name = self.name()
        functions[name] = self.function(name)
        if roll < 0.02:
            self.lost_paths.append(path)
            self.files[new := self.path()] = self.files.pop(path)
            return b"D %s\n" % path.encode() + self.saved(new)
        return self.saved(path)

    def commits(self):
        for number in range(COMMITS):
            yield (
                b"commit refs/heads/main\ncommitter A <a@example.com> %d +0000\ndata 4\nWork\n"
                % (1_500_000_000 + 3600 * number)
            )
            if number == 0:
                yield from (self.add() for _ in range(FILES))
            else:
                yield from map(
                    self.change, self.dice.sample(list(self.files), self.dice.randint(1, 4))
                )

    def build(self, folder):
        repository(folder)
        command = ["git", "-C", folder, "fast-import", "--quiet"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as importer:
            importer.stdin.writelines(self.commits())
        git(folder, "repack", "-adfq")  # as a clone would be packed
        git(folder, "reset", "-q", "--hard")

    def records(self):
        """Each names a path and a symbol. Of each kind, a tenth is gone and a fifth is foreign."""
        paths = list(self.files)
        for number in range(RECORDS):
            path = self.dice.choice(paths)
            symbol, lost = self.dice.choice(list(self.files[path])), []
            if number % 10 == 0:
                lost.append(path := self.dice.choice(self.lost_paths))
            elif number % 10 == 1:
                lost.append(symbol := self.dice.choice(self.lost_symbols))
            elif number % 10 < 4:
                path, symbol = f"django/db/{self.name()}.py", self.name()
            prose = " ".join(self.dice.sample(measure.sentences(), 3))
            yield note(f"`{symbol}` in {path} decides. {prose}", description="A fact"), lost


def first_and_repeated(root, app, records, turn):
    with measure.user(root) as home:
        # A store of no project: the daemon must not know of the checkout before it is asked.
        folder = root / "records"
        for number, (text, _) in enumerate(records):
            put(folder / f"note-{number}.md", text)
        home.start().call("list", store_dir=str(folder))
        home.settle()

        def check(_=None):
            return home.call("check", cwd=str(app), store_dir=str(folder))["findings"]

        seconds = measure.median_seconds(check)
        log = measure.median_seconds(lambda _: run_git(app, "log", "--name-status"))
        if turn < FIRST_RUNS - 1:
            return seconds, log, None, None
        home.settle()  # older commits are searched for symbols in the background
        repeated = measure.in_turns(check, lambda _: run_git(app, "status"), range(100))
        return seconds, log, repeated, [finding["anchor"] for finding in check()]


def run_git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, stdout=subprocess.DEVNULL)


def main():
    with measure.scratch() as root:
        project, app = Project(), root / "app"
        project.build(app)
        records = list(project.records())
        runs = [first_and_repeated(root / f"u{n}", app, records, n) for n in range(FIRST_RUNS)]
    firsts, logs, _, _ = zip(*runs, strict=True)
    *_, repeated, found = runs[-1]
    lost = [anchor for _, anchors in records for anchor in anchors]
    print(f"{RECORDS:,} records, {FILES:,} files, {COMMITS:,} commits")
    return [
        measure.report_ratio("A first check, and git log", median(firsts), median(logs), 3),
        measure.report_ratio("A repeated check, and git status", *repeated, 3),
        measure.report_value("Missed or wrongly flagged", len(set(lost) ^ set(found)), "names", 0),
    ]


if __name__ == "__main__":
    sys.exit(not all(main()))
