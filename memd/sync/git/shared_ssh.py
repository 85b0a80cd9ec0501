"""One OpenSSH connection for many polls, so that a hardware key is not touched for each."""

import fcntl
import hashlib
import os
import re
import socket
import stat
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from memd.environment import locations
from memd.sync.git import programs
from memd.sync.git.failures import NeedsUser, silence

# The process whose end is that of the connections.
DAEMON_VARIABLE = "MEMD_DAEMON_PID"

_IDLE_SECONDS = 900  # over two polls of an idle machine
# macOS allows 103 bytes, and ssh adds 17 to the name while it sets the socket up.
_MAX_PATH_BYTES = 86
# After a sleep the connection is dead. This ends it in time for the same call to make another.
_KEEP_ALIVE = ("-oServerAliveInterval=15", "-oServerAliveCountMax=2")
_DECLINED = re.compile(
    r"""(?im)^[^#\n]*?(ControlMaster[\s="']+(no|false)|(ControlPath[\s="']+|-S\s*)none)\b"""
)
# Workers come and go, and the daemon may be killed, so a shell watches over each connection.
# Its last pause is for a push that is under way.
_KEEPER = '(while kill -0 "$1"; do kill -0 "$2" || { sleep 3; kill "$1"; exit; }; sleep 3; done) &'


class SharedConnection:
    def __init__(
        self, command: list[str], host: str, path: Path, keeps_alive: bool, seconds: float
    ) -> None:
        self._command, self._host, self._path = command, host, path
        self._keeps_alive, self._seconds = keeps_alive, seconds
        self._path_option = '-oControlPath="{}"'.format(str(path).replace("%", "%%"))

    @classmethod
    def of(
        cls, command: list[str], host: str, printed: programs.Reply, seconds: float
    ) -> "SharedConnection | None":
        """None where the user has a say in the matter. `printed` is what `ssh -v -G` gave."""
        lines = printed.output.decode(errors="replace").splitlines()
        settings = {key: value for key, _, value in (line.partition(" ") for line in lines)}
        if settings.get("controlmaster") != "false" or "controlpath" in settings:
            return None
        if _is_declined(command, printed.errors):
            return None
        # Whatever could choose another key makes it another connection.
        choice = (command, lines, os.environ.get("SSH_AUTH_SOCK"), _daemon())
        path = _private_path(hashlib.sha256(repr(choice).encode()).hexdigest()[:16])
        keeps_alive = settings.get("serveraliveinterval") != "0"
        return cls(command, host, path, keeps_alive, seconds) if path else None

    def open(self) -> list[str]:
        """The options that make ssh use the connection. If it has gone, ssh makes its own."""
        if not self._is_open():
            lock = self._path.with_suffix(".lock")
            with lock.open("w") as file:  # two stores that start at once need one touch
                fcntl.flock(file, fcntl.LOCK_EX)
                try:
                    if not self._is_open():
                        self._connect()
                finally:
                    lock.unlink(missing_ok=True)
        return [self._path_option]

    def close(self) -> None:
        """Calls that are under way may finish."""
        self._run("-O", "stop")

    def _is_open(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self._path)) == 0

    def _connect(self) -> None:
        self._path.unlink(missing_ok=True)
        reply = self._run(
            "-N",
            "-oControlMaster=yes",
            f"-oControlPersist={_IDLE_SECONDS}",
            "-oClearAllForwardings=yes",
            "-oLogLevel=DEBUG1",
            *(() if self._keeps_alive else _KEEP_ALIVE),
        )
        if reply.is_late and _awaits_signature(reply.errors):
            raise NeedsUser(
                f"Your ssh agent or key did not sign for {self._host} within {self._seconds:g} "
                "seconds; it may want a touch or your consent."
            )
        if reply.is_late:
            raise silence(self._seconds)
        if reply.status:
            noise = ("debug", "OpenSSH_")
            said = (line for line in reply.errors.splitlines() if not line.startswith(noise))
            raise ConnectionError("\n".join(said) or f"ssh ended with status {reply.status}")
        if master := re.search(r"pid=(\d+)", self._run("-O", "check").errors):
            subprocess.run(
                ["/bin/sh", "-c", _KEEPER, "memd-ssh-keeper", master[1], _daemon()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def _run(self, *options: str) -> programs.Reply:
        return programs.run(
            [*self._command, self._path_option, *options, self._host], self._seconds
        )


def _daemon() -> str:
    return os.environ.get(DAEMON_VARIABLE) or str(os.getpid())


def _is_declined(command: list[str], log: str) -> bool:
    """ssh prints an explicit `ControlMaster no` like its default, so only the files can tell."""
    texts = list(command)
    for file in re.findall(r"Reading configuration data (.*?)\r?$", log, re.M):
        with suppress(OSError):
            texts.append(Path(file).read_text(errors="replace"))
    return any(map(_DECLINED.search, texts))


def _awaits_signature(log: str) -> bool:
    """Whether the host has accepted a key, and ssh has got no further."""
    steps = re.findall(r"Server accepts key|Authenticat\w+|Offering|Trying private key", log)
    return steps[-1:] == ["Server accepts key"]


def _private_path(name: str) -> Path | None:
    """Whoever can reach the socket is logged in, so its folder must be the user's alone."""
    spare = f"memd-ssh-{os.getuid()}"
    folders = (
        Path(locations()["state"], "ssh"),
        Path(tempfile.gettempdir(), spare),
        Path("/tmp", spare),
    )
    for folder in folders:
        path = os.fsencode(folder / name)
        if len(path) > _MAX_PATH_BYTES or re.search(rb'["\\$\n]', path):  # ssh would expand those
            continue
        with suppress(OSError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            status = folder.lstat()
            is_ours = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
            if is_ours and not status.st_mode & 0o077:
                return folder / name
    return None
