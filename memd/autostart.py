"""Starting the daemon for a client that found none."""

import fcntl
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable

from memd.errors import Unavailable
from memd.paths import Paths
from memd.service.invocation import location_variables
from memd.service.manager import EXIT_SECONDS
from memd.service.system import local_manager

START_SECONDS = 30.0
POLL_SECONDS = 0.02
_LOST_THE_RACE = os.EX_TEMPFAIL

Dial = Callable[[], socket.socket | None]


def start_daemon(paths: Paths, dial: Dial, timeout: float | None) -> socket.socket:
    """Returns a connection to the daemon. Of several that clients start at once, one survives."""
    # One that holds the lock and does not answer may be sending its last edits.
    patience = START_SECONDS + (EXIT_SECONDS if is_running(paths) else 0)
    deadline = time.monotonic() + (timeout or patience)
    with tempfile.TemporaryFile() as complaints:
        child = None
        service_woken = False
        while (link := dial()) is None:
            if time.monotonic() > deadline:
                raise Unavailable(f"No daemon came up at {paths.socket}. Try `memd doctor`.")
            starting = service_woken or (child is not None and child.returncode is None)
            if not starting and not is_running(paths):
                if child is not None and child.returncode not in (0, _LOST_THE_RACE):
                    complaints.seek(0)
                    cause = complaints.read().decode(errors="replace").removeprefix("memd: ")
                    raise Unavailable(f"The daemon could not start. {cause.strip()[-2000:]}")
                service_woken = child is None and _wake_service(paths)
                child = None if service_woken else _spawn(paths, complaints.fileno())
            time.sleep(POLL_SECONDS)
        return link


def is_running(paths: Paths) -> bool:
    """Whether a daemon holds the lock. Unlike a process id, a lock cannot go stale."""
    try:
        with open(paths.lock, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def wait_for_exit(paths: Paths, timeout: float | None) -> bool:
    """Waits for a daemon that was told to stop, and says whether it did."""
    deadline = time.monotonic() + (timeout or EXIT_SECONDS)
    holder = _lock_holder(paths)
    # Another client may start the next daemon before we see the lock free.
    while is_running(paths) and _lock_holder(paths) == holder:
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True


def _wake_service(paths: Paths) -> bool:
    """Leaves the start to a service that serves this socket, if its manager can be reached."""
    manager = local_manager()
    if manager.socket() != paths.socket:
        return False
    try:
        manager.wake()
    except Unavailable:
        return False
    return True


def _lock_holder(paths: Paths) -> bytes:
    try:
        return paths.lock.read_bytes()
    except OSError:
        return b""


def _spawn(paths: Paths, stderr: int) -> subprocess.Popen[bytes]:
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "memd", "serve", "--detached"],
        env=os.environ | location_variables() | {"MEMD_SOCKET": str(paths.socket)},
        cwd="/",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        start_new_session=True,
    )
    # A long-lived client would otherwise keep a zombie for each daemon that it started.
    threading.Thread(target=child.wait, daemon=True).start()
    return child
