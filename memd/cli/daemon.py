"""serve, status, stop and logs."""

import json
import os
import sys
import time
import warnings
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from memd.agents.mcp import hosting
from memd.api import VERSION
from memd.api.daemon import Status
from memd.api.stores import StoreStatus
from memd.api.sync import Unsent
from memd.autostart import is_running, wait_for_exit
from memd.cli import options
from memd.cli.output import emit, one_line, say, warn, when
from memd.cli.stores import show_stores
from memd.cli.wrapping import whole
from memd.client import Client
from memd.errors import Unavailable
from memd.paths import Paths
from memd.service.status import status_at
from memd.wording import counted, sync_notes, unsent_notes, waiting_notes

_STOP_SECONDS = 15  # it answers after it has sent the last edits


def define_serve(parser: ArgumentParser) -> None:
    parser.add_argument("--detached", action="store_true", help=SUPPRESS)
    options.runs(parser, _serve, json=False)


def define_status(parser: ArgumentParser) -> None:
    options.runs(parser, _status)


def define_stop(parser: ArgumentParser) -> None:
    options.runs(parser, _stop)


def define_logs(parser: ArgumentParser) -> None:
    parser.add_argument("-n", "--lines", type=options.count, default=50, help="the last so many")
    parser.add_argument("-f", "--follow", action="store_true", help="wait for more")
    options.runs(parser, _logs)


def _serve(arguments: Namespace) -> int:
    from memd.daemon.lifecycle import AlreadyRunning, serve

    try:
        serve(Paths.from_environment(), arguments.detached)
    except AlreadyRunning as error:
        warn(error)
        return os.EX_TEMPFAIL if arguments.detached else 1
    sys.stderr.flush()
    os._exit(0)  # the interpreter's own exit waits for, or crashes, threads in native code


def _status(arguments: Namespace) -> None:
    emit(arguments, status_at(options.here(), options.QUERY_SECONDS), _show_status)


def _show_status(status: Status) -> None:
    model = status["model"]
    waiting = f"{counted(model['pending'], 'file')} to embed" if model["pending"] else None
    say(f"memd {status['version']}, process {status['pid']}")
    say("Model: " + ", ".join(filter(None, (model["state"], model["detail"], waiting))), hang=2)
    show_stores(status["stores"])
    problems = list(status["problems"])
    if status["version"] != VERSION:
        problems.append(f"This command is memd {VERSION}. `memd stop` ends the other version.")
    for store in status["stores"]:
        if last := store["sync"]["last_success"]:
            say(f"{store['name']}: last synced {when(last)}")
        problems += [f"{store['name']}: {line}" for line in _concerns(store)]
    for root in status.get("code", ()):
        say(f"Code: {counted(root['files'], 'file')} in {whole(root['root'])}", hang=2)
        problems += [f"{whole(root['root'])}: {problem}" for problem in root["problems"]]
    problems += [f"{what}: see `{command}`." for what, command in waiting_notes(status)]
    if "invitation" in status:
        problems.append(status["invitation"])
    for problem in problems:
        say(one_line(problem), "yellow", hang=2)


def _concerns(store: StoreStatus) -> Iterator[str]:
    sync = store["sync"]
    if store["indexing"]:
        yield f"{counted(store['indexing'], 'file')} to index"
    if sync["unpushed"]:
        yield f"{counted(sync['unpushed'], 'file')} not pushed yet"
    yield from sync_notes(sync)
    yield from store["problems"]


def _stop(arguments: Namespace) -> None:
    paths = Paths.from_environment()
    hosting.stop(paths.mcp_socket)
    running = is_running(paths)  # and not a connection, which would wake a socket-activated one
    unsent: list[Unsent] = []
    if running:
        warnings.simplefilter("ignore")  # of an older daemon, which is about to end
        try:
            unsent = Client(autostart=False, timeout=_STOP_SECONDS).stop().get("unsent", [])
        except Unavailable as error:
            if not wait_for_exit(paths, 1):
                holder = paths.lock.read_text().strip()
                raise Unavailable(f"{error} You can end it with `kill {holder}`.") from error
        if not wait_for_exit(paths, None):
            raise Unavailable("The daemon did not stop. See `memd logs`.")
    message = "Stopped." if running else "The daemon is not running."
    for store in unsent:
        warn(*(f"{store['name']}: {line}" for line in unsent_notes(store)))
    result = {"stopped": running, "unsent": unsent} if unsent else {"stopped": running}
    emit(arguments, result, lambda _: say(message))


def _logs(arguments: Namespace) -> None:
    path = Paths.from_environment().log
    older, current = _read(Path(f"{path}.1")), _read(path)
    lines = (older + current).splitlines()
    if not lines and not arguments.json:
        warn("The log is empty. Any command that needs the daemon starts it.")
    _print_log(lines[max(0, len(lines) - arguments.lines) :], arguments.json)
    while arguments.follow:
        time.sleep(0.25)
        seen, current = current, _read(path)
        _print_log(current.removeprefix(seen).splitlines(), arguments.json)


def _read(path: Path) -> bytes:
    """A log's whole lines."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return b""
    return data[: data.rfind(b"\n") + 1]


def _print_log(lines: list[bytes], as_json: bool) -> None:
    for line in lines:
        try:
            event = json.loads(line)
        except ValueError:  # cut short by a full disk
            continue
        if as_json:
            print(json.dumps(event))
        else:
            head = " ".join(str(event.pop(key, "")) for key in ("time", "level", "event"))
            say(one_line(" ".join([head, *(f"{k}={v}" for k, v in event.items())])), hang=2)
    sys.stdout.flush()
