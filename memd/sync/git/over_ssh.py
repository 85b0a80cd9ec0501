"""Calling an ssh remote through the user's own ssh command, whichever program that is."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

from dulwich.client import GitClient, SSHGitClient, SSHVendor, SubprocessWrapper
from dulwich.errors import GitProtocolError, HangupException

from memd.sync.git import programs
from memd.sync.git.checks import CheckedClient
from memd.sync.git.settings import Settings
from memd.sync.git.shared_ssh import SharedConnection

_T = TypeVar("_T")
_PUTTY = ("plink", "putty", "tortoiseplink")
_LAST_WORDS_SECONDS, _MAX_WORDS_BYTES = 2.0, 2**16


def call_ssh(
    address: SSHGitClient, settings: Settings, seconds: float, action: Callable[[GitClient], _T]
) -> _T:
    """`seconds` is the time that logging in has."""
    host = f"{address.username}@{address.host}" if address.username else address.host
    if host.startswith("-"):
        raise ValueError("a host's name cannot start with a dash")
    command, shared = _command_for(host, address.port, settings, seconds)
    with tempfile.TemporaryFile() as errors:
        client = _Client(host, _Ssh([*command, *(shared.open() if shared else ())], errors))
        try:
            return action(client)
        except GitProtocolError as error:
            if shared:  # it may have logged in with a key that the user is about to replace
                shared.close()
            raise ConnectionError(client.words_for(error)) from error


class _Ssh(SSHVendor):
    def __init__(self, command: list[str], errors: IO[bytes]) -> None:
        self._command, self._errors = command, errors
        self._process: subprocess.Popen[bytes] | None = None

    def run_command(self, host: str, command: bytes, *_: Any, **options: Any) -> SubprocessWrapper:
        version = options.get("protocol_version")
        self._process = subprocess.Popen(
            [*self._command, host, command],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=os.environ | {"GIT_PROTOCOL": f"version={2 if version is None else version}"},
        )
        return SubprocessWrapper(self._process)

    def last_words(self) -> str:
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_LAST_WORDS_SECONDS)
        return os.pread(self._errors.fileno(), _MAX_WORDS_BYTES, 0).decode(errors="replace").strip()


class _Client(CheckedClient, SSHGitClient):
    def __init__(self, host: str, ssh: _Ssh) -> None:
        super().__init__(host, vendor=ssh)
        self._ssh = ssh

    def words_for(self, error: GitProtocolError) -> str:
        # Gitea prints an empty line before it hangs up, which dulwich takes for a bad packet.
        has_hung_up = isinstance(error, HangupException) or "pkt-line" in str(error)
        return (self._ssh.last_words() if has_hung_up else "") or str(error)


def _command_for(
    host: str, port: int | None, settings: Settings, seconds: float
) -> tuple[list[str], SharedConnection | None]:
    """As for git, a shell runs the user's command, and only OpenSSH gets OpenSSH's options."""
    line = os.environ.get("GIT_SSH_COMMAND") or settings.get("core", "sshCommand")
    line = line or shlex.quote(os.environ.get("GIT_SSH") or "ssh")
    variant = os.environ.get("GIT_SSH_VARIANT") or settings.get("ssh", "variant") or "auto"
    if variant == "auto":
        variant = _variant_by_name(line)
    command = ["/bin/sh", "-c", f'{line} "$@"', "ssh"]
    if port:
        command += ["-P" if variant in _PUTTY else "-p", str(port)]
    if variant in _PUTTY:
        return [*command, "-batch"], None
    if variant == "simple":
        return command, None
    openssh = [*command, "-x", "-oBatchMode=yes", "-oSendEnv=GIT_PROTOCOL"]
    # With -G, OpenSSH prints its settings and connects nowhere. Other programs fail.
    printed = programs.run([*openssh, "-v", "-G", host], seconds)
    if printed.status == 0:
        return openssh, SharedConnection.of(openssh, host, printed, seconds)
    return command if variant == "auto" else openssh, None


def _variant_by_name(line: str) -> str:
    with suppress(ValueError, IndexError):
        name = os.path.basename(shlex.split(line)[0]).lower().removesuffix(".exe")
        if name in ("ssh", *_PUTTY):
            return name
    return "auto"
