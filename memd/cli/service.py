"""service install, service uninstall and service status."""

from argparse import ArgumentParser, Namespace

from memd.cli import options
from memd.cli.output import emit, say, warn
from memd.cli.wrapping import whole
from memd.paths import Paths
from memd.service import installer
from memd.service.installer import ServiceStatus
from memd.service.system import local_manager


def define_service(parser: ArgumentParser) -> None:
    action = options.actions_of(parser)
    action("install", _install, "start the daemon now, at each login and after a crash")
    action("uninstall", _uninstall, "stop and remove the service; your records stay")
    action("status", _status, "show whether the service is installed and running")


def _install(arguments: Namespace) -> None:
    def show(status: ServiceStatus) -> None:
        _show(status)
        say("Next, `memd connect` wires your coding agents to it.")

    emit(arguments, installer.install(local_manager(), Paths.from_environment()), show)


def _uninstall(arguments: Namespace) -> None:
    emit(arguments, installer.uninstall(local_manager()), _show)


def _status(arguments: Namespace) -> None:
    emit(arguments, installer.status(local_manager()), _show)


def _show(status: ServiceStatus) -> None:
    say(f"The {status['manager']} service: {status['state']}")
    for file in status["files"]:
        say(f"  {whole(file)}")
    if status["problem"]:
        say(f"{status['problem']} Until it does, any command or agent starts the daemon.")
    if status["outdated"]:
        warn("Its settings are not those of this memd. Run `memd service install` again.")
    if status["socket"] not in (None, ours := str(Paths.from_environment().socket)):
        theirs = whole(status["socket"])
        warn(f"The service listens at {theirs}, but this shell's memd uses {whole(ours)}.")
