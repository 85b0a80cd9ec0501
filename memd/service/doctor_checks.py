"""The checks of `memd doctor`. Those that need no daemon run without one."""

import os
import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memd import config
from memd.api import VERSION
from memd.api.daemon import ModelStatus, Status
from memd.autostart import is_running
from memd.client import Client
from memd.errors import MemdError, SocketDenied
from memd.paths import Paths
from memd.service import installer, ssh_hint
from memd.service.agent_checks import check_agents
from memd.service.check import Check
from memd.service.manager import EXIT_SECONDS
from memd.service.status import status_at
from memd.service.system import local_manager
from memd.wording import counted, sync_notes, waiting_notes

_WATCH_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
_SHOWN_PROBLEMS = 5


def run_checks(paths: Paths, cwd: str | None = None) -> Iterator[Check]:
    yield _config(paths)
    status = None
    ssh_hint.leave_hint(paths.state)
    try:
        status = status_at(cwd, EXIT_SECONDS)  # an older daemon may have to make way first
        yield _socket(paths, status)
    except SocketDenied as error:
        yield Check("socket", "failure", str(error), "Run `memd doctor` in a terminal of your own.")
    except MemdError as error:
        yield Check("socket", "failure", str(error), _revival(paths))
    yield from _beyond_socket(paths, status)
    if status is not None:
        yield from _waiting(status)
        yield from check_remotes(status, Client())  # each attempt has its store's own time-out


def local_checks(paths: Paths, status: Status) -> Iterator[Check]:
    """Those that start no daemon, change nothing and call no remote."""
    yield _config(paths)
    yield _socket(paths, status)
    yield from _beyond_socket(paths, status)


def _beyond_socket(paths: Paths, status: Status | None) -> Iterator[Check]:
    yield _service(paths)
    yield from check_agents(paths)
    if status is not None:
        yield _watches(status)
        yield _model(status["model"])
        yield from _records(status, paths)


def _config(paths: Paths) -> Check:
    try:
        config.parse(config.read_text(paths.config), paths.config)
    except MemdError as error:
        return Check("config", "failure", str(error), f"Correct {paths.config}, or move it away.")
    return Check("config", "ok", str(paths.config) if paths.config.exists() else "the defaults")


def _socket(paths: Paths, status: Status) -> Check:
    if status["version"] != VERSION:
        detail = f"The daemon is memd {status['version']}, and this command is {VERSION}."
        return Check("socket", "warning", detail, "Keep one installation, and run `memd stop`.")
    if stat.S_IMODE(paths.socket.stat().st_mode) & 0o077:
        remedy = f"Run `chmod 600 {shlex.quote(str(paths.socket))}`."
        return Check("socket", "failure", f"{paths.socket} is open to other users.", remedy)
    return Check("socket", "ok", f"process {status['pid']} answers at {paths.socket}")


def _revival(paths: Paths) -> str:
    if is_running(paths):
        return (
            "A daemon is running, but does not answer here. Run `memd stop`, and see `memd logs`."
        )
    return "Mend any failure above. If there is none, `memd serve` shows why it does not start."


def _service(paths: Paths) -> Check:
    service = installer.status(local_manager())
    state, again = service["state"], "Run `memd service install` again."
    if state == "not installed":
        remedy = "`memd service install` keeps it running and syncing, from each login on."
        return Check(
            "service", "warning", "None is installed: the daemon starts on demand.", remedy
        )
    if not os.access(service["program"] or "", os.X_OK):
        return Check("service", "failure", f"Its program, {service['program']}, is gone.", again)
    if service["socket"] != str(paths.socket):
        detail = f"It listens at {service['socket']}, not at {paths.socket}."
        return Check("service", "warning", detail, f"Check MEMD_HOME and MEMD_SOCKET. Or: {again}")
    if service["problem"]:
        remedy = "Until it does, the daemon starts on demand. `memd service uninstall` removes it."
        return Check("service", "failure", service["problem"], remedy)
    if state not in ("running", "waiting"):
        systemd = service["manager"] == "systemd"
        log = "`journalctl --user -u memd`" if systemd else "`memd logs`"
        return Check("service", "failure", f"Its state is: {state}.", f"See {log}. {again}")
    if service["outdated"]:
        return Check("service", "warning", "Its settings are not those of this memd.", again)
    return Check("service", "ok", f"{service['manager']}, {state}")


def _watches(status: Status) -> Check:
    try:
        limit = int(_WATCH_LIMIT.read_text())
    except OSError:
        return Check("watches", "ok", "this system sets no limit")
    used = 0
    for descriptor in Path(f"/proc/{status['pid']}/fdinfo").glob("*"):
        with suppress(OSError):  # it may have been closed since
            used += descriptor.read_text().count("inotify wd:")
    remedy = (
        f"Run `sudo sysctl fs.inotify.max_user_watches={max(4 * limit, 524288)} "
        "fs.inotify.max_user_instances=1024`, keep both in /etc/sysctl.d, and run `memd stop`."
    )
    starved = [s["name"] for s in status["stores"] if s.get("watch_problem")]
    if starved:
        detail = f"There are none left, so changes in {', '.join(starved)} show with a delay."
        return Check("watches", "failure", detail, remedy)
    detail = f"memd uses {used} of your {limit}"
    if used > 0.8 * limit:
        return Check("watches", "warning", detail, remedy)
    return Check("watches", "ok", detail)


def _model(model: ModelStatus) -> Check:
    detail = ", ".join(filter(None, (model["name"], model["state"], model["detail"])))
    if model["state"] == "failed":
        remedy = (
            "Search goes by keywords until the model loads. Check the network, or under [search] "
            "in the config set `model` to a folder that holds it, or `embeddings = false`."
        )
        return Check("model", "failure", detail, remedy)
    if model["state"] == "off" and model["detail"]:
        remedy = (
            "Search goes by keywords. Install what is missing and restart memd, or under [search] "
            "in the config set an `endpoint`, or `embeddings = false`."
        )
        return Check("model", "warning", f"off: {model['detail']}", remedy)
    return Check("model", "ok", "off: keywords only" if model["state"] == "off" else detail)


def _records(status: Status, paths: Paths) -> Iterator[Check]:
    for problem in status["problems"]:
        if problem in status.get("questions", ()):
            yield Check("stores", "warning", problem, "Only you can settle that.")
        elif problem != status.get("config_problem"):  # that one has been reported
            yield Check("stores", "failure", problem, f"Check the stores in {paths.config}.")
    for store in status["stores"]:
        label = f"store {store['name']}"
        problems = [each for each in store["problems"] if each != store.get("watch_problem")]
        if not os.path.isdir(store["path"]) and problems:
            remedy = f"Bring the folder back, or run `memd store remove {store['name']}`."
            yield Check(label, "failure", problems[0], remedy)
        elif problems:
            shown = problems[:_SHOWN_PROBLEMS]
            if more := len(problems) - len(shown):
                shown.append(f"… and {more} more.")
            remedy = (
                f"Correct these in {store['path']}, or make them readable; memd notices by itself. "
                "`memd status` lists them all."
            )
            yield Check(label, "warning", "\n".join(shown), remedy)
        else:
            yield Check(label, "ok", counted(store["records"], "record"))


def _waiting(status: Status) -> Iterator[Check]:
    for what, command in waiting_notes(status):
        yield Check("waiting", "warning", what, f"Run `{command}`.")
    if "invitation" in status:
        yield Check(
            "team", "warning", status["invitation"], "If you would rather not, ignore this."
        )


def check_remotes(status: Status, client: Client) -> Iterator[Check]:
    try:
        agent = client.ssh_agent()
        remotes = client.sync_check()["remotes"]
    except MemdError as error:
        yield Check("remotes", "failure", str(error), "See `memd logs`.")
        return
    states = {store["name"]: store["sync"] for store in status["stores"]}
    for remote in remotes:
        name, address = remote["store"], remote["remote"]
        label, sync = f"remote of {name}", states.get(name)
        if not remote["ok"]:
            remedy = _remote_remedy(address, agent["keys"])
            yield Check(label, "failure", remote["error"] or "", remedy)
        elif sync and (sync["error"] or sync["held"] or sync["state"] == "held"):
            detail = next(sync_notes(sync), "It is held.")
            remedy = f"Run `memd sync --store {shlex.quote(name)}`, which says what is in the way."
            yield Check(label, "warning", detail, remedy)
        else:
            yield Check(label, "ok", address)


def _remote_remedy(address: str, keys: int) -> str:
    attempt = f"Check that `git ls-remote {shlex.quote(address)}` works without asking anything."
    if address.startswith(("http://", "https://")):
        return f"{attempt} memd takes passwords from git's credential helpers and ~/.netrc."
    is_ssh = address.startswith("ssh://") or ("://" not in address and ":" in address.split("/")[0])
    if is_ssh and not keys:
        return f"The daemon sees no ssh agent with a key: run `ssh-add`, then this again. {attempt}"
    return attempt
