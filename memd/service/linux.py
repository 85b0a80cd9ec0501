"""The daemon as a socket-activated systemd user service."""

import os
import re
import shlex
from pathlib import Path

from memd.errors import InvalidInput
from memd.paths import Paths, xdg_folder
from memd.service import invocation
from memd.service.manager import Manager, environment, failure, run, template

SERVICE, SOCKET = "memd.service", "memd.socket"
_SYSTEMCTL = ("systemctl", "--user")
_COMMON_SETTING = re.compile(r"^(?!ExecStart=|ListenStream=)\w+=.*", re.MULTILINE)


class Systemd(Manager):
    name = "systemd"

    def __init__(self) -> None:
        self._folder = xdg_folder("XDG_CONFIG_HOME", ".config") / "systemd/user"

    def files(self) -> list[Path]:
        return [self._folder / SERVICE, self._folder / SOCKET]

    def render(self, paths: Paths) -> dict[Path, bytes]:
        program, *arguments = invocation.program()
        if re.search(r"""["'\\]""", program):  # systemd runs no program with these in its path
            program, arguments = "/usr/bin/env", [program, *arguments]
        words = [program, *(argument.replace("$", "$$") for argument in arguments), "serve"]
        start = [f"ExecStart={' '.join(map(_quoted, words))}"]
        start += [f"Environment={_quoted(f'{k}={v}')}" for k, v in environment(paths).items()]
        listen = [f"ListenStream={_literal(str(paths.socket))}"]
        return {
            self._folder / SERVICE: _filled(SERVICE, "ExecStart", start),
            self._folder / SOCKET: _filled(SOCKET, "ListenStream", listen),
        }

    def socket(self) -> Path | None:
        listen = self._setting(SOCKET, "ListenStream")
        return Path(listen) if listen else None

    def program(self) -> Path | None:
        try:
            return Path(shlex.split(self._setting(SERVICE, "ExecStart"))[0])
        except (ValueError, IndexError):
            return None

    def is_outdated(self) -> bool:
        for unit in (SERVICE, SOCKET):
            wanted = _COMMON_SETTING.findall(template("systemd", unit).decode())
            if not set(wanted) <= set(self._text(unit).splitlines()):
                return True
        return False

    def check(self) -> None:
        run(*_SYSTEMCTL, "daemon-reload")

    def load(self) -> None:
        run(*_SYSTEMCTL, "daemon-reload")
        self._forgive()
        run(*_SYSTEMCTL, "enable", "--now", SOCKET, SERVICE)

    def unload(self) -> None:
        run(*_SYSTEMCTL, "disable", "--now", SOCKET, SERVICE)

    def forget(self) -> None:
        for unit in (SERVICE, SOCKET):  # left if the manager could not be reached
            for link in self._folder.glob(f"*.wants/{unit}"):
                link.unlink()
        run(*_SYSTEMCTL, "daemon-reload")
        self._forgive()

    def wake(self) -> None:
        self._forgive()
        # A socket unit whose file was deleted still counts as started.
        deleted = self.state() == "waiting" and not os.path.exists(self.socket() or "")
        run(*_SYSTEMCTL, "restart" if deleted else "start", SOCKET)

    def state(self) -> str:
        answer = run(*_SYSTEMCTL, "is-active", SERVICE, SOCKET, check=False)
        if not answer.stdout.strip():  # its exit status is not 0 for a stopped unit either
            raise failure(answer)
        service, socket, *_ = (*answer.stdout.split(), "", "")
        if "failed" in (service, socket):
            return "failed"
        if service == "active":
            return "running"
        return "waiting" if socket == "active" else "stopped"

    def _forgive(self) -> None:
        """systemd refuses to start a unit that has failed too often."""
        run(*_SYSTEMCTL, "reset-failed", SOCKET, SERVICE, check=False)

    def _text(self, unit: str) -> str:
        try:
            return os.fsdecode((self._folder / unit).read_bytes())
        except OSError:
            return ""

    def _setting(self, unit: str, key: str) -> str:
        found = re.search(rf"^{key}=(.*)", self._text(unit), re.MULTILINE)
        specifiers = {"%%": "%", "%h": str(Path.home())}
        return re.sub("%[%h]", lambda s: specifiers[s[0]], found[1].strip()) if found else ""


def _filled(unit: str, key: str, lines: list[str]) -> bytes:
    text = template("systemd", unit).decode()
    return os.fsencode(re.sub(rf"^{key}=.*", lambda _: "\n".join(lines), text, flags=re.MULTILINE))


def _quoted(word: str) -> str:
    escaped = _literal(word).replace("\\", "\\\\").replace('"', '\\"')
    return escaped if re.fullmatch(r"[\w/.:=,+@-]+", word) else f'"{escaped}"'


def _literal(text: str) -> str:
    if re.search(r"[\x00-\x1f]", text):
        raise InvalidInput(f"A systemd unit cannot hold the control character in {text!r}.")
    return text.replace("%", "%%")
