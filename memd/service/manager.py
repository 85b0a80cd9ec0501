"""What systemd and launchd have in common."""

import os
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from memd.errors import Unavailable
from memd.paths import Paths
from memd.service import invocation

# The service's files give a daemon 30 s to send its last edits and close, and then it is killed.
EXIT_SECONDS = 35.0
_COMMAND_SECONDS = 120
# What git, ssh and downloads need of the shell's environment.
_CARRIED = (
    "PATH",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_SSH",
    "GIT_SSH_COMMAND",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "GIT_SSL_CERT",
    "GIT_SSL_KEY",
    "GNUPGHOME",
    "HF_ENDPOINT",
    "HF_HUB_OFFLINE",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
)
_PROXIES = (
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
)


class Manager(ABC):
    name: str

    @abstractmethod
    def files(self) -> list[Path]:
        """Where the service's files go."""

    @abstractmethod
    def render(self, paths: Paths) -> dict[Path, bytes]:
        """Those files, filled in for this installation."""

    @abstractmethod
    def socket(self) -> Path | None:
        """The socket that the installed service serves, if one is installed."""

    @abstractmethod
    def program(self) -> Path | None:
        """The program that the installed service runs."""

    @abstractmethod
    def is_outdated(self) -> bool:
        """Whether the installed files lack a setting that `render` gives every installation."""

    @abstractmethod
    def check(self) -> None:
        """Raises `Unavailable` if the manager does not answer."""

    @abstractmethod
    def load(self) -> None:
        """Starts the service now and at each login."""

    @abstractmethod
    def unload(self) -> None:
        """Stops the service, which need not be running, and keeps it from starting."""

    @abstractmethod
    def forget(self) -> None:
        """The service's files have been removed."""

    @abstractmethod
    def wake(self) -> None:
        """Has the installed service open its socket, now or in a moment."""

    @abstractmethod
    def state(self) -> str:
        """`running`, `waiting` (for a client), `stopped` or `failed`. It raises as `check` does."""

    def is_installed(self) -> bool:
        return any(file.exists() for file in self.files())


def template(folder: str, name: str) -> bytes:
    """A wheel has the files inside this package; a checkout, at its top."""
    package = Path(__file__).parent
    places = (package / folder / name, package.parent.parent / folder / name)
    return next(place for place in places if place.is_file()).read_bytes()


def environment(paths: Paths) -> dict[str, str]:
    carried = {name: value for name in _CARRIED if (value := os.environ.get(name))}
    # Others can read a service's environment, so a proxy's password stays out.
    proxies = {name: v for name in _PROXIES if (v := os.environ.get(name)) and "@" not in v}
    return carried | proxies | invocation.location_variables() | {"MEMD_SOCKET": str(paths.socket)}


def run(*command: str, check: bool = True) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_COMMAND_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(f"Cannot run {command[0]}: {error}.") from error
    if check and done.returncode:
        raise failure(done)
    return done


def failure(done: subprocess.CompletedProcess[str]) -> Unavailable:
    cause = " ".join((done.stderr or done.stdout).split()).rstrip(".")
    return Unavailable(f"`{' '.join(done.args)}` failed: {cause or done.returncode}.")
