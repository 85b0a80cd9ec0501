"""Running a program of the user's that might wait for a person: a helper, a signer, ssh."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_ASKPASS": "false",
}

_running: set[int] = set()


class Reply(NamedTuple):
    status: int | None  # none if its time ran out
    output: bytes
    errors: str

    @property
    def is_late(self) -> bool:
        return self.status is None


def run(command: Sequence[str], seconds: float, given: bytes = b"", **variables: str) -> Reply:
    """It has no terminal. If it is late, it is ended with all that it has started."""
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | NO_PROMPTS | variables,
        start_new_session=True,
    ) as process:
        _running.add(process.pid)
        try:
            output, errors = process.communicate(given, seconds)
            status = process.returncode
        except subprocess.TimeoutExpired as late:
            # One that has ended is not late, even if a child of its own keeps a pipe open.
            status, output, errors = process.poll(), late.stdout or b"", late.stderr or b""
            if status is None:
                _end(process.pid)
        finally:
            _running.discard(process.pid)
    return Reply(status, output, errors.decode(errors="replace"))


def end_all() -> None:
    """For a worker that is about to end, since these programs are not in its process group."""
    for group in list(_running):
        _end(group)


def _end(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
