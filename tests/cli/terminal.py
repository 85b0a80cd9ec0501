"""Runs the command as a person at a terminal would."""

import os
import pty
import re
import subprocess
import termios
from contextlib import suppress

from tests.harness import MEMD


def type_into(home, *arguments, keys="", cwd=None, columns=200):
    """Returns the exit status and all that the terminal showed."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = home.env | {"TERM": "xterm", "COLUMNS": "", "NO_COLOR": ""}
    command = [MEMD, *map(str, arguments)]
    with subprocess.Popen(command, env=env, cwd=cwd or home.root, **streams) as run:
        os.close(theirs)
        os.write(ours, keys.encode())
        shown = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
        os.close(ours)
    return run.returncode, shown.decode()


def screen(home, *arguments, columns=80, **options):
    """The lines that a terminal of this width is sent, without their colours."""
    shown = type_into(home, *arguments, columns=columns, **options)[1]
    return re.sub(r"\x1b\[\d+m", "", shown).splitlines()
