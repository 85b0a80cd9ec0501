"""Runs the command as a person at a terminal would."""

import os
import pty
import subprocess
from contextlib import suppress

from tests.harness import MEMD


def type_into(home, *arguments, keys, cwd=None):
    """Returns the exit status and all that the terminal showed."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([MEMD, *arguments], env=home.env, cwd=cwd or home.root, **streams) as run:
        os.close(theirs)
        os.write(ours, keys.encode())
        shown = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
        os.close(ours)
    return run.returncode, shown.decode()
