"""Installing, removing and inspecting the user service."""

from contextlib import suppress
from typing import TypedDict

from memd.autostart import is_running, wait_for_exit
from memd.client import Client
from memd.errors import MemdError, Unavailable
from memd.paths import MAX_SOCKET_BYTES, Paths
from memd.records.files import write_atomic
from memd.service import ssh_hint
from memd.service.manager import EXIT_SECONDS, Manager


class ServiceStatus(TypedDict):
    manager: str
    state: str  # "not installed", "unknown", or what `Manager.state` says
    files: list[str]
    socket: str | None
    program: str | None
    problem: str | None  # why the state is unknown
    outdated: bool  # installing again would change its settings


def install(manager: Manager, paths: Paths) -> ServiceStatus:
    """Installing again brings the files up to date."""
    if len(bytes(paths.socket)) > MAX_SOCKET_BYTES:
        raise Unavailable(f"{paths.socket} is too long for a socket. Set MEMD_SOCKET.")
    files = manager.render(paths)
    try:
        manager.check()
    except Unavailable as error:
        raise Unavailable(
            f"{manager.name} does not answer, so nothing was installed. {error} "
            "memd works without a service too: any command or agent starts the daemon."
        ) from error
    if manager.is_installed():
        with suppress(Unavailable):  # a damaged installation must not block its own repair
            manager.unload()
    ssh_hint.leave_hint(paths.state)
    # The files come first: from here on, clients wake the service and start no daemon of their own.
    for file, content in files.items():
        write_atomic(file, content, new_mode=0o644)
    try:
        _stop_daemon(paths)
        manager.load()
    except MemdError as error:
        raise Unavailable(
            f"The service is installed, but did not start. {error} Try `memd doctor`."
        ) from error
    return status(manager)


def uninstall(manager: Manager) -> ServiceStatus:
    """Records, config and state all stay."""
    if manager.is_installed():
        with suppress(Unavailable):  # where no manager answers, none is running the service
            manager.unload()
        for file in manager.files():
            file.unlink(missing_ok=True)
        with suppress(Unavailable):
            manager.forget()
    return status(manager)


def status(manager: Manager) -> ServiceStatus:
    installed, problem = manager.is_installed(), None
    try:
        state = manager.state() if installed else "not installed"
    except Unavailable as error:
        state, problem = "unknown", f"{manager.name} does not answer. {error}"
    socket, program = manager.socket(), manager.program()
    return {
        "manager": manager.name,
        "state": state,
        "files": [str(file) for file in manager.files() if file.exists()],
        "socket": str(socket) if socket else None,
        "program": str(program) if program else None,
        "problem": problem,
        "outdated": installed and manager.is_outdated(),
    }


def _stop_daemon(paths: Paths) -> None:
    """One that a client started holds the lock that the service needs."""
    if is_running(paths):
        with suppress(Unavailable):  # it may be on its way out already
            Client(paths.socket, autostart=False, timeout=EXIT_SECONDS).stop()
        if not wait_for_exit(paths, None):
            raise Unavailable("Another daemon is running and does not stop.")
