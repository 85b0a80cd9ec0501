"""Running the git program on a user's repository: read-only, offline, and running nothing else.

Callers keep to plumbing commands, which ignore the settings that style git's output.
"""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memd.errors import Unavailable
from memd.repositories import work_tree_at

_SECONDS = 120.0
_CONFIG_SECONDS = 5
_MAX_OUTPUT_BYTES = 64 * 2**20
_SETTINGS = (
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.attributesFile=/dev/null",
    "core.quotePath=false",
    "core.safecrlf=false",
    "core.bigFileThreshold=1m",  # a larger file counts as binary, and has no lines
    "diff.python.xfuncname=^[[:alpha:]_].*",  # as without the attribute: a hunk's outermost block
    "protocol.allow=never",
    "submodule.recurse=false",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
)
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # for a git that does not know the one above
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_FLUSH": "0",
    "LC_ALL": "C",
}
# For every command that compares.
PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")


class GitFailed(Unavailable):
    """`output` is what git had printed by then."""

    def __init__(self, message: str, output: bytes = b"") -> None:
        super().__init__(message)
        self.output = output


class TooMuchOutput(GitFailed):
    pass


class Change(NamedTuple):
    """A line of git's raw diff."""

    status: str  # A, D, M, R or T; of a merge, against its first parent
    path: str
    blob: str  # afterwards
    old_path: str
    old_blob: str


class GitProcesses:
    """Those that run now, so that they end with the daemon."""

    def __init__(self) -> None:
        self.closed = False
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()

    def run(self, command: list[str], input: bytes, seconds: float) -> tuple[int, bytes, bytes]:
        """The exit status, the output and the errors."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
        # Files, not pipes: nothing has to feed or drain them while the output is read.
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.write(input)
            stdin.seek(0)
            with self._lock:
                if self.closed:
                    raise Unavailable("The daemon is stopping.")
                try:
                    process = subprocess.Popen(
                        command,
                        stdin=stdin,
                        stdout=subprocess.PIPE,
                        stderr=stderr,
                        env=inherited | _VARIABLES,
                        start_new_session=True,
                    )
                except FileNotFoundError:
                    raise Unavailable(
                        "The git program is not on the daemon's PATH. Install it, then run "
                        "`memd stop`."
                    ) from None
                self._running.add(process)
            output = self._read(process, seconds)
            stderr.seek(0)
            return process.returncode, output, stderr.read(2000)

    def close(self) -> None:
        with self._lock:
            self.closed = True
            for process in self._running:
                _end(process)

    def _read(self, process: subprocess.Popen[bytes], seconds: float) -> bytes:
        deadline = threading.Timer(seconds, _end, [process])
        deadline.daemon = True
        deadline.start()
        try:
            with process:
                assert process.stdout
                output = process.stdout.read(_MAX_OUTPUT_BYTES)
                if len(output) == _MAX_OUTPUT_BYTES:
                    _end(process)
                return output
        finally:
            deadline.cancel()
            with self._lock:
                self._running.discard(process)


class Git:
    """For one work tree. With `seconds`, all its commands together have that long."""

    def __init__(self, processes: GitProcesses, root: Path, seconds: float | None = None) -> None:
        self.root = root
        self._processes = processes
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._without_filters: tuple[object, list[str]] = None, []

    def at(self, root: Path) -> "Git":
        return Git(self._processes, root)

    def run(self, *arguments: str, input: str = "", fine: Sequence[int] = (0,)) -> bytes:
        """`fine` holds the exit statuses that are no failure."""
        seconds = _SECONDS if self._deadline is None else self._deadline - time.monotonic()
        command = ["git", "--no-pager", "-C", str(self.root), *_options(_SETTINGS), *arguments]
        status, output, errors = self._processes.run(command, os.fsencode(input), seconds)
        if len(output) == _MAX_OUTPUT_BYTES:
            raise TooMuchOutput(f"git has too much to say about {self.root}.", output)
        if status < 0:
            raise Unavailable(f"git took too long in {self.root}, or was ended.")
        if status not in fine:
            cause = " ".join(text_of(errors).split())
            raise GitFailed(f"git cannot read {self.root}: {cause}", output)
        return output

    def words(self, *arguments: str, fine: Sequence[int] = (0,)) -> list[str]:
        return text_of(self.run(*arguments, fine=fine)).split()

    def run_on_files(self, *arguments: str) -> bytes:
        """For a command that reads the working files, and so would run filters such as LFS."""
        stamp = _config_stamp(self.root)
        if self._without_filters[0] != stamp:
            self._without_filters = stamp, _options(self._settings_without_filters())
        return self.run(*self._without_filters[1], *arguments)

    def commit_of(self, revision: str) -> str | None:
        if revision.startswith("-") or "\0" in revision:
            return None
        found = self.words(
            "rev-parse", "-q", "--verify", f"{revision}^{{commit}}", fine=(0, 1, 128)
        )
        return found[0] if len(found) == 1 and found[0].isalnum() else None

    def merge_base(self, *commits: str) -> str | None:
        """The last commit that the first has in common with any of the others."""
        return next(iter(self.words("merge-base", *commits, fine=(0, 1))), None)

    def changes(self, commits: Iterable[str], *options: str) -> Iterator[tuple[str, Change]]:
        """What each commit has changed, after its id or whatever a `--format` asks for."""
        command = ("diff-tree", "--stdin", "-r", "--raw", "-z", "--no-abbrev", "--root")
        return changes_in(self.run(*command, *PLAIN_DIFF, *options, input=lines_of(commits)))

    def blob_contents(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Without those that a partial clone lacks."""
        ids = list(ids)
        if not ids:
            return {}
        try:
            output = self.run("cat-file", "--batch", input=lines_of(ids))
        except GitFailed as failure:
            output = failure.output
        contents, place = {}, 0
        while (end := output.find(b"\n", place)) >= 0:
            id, kind, *size = output[place:end].decode().split()
            place = end + 1
            if kind != "missing":
                contents[id] = output[place : place + int(size[0])]
                place += int(size[0]) + 1
        return contents

    def _settings_without_filters(self) -> list[str]:
        keys = self.run("config", "-z", "--name-only", "--get-regexp", r"^filter\.", fine=(0, 1))
        filters = {key.rpartition(".")[0] for key in fields_of(keys)}
        if any("=" in name for name in filters):
            raise GitFailed(f"A git filter of {self.root} has = in its name. Rename it.")
        off = ("clean=", "process=", "required=false")
        return [f"{name}.{setting}" for name in filters for setting in off]


def changes_in(raw_diff: bytes) -> Iterator[tuple[str, Change]]:
    """From the output of `--raw -z`."""
    fields, commit = iter(fields_of(raw_diff)), ""
    for field in fields:
        field = field.lstrip("\n")
        if not field.startswith(":"):
            commit = field
            continue
        *modes_and_blobs, status = field.split()
        blobs = modes_and_blobs[len(modes_and_blobs) // 2 :]
        old_path = path = next(fields)
        if status[0] in "RC" and len(blobs) == 2:
            path = next(fields)
        yield commit, Change(status[0], path, blobs[-1], old_path, blobs[0])


def text_of(output: bytes) -> str:
    return output.decode(errors="replace")


def fields_of(output: bytes) -> list[str]:
    return [field for field in text_of(output).split("\0") if field]


def lines_of(words: Iterable[str]) -> str:
    return "".join(f"{word}\n" for word in words)


def _config_stamp(root: Path) -> list[float]:
    """Changes with the usual config files, and every few seconds for those that they include."""
    files = [os.path.expanduser("~/.gitconfig")]
    if tree := work_tree_at(root):
        files.append(f"{tree.common}/config")
    stamps = [os.stat(file).st_mtime for file in files if os.path.exists(file)]
    return [time.monotonic() // _CONFIG_SECONDS, *stamps]


def _options(settings: Iterable[str]) -> list[str]:
    return [word for setting in settings for word in ("-c", setting)]


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:  # once reaped, its number is free
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
