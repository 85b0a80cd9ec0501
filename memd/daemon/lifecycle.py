"""From `memd serve` to a clean exit."""

import ctypes
import fcntl
import gc
import os
import resource
import signal
import sys
import threading
import time
from contextlib import ExitStack, suppress

import structlog

from memd import sockets
from memd.api import VERSION
from memd.daemon import logs, server
from memd.daemon.app import App
from memd.daemon.handlers import dispatcher_for
from memd.daemon.socket_guard import SocketGuard
from memd.daemon.supervisor import Supervisor
from memd.errors import MemdError
from memd.paths import Paths

log = structlog.get_logger()

_SOCKET_CHECK_SECONDS = 3
_DRAIN_SECONDS = 1.0
_STOP_SECONDS = 8.0


class AlreadyRunning(MemdError):
    pass


def serve(paths: Paths, detached: bool) -> None:
    """Runs until SIGTERM, SIGINT or the `stop` method. `detached` says that nobody reads stderr."""
    paths.state.mkdir(mode=0o700, parents=True, exist_ok=True)
    supervisor = Supervisor()
    _take_lock(paths)
    with ExitStack() as undo:
        logs.configure(paths.log, echo=not detached)
        _tune_process()
        app = App(paths)
        listener = supervisor.inherited_listener()
        if listener is None:
            listener = sockets.listen(paths.socket)
            undo.callback(sockets.remove, paths.socket, sockets.identity(paths.socket))
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: _from_thread(app.stopping))
        app.start()
        app.timers.every(_SOCKET_CHECK_SECONDS, SocketGuard(paths.socket, app.stopping).check)
        requests = server.Server(listener, dispatcher_for(app))
        requests.start()
        gc.freeze()  # what start-up made stays, and need not be walked by every collection
        log.info("started", version=VERSION, pid=os.getpid(), stores=list(app.stores.by_name))
        supervisor.notify("READY=1")

        # It wakes each second, since a signal may reach another thread and wake nobody.
        while not app.stopping.wait(min(1, supervisor.heartbeat_seconds or 1)):
            if supervisor.heartbeat_seconds:
                supervisor.notify("WATCHDOG=1")
        supervisor.notify("STOPPING=1")
        app.farewell.send()
        requests.drain(_DRAIN_SECONDS)
        # Every write is atomic, so whatever does not end in time can be cut off.
        closing = threading.Thread(target=app.stop, daemon=True)
        closing.start()
        closing.join(_STOP_SECONDS)
        log.info("stopped")


def _take_lock(paths: Paths) -> None:
    """The lock stays with the process to its very end, so its descriptor is never closed."""
    descriptor = os.open(paths.lock, os.O_RDWR | os.O_CREAT, 0o600)
    for _ in range(10):  # a client holds it for an instant to see whether a daemon does
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        time.sleep(0.01)
    else:
        raise AlreadyRunning("A daemon is already running. `memd stop` ends it.")
    with suppress(OSError):  # only for people and `wait_for_exit`; a full disk must not stop us
        os.ftruncate(descriptor, os.write(descriptor, f"{os.getpid()}\n".encode()))


def _from_thread(event: threading.Event) -> None:
    """A signal handler must not take a lock that the thread it interrupts may hold."""
    threading.Thread(target=event.set, daemon=True).start()


def _tune_process() -> None:
    sys.setswitchinterval(0.0005)  # a query never waits long for a thread that is indexing
    gc.set_threshold(20_000, 20, 100)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # macOS gives a process 256 descriptors
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 8192)), hard))
    with suppress(AttributeError, OSError):  # glibc would give each thread a heap of its own
        m_arena_max = -8
        ctypes.CDLL(None).mallopt(m_arena_max, 2)
