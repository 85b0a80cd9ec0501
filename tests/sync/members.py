"""Teammates whose rounds run in the test's own process, on real folders and a real remote."""

import shutil
import tempfile
from contextlib import nullcontext
from pathlib import Path

from dulwich.repo import Repo
from msgspec.structs import replace

from memd.config import SyncConfig
from memd.records.rebase import rebased
from memd.records.secrets import PATTERNS
from memd.records.trash import Trash
from memd.records.writer import StoreWriter, holding
from memd.sync import ledger, tasks, writing
from memd.sync.edits import Edits
from memd.sync.jobs import Decisions, RoundJob, Target, UpkeepJob
from memd.sync.review import REVIEW_FILE, Queue
from tests.harness import git, put

TOKEN = next(pattern.sample for pattern in PATTERNS if pattern.kind == "GitHub token")
OTHER_TOKEN = next(pattern.sample for pattern in PATTERNS if pattern.kind == "npm token")
PRIVATE = "---\nprivate: true\n---\n"


class Member:
    def __init__(self, home, remote, **settings):
        self.folder = home / "notes"
        self.folder.mkdir(parents=True)
        self.state = home / "state"
        self.trash = Trash(home / "trash")
        self.writer = StoreWriter(self.folder, self.trash)
        self.edits = Edits(self.writer)
        self.policy = lambda file: None
        self.before_writing = lambda: None
        self.target = Target(str(self.state), str(self.folder), None, str(remote), SyncConfig())
        self.configure(**settings)

    def configure(self, remote=None, **settings):
        config = replace(self.target.config, **settings)
        self.target = replace(self.target, remote=str(remote or self.target.remote), config=config)

    def sync(self, **decisions):
        job = RoundJob(self.target, decisions=Decisions(**decisions))
        self.outcome = tasks.perform(job, self, nullcontext)
        return self.outcome.summary

    def upkeep(self):
        tasks.perform(UpkeepJob(self.target), self, nullcontext)

    def files(self):
        paths = (path for path in self.folder.rglob("*.md") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_text() for path in paths}

    def put(self, file, content):
        put(self.folder / file, content)

    def edit(self, file, old, new):
        text = (self.folder / file).read_text()
        assert old in text
        self.put(file, text.replace(old, new))

    def remove(self, *files):
        for file in files:
            (self.folder / file).unlink()

    def rename(self, old, new):
        (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / old).rename(self.folder / new)

    def forget(self, file):
        self.writer.edit(file, holding(None))

    def waiting(self):
        return ledger.load(self.state / REVIEW_FILE, Queue).changes

    def was_cut_short(self):
        return ledger.load(self.state / ledger.LEDGER_FILE, ledger.Ledger).intent is not None

    # What the daemon does for a round.

    def restrictions(self, files):
        levels = {file: level for file in files if (level := self.policy(file))}
        return levels | dict.fromkeys(self.writer.unfinished(), "open")

    def recover_late_words(self):
        self.writer.recover(rebased)

    def requested(self, files, since_ns):
        return self.edits.requested(files, since_ns)

    def write(self, groups):
        self.before_writing()
        return writing.write_groups(self.writer, groups)


class Backup:
    def __init__(self, folder):
        self.folder = folder
        self.copy = Path(tempfile.mkdtemp(dir=folder.parent)) / "backup"
        shutil.copytree(folder, self.copy)

    def restore(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self.copy, self.folder)


class Team:
    def __init__(self, root):
        self.root = root
        self.remote = self.new_remote("remote.git")
        self.members = []

    def new_remote(self, name):
        Repo.init_bare(self.root / name, mkdir=True, default_branch=b"main").close()
        return self.root / name

    def join(self, remote=None, **settings):
        home = self.root / f"m{len(self.members)}"
        self.members.append(Member(home, remote or self.remote, **settings))
        return self.members[-1]

    def start(self, files, size=2):
        """Members who all have these files."""
        members = [self.join() for _ in range(size)]
        for file, text in files.items():
            members[0].put(file, text)
        for member in members:
            member.sync()
        return members

    def converge(self):
        for member in self.members * 2:
            member.sync()
            assert member.outcome.error is None
        files = self.members[0].files()
        assert all(member.files() == files for member in self.members)
        return files

    def git(self, *arguments):
        return git(self.remote, *arguments)

    def tip(self):
        return self.git("rev-parse", "main").strip()

    def shared(self):
        return set(self.git("ls-tree", "-rz", "--name-only", "main").split("\0")) - {""}

    def everything_ever_sent(self):
        return self.git("log", "-p", "--all")

    def by_hand(self, change):
        """A teammate with plain git does `change(clone)`, commits and pushes."""
        clone = self.root / "clone"
        if not clone.exists():
            git(self.root, "clone", "-q", self.remote, clone)
        git(clone, "pull", "-q", "--ff-only")
        change(clone)
        git(clone, "add", "-A")
        git(clone, "commit", "-qm", "By hand")
        git(clone, "push", "-q")


def numbered(count):
    return {f"n{i}.md": f"note number {i}\n" for i in range(count)}
