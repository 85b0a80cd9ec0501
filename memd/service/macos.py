"""The daemon as a launchd agent."""

import os
import plistlib
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from memd.errors import Unavailable
from memd.paths import Paths
from memd.service import invocation
from memd.service.manager import EXIT_SECONDS, Manager, environment, run, template

LABEL = "dev.memd.daemon"


class Launchd(Manager):
    name = "launchd"

    def __init__(self) -> None:
        self._file = Path.home() / "Library/LaunchAgents" / f"{LABEL}.plist"
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{LABEL}"

    def files(self) -> list[Path]:
        return [self._file]

    def render(self, paths: Paths) -> dict[Path, bytes]:
        job = plistlib.loads(template("launchd", self._file.name))
        job["ProgramArguments"] = [*invocation.program(), "serve"]
        job["EnvironmentVariables"] |= environment(paths)
        return {self._file: plistlib.dumps(job)}

    def socket(self) -> Path | None:
        socket = self._job().get("EnvironmentVariables", {}).get("MEMD_SOCKET")
        return Path(socket) if socket else None

    def program(self) -> Path | None:
        return next(map(Path, self._job().get("ProgramArguments", ())), None)

    def is_outdated(self) -> bool:
        wanted, job = plistlib.loads(template("launchd", self._file.name)), self._job()
        common = wanted.keys() - {"ProgramArguments", "EnvironmentVariables"}
        return any(job.get(key) != wanted[key] for key in common)

    def check(self) -> None:
        run("launchctl", "print", self._domain)

    def load(self) -> None:
        run("launchctl", "enable", self._target)
        run("launchctl", "bootstrap", self._domain, str(self._file))

    def unload(self) -> None:
        run("launchctl", "bootout", self._target, check=False)
        # It may return before the job is gone, and a bootstrap would then fail.
        deadline = time.monotonic() + EXIT_SECONDS
        while self._description() is not None:
            if time.monotonic() > deadline:
                raise Unavailable(f"launchd did not unload {self._target}.")
            time.sleep(0.1)

    def forget(self) -> None:
        """launchd keeps nothing of a job that is booted out."""

    def wake(self) -> None:
        if run("launchctl", "kickstart", self._target, check=False).returncode:
            run("launchctl", "bootstrap", self._domain, str(self._file))

    def state(self) -> str:
        description = self._description()
        if description is None:
            self.check()
            return "stopped"
        if re.search(r"^[ \t]*state = running", description, re.MULTILINE):
            return "running"
        return "failed" if re.search(r"last exit code = [1-9]", description) else "waiting"

    def _description(self) -> str | None:
        answer = run("launchctl", "print", self._target, check=False)
        return None if answer.returncode else answer.stdout

    def _job(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, ExpatError):
            if isinstance(job := plistlib.loads(self._file.read_bytes()), dict):
                return job
        return {}
