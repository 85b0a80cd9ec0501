"""connect, disconnect and hook."""

from argparse import ArgumentParser, Namespace

from memd.agents import wiring
from memd.agents.hook import run_hook
from memd.agents.known_agents import AGENTS
from memd.api import Json
from memd.cli import options
from memd.cli.output import emit, say, show_diff, warn
from memd.cli.wrapping import whole
from memd.errors import MemdError, NotFound
from memd.paths import Paths
from memd.records.diffs import diff


def define_connect(parser: ArgumentParser) -> None:
    _add_agents(parser, "without one, all that are installed")
    options.runs(parser, _connect)


def define_disconnect(parser: ArgumentParser) -> None:
    _add_agents(parser, "without one, all")
    options.runs(parser, _disconnect)


def define_hook(parser: ArgumentParser) -> None:
    help = f"{', '.join(AGENTS)}; claude-code, unless given"
    parser.add_argument("agent", nargs="?", choices=AGENTS, metavar="AGENT", help=help)
    options.runs(parser, lambda _: run_hook(), json=False)


class _AgentNames(list[str]):
    def __contains__(self, value: object) -> bool:
        # Before Python 3.12, argparse checks an empty list of arguments against the choices.
        return value == [] or super().__contains__(value)


def _add_agents(parser: ArgumentParser, default: str) -> None:
    names = _AgentNames(AGENTS)
    help = f"{', '.join(names)}; {default}"
    parser.add_argument("agents", nargs="*", choices=names, metavar="AGENT", help=help)
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")


def _connect(arguments: Namespace) -> int:
    names = arguments.agents or [name for name, find in AGENTS.items() if find().installed]
    if not names:
        raise NotFound(f"No coding agent was found. Name one of: {', '.join(AGENTS)}.")
    return _rewire(arguments, names, connect=True)


def _disconnect(arguments: Namespace) -> int:
    return _rewire(arguments, arguments.agents or list(AGENTS), connect=False)


def _rewire(arguments: Namespace, names: list[str], connect: bool) -> int:
    """One agent's unreadable file does not keep the others from being done."""
    paths = Paths.from_environment()
    reports = []
    for name in dict.fromkeys(names):
        agent = AGENTS[name]()
        report: Json = {"agent": name, "files": [], "error": None, "advice": None}
        reports.append(report)
        try:
            changes = wiring.plan(agent, paths, connect)
            if connect:
                left_to_do = (wiring.obstacle(agent, changes), agent.advice)
                report["advice"] = " ".join(filter(None, left_to_do)) or None
            for change in changes:
                backup = None if arguments.dry_run else wiring.apply(change, paths)
                report["files"].append({"path": str(change.path), "backup": backup})
        except (MemdError, OSError) as error:
            report["error"] = str(error)
            warn(f"{name}: {error}")
            continue
        if not arguments.json:
            _show(report, changes, connect, arguments.dry_run)
            if report["advice"]:
                say(f"  {report['advice']}")
    emit(arguments, {"agents": reports, "dry_run": arguments.dry_run}, _advise_restart)
    return int(any(report["error"] for report in reports))


def _advise_restart(result: Json) -> None:
    if not result["dry_run"] and any(report["files"] for report in result["agents"]):
        say("It takes effect when an agent restarts.")


def _show(report: Json, changes: list[wiring.SettingsChange], connect: bool, dry_run: bool) -> None:
    done = "connected" if connect else "disconnected"
    if not changes:
        say(f"{report['agent']}: {'already connected' if connect else 'not connected'}")
    elif dry_run:
        say(f"{report['agent']}: would be {done}")
        for change in changes:
            show_diff(diff(str(change.path), str(change.path), change.old, change.new))
    else:
        say(f"{report['agent']}: {done}")
        for file in report["files"]:
            backup = f" (backup: {whole(file['backup'])})" if file["backup"] else ""
            say(f"  {whole(file['path'])}{backup}")
