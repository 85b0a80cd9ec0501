"""Recording stand-ins for systemctl and launchctl. No test reaches a real service manager."""

import os
import shlex

from tests.harness import put

LONGEST_STOP_SECONDS = 20  # to finish requests, send the last edits and close


class StandIn:
    """A program on the home's PATH. `cases` are arms of a shell `case` over its arguments."""

    def __init__(self, home, name, cases=""):
        self._program = home.root / "bin" / name
        self._log = put(home.root / f"{name}.calls", "")
        self.answer(cases)
        # The daemon of a service looks for an ssh agent in TMPDIR.
        (home.root / "tmp").mkdir(exist_ok=True)
        path = f"{self._program.parent}{os.pathsep}{home.env['PATH']}"
        home.env |= {"PATH": path, "TMPDIR": str(home.root / "tmp")}

    def answer(self, cases):
        record = f'echo "$*" >> {shlex.quote(str(self._log))}'
        put(self._program, f'#!/bin/sh\n{record}\ncase "$*" in\n{cases}\nesac\n').chmod(0o755)

    def calls(self):
        """Those since the last time."""
        calls = self._log.read_text().splitlines()
        put(self._log, "")
        return calls


def unit_settings(home, unit, key):
    """The words of each `KEY=` line of an installed unit."""
    lines = (home.root / ".config/systemd/user" / unit).read_text().splitlines()
    values = (line.partition("=")[2] for line in lines if line.startswith(f"{key}="))
    return [word for value in values for word in shlex.split(value.replace("%%", "%"))]
