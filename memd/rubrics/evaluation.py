"""Running a rubric's commands. That happens in the user's own session, never in the daemon."""

import hashlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from memd.api.rubrics import ItemResult, RubricItem
from memd.errors import InvalidInput, Refused

REST = 0  # stands for every question that no other flag answers
_TAIL_BYTES = 4000


class Checkout(NamedTuple):
    folder: str
    commit: str | None
    dirty: bool


def checkout_at(cwd: str) -> Checkout:
    commit = _git(cwd, "rev-parse", "--verify", "--quiet", "HEAD")
    dirty = bool(commit and _git(cwd, "status", "--porcelain"))
    return Checkout(_git(cwd, "rev-parse", "--show-toplevel") or cwd, commit, dirty)


def answers_from(
    flags: Mapping[ItemResult, list[int]], items: Mapping[int, RubricItem]
) -> dict[int, ItemResult]:
    """The results that flags give, by the item's number."""
    answers: dict[int, ItemResult] = {}
    for result, numbers in flags.items():
        for number in numbers:
            if number > len(items):
                raise InvalidInput(f"There is no item {number}: the rubric has {len(items)}.")
            if answers.setdefault(number, result) != result:
                raise InvalidInput(f"Two flags answer {number or 'the rest'}. Keep one.")
            if number != REST and items[number]["command"] and result != "skip":
                raise InvalidInput(f"Item {number} is decided by its command. You can --skip it.")
    if rest := answers.pop(REST, None):
        return {number: rest for number, item in items.items() if not item["command"]} | answers
    return answers


def approval_code(rubric: str, commands: Mapping[int, str]) -> str:
    """Stands for exactly these commands, by their items' numbers, as a person is shown them."""
    for number, command in commands.items():
        if not command.replace("\t", " ").isprintable():
            raise Refused(
                f"The command of item {number} holds invisible characters: {command!a}. "
                "Mend the rubric, or --skip the item."
            )
    return hashlib.sha256("\0".join([rubric, *commands.values()]).encode()).hexdigest()[:16]


def exit_on_signals() -> None:
    """A command is in a session of its own, which only `run`'s clean-up reaches."""
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))


def run(command: str, folder: str, timeout: int) -> tuple[ItemResult, str]:
    """The result, and the end of the output if it failed."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # so that a time-out ends its children too
        )
        try:
            if process.wait(timeout or None) == 0:
                return "pass", ""
            ending = f"ended with status {process.returncode}"
        except subprocess.TimeoutExpired:
            ending = f"was stopped after {timeout} s; see --timeout"
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
        output = log.read().decode(errors="replace").rstrip()
    return "fail", f"{output}\n`{command}` {ending}.".lstrip("\n")


def _git(folder: str, *words: str) -> str | None:
    try:
        done = subprocess.run(["git", *words], cwd=folder, capture_output=True)
    except OSError:  # git is not installed
        return None
    return os.fsdecode(done.stdout).rstrip("\n") if done.returncode == 0 else None
