"""Signing with the program and key that git's settings name, without a prompt."""

import os
import tempfile
from pathlib import Path

from memd.sync.git import programs
from memd.sync.git.failures import one_line
from memd.sync.git.settings import Settings

_PROGRAMS = {"openpgp": "gpg", "x509": "gpgsm", "ssh": "ssh-keygen"}
_GNUPG = ("gpg", "gpg2", "gpgsm")  # other signers take only the options that git passes
_NO_PINENTRY = ("--batch", "--no-tty", "--pinentry-mode=error")
_REMEDY = "Unlock the key, such as by signing a commit in a terminal."


class SigningFailed(Exception):
    def __init__(self, cause: str, remedy: str = _REMEDY) -> None:
        super().__init__(
            f"Git's settings ask for signed commits, but signing failed ({one_line(cause)}), so "
            f"memd made an unsigned one. {remedy}"
        )


class Signer:
    def __init__(self, settings: Settings, seconds: float) -> None:
        self._settings, self._seconds = settings, seconds

    def signature_of(self, payload: bytes) -> bytes:
        kind = self._settings.get("gpg", "format") or "openpgp"
        if kind not in _PROGRAMS:
            raise SigningFailed(f"gpg.format is {kind}", "Set it to openpgp, ssh or x509.")
        named = dict(self._settings.entries("gpg", "program"))
        program = named.get(kind) or (kind == "openpgp" and named.get("")) or _PROGRAMS[kind]
        program = os.path.expanduser(program)
        key = self._settings.get("user", "signingkey")
        if kind == "ssh":
            signature = self._with_ssh(program, key or self._default_ssh_key(), payload)
        else:
            signature = self._with_gpg(
                program, key or self._settings.identity("committer"), payload
            )
        if not signature.startswith(b"-----BEGIN "):
            raise SigningFailed(f"{program} gave no signature")
        return signature.replace(b"\r", b"").rstrip(b"\n")

    def _with_gpg(self, program: str, key: str, payload: bytes) -> bytes:
        quiet = _NO_PINENTRY if os.path.basename(program) in _GNUPG else ()
        return self._run([program, *quiet, "--status-fd=2", "-bsau", key], payload)

    def _with_ssh(self, program: str, key: str, payload: bytes) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            key_file = Path(os.path.expanduser(key))
            if key.startswith(("key::", "ssh-")):  # a public key, whose private half an agent has
                key_file = Path(folder, "key.pub")
                key_file.write_text(key.removeprefix("key::"))
            commit, signature = Path(folder, "commit"), Path(folder, "commit.sig")
            commit.write_bytes(payload)
            self._run([program, "-Y", "sign", "-n", "git", "-f", str(key_file), str(commit)])
            return signature.read_bytes() if signature.exists() else b""

    def _default_ssh_key(self) -> str:
        command = self._settings.get("gpg", "ssh", "defaultKeyCommand")
        keys = self._run(["/bin/sh", "-c", command]).splitlines() if command else []
        if not keys:
            raise SigningFailed("there is no ssh key to sign with", "Name one in user.signingkey.")
        return "key::" + keys[0].decode(errors="replace").removeprefix("key::")

    def _run(self, command: list[str], given: bytes = b"") -> bytes:
        name = command[0]
        try:
            reply = programs.run(command, self._seconds, given)
        except OSError as error:
            remedy = "Install it, or give git its full path."
            raise SigningFailed(f"{name} cannot be run: {error.strerror}", remedy) from error
        if reply.is_late:
            raise SigningFailed(f"{name} did not answer within {self._seconds:g} seconds")
        if reply.status:
            lines = (line for line in reply.errors.splitlines() if not line.startswith("[GNUPG:]"))
            raise SigningFailed(" ".join(lines) or f"{name} ended with status {reply.status}")
        return reply.output
