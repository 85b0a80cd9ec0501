"""What `memd doctor` finds out about each agent. It reads files, and starts no agent."""

import os
import shutil
from collections.abc import Iterator

from memd.agents import wiring
from memd.agents.known_agents import AGENTS, Agent
from memd.environment import heard_mark
from memd.errors import MemdError
from memd.paths import Paths
from memd.service import invocation
from memd.service.check import Check


def check_agents(paths: Paths) -> Iterator[Check]:
    agents = {name: agent for name, find in AGENTS.items() if (agent := find()).installed}
    if not agents:
        yield Check("agents", "ok", "none is installed")
    for name, agent in agents.items():
        yield _check(name, agent, paths)


def _check(name: str, agent: Agent, paths: Paths) -> Check:
    label, connect = f"agent {name}", f"Run `memd connect {name}`."
    try:
        files = " and ".join(str(each.path) for each in wiring.plan(agent, paths, connect=True))
        parts = wiring.registered_programs(agent)
        obstacle = wiring.obstacle(agent)
    except (MemdError, OSError) as error:
        return Check(label, "failure", str(error), f"Correct the file. {connect}")
    programs = sorted(set().union(*parts))
    if not programs:
        return Check(label, "warning", "It is not connected.", connect)
    if gone := [program for program in programs if not shutil.which(program)]:
        return Check(label, "failure", f"It runs {gone[0]}, which is gone.", connect)
    if files and not all(parts):
        return Check(label, "failure", f"A part of the wiring is missing in {files}.", connect)

    findings, steps = [], []
    if files:
        findings.append(_outdated(files, programs))
        steps.append(connect)
    if obstacle:
        findings.append(obstacle)
        steps.append(agent.advice)
    elif not os.path.exists(heard_mark(paths.state, name)):
        findings.append("Its hooks have never been heard from.")
        steps += [agent.advice, "Restart the agent, begin a conversation, and check again."]
    if findings:
        return Check(label, "warning", "\n".join(findings), " ".join(filter(None, steps)))
    return Check(label, "ok", "connected, and its hooks have been heard from")


def _outdated(files: str, programs: list[str]) -> str:
    detail = f"The wiring in {files} is older or was edited, and may lack what memd now offers."
    if others := [program for program in programs if program != invocation.program()[0]]:
        return f"{detail} It runs {others[0]}, not this installation."
    return detail
