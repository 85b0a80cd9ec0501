"""How soon `memd mcp` lists its tools, and what each connection holds. Linux only.

Memory is what the machine gets back when a process ends.
"""

import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from memd.agents.mcp import hosting
from tests.agents.talk import Conversation, hosts_of
from tests.benchmarks import measure
from tests.benchmarks.agents import BARE

ROUNDS, CONNECTIONS = 11, 10


def seconds_to_open(home):
    start = time.perf_counter()
    with Conversation(home) as agent:
        agent.open()
        seconds = time.perf_counter() - start
        agent.ask("ping")  # a host that is starting must not slow down the next round
    return seconds


def start_cost(home, name, with_host):
    ours, bare = [], []
    for _ in range(ROUNDS):
        if not with_host:
            hosting.stop(home.mcp_socket)
        bare += measure.timings(subprocess.run, [BARE])
        ours.append(seconds_to_open(home))
    return measure.report_ratio(f"tools listed, {name}", median(ours), median(bare), 4)


def private_megabytes(pid):
    """What the machine gets back when the process ends."""
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Private_")) / 1024


def memory(home):
    with ExitStack() as stack:

        def connect():
            agent = stack.enter_context(Conversation(home))
            agent.open()
            agent.use("search", query="class attributes")
            return agent.process.pid

        connect()
        (host,) = hosts_of(home)
        before = private_megabytes(host)
        relays = [connect() for _ in range(CONNECTIONS)]
        added = sum(map(private_megabytes, relays)) + private_megabytes(host) - before
        print(f"the host: {before:.1f} MB")
        return measure.report_value("each connection", added / CONNECTIONS, "MB", before // 3)


def main():
    with measure.scratch() as root, measure.user(root) as home:
        measure.write_corpus(home.notes, 100)
        home.start().settle()
        print(f"tools listed, first after installing: {seconds_to_open(home):.2f} s")
        costs = start_cost(home, "host running", True), start_cost(home, "no host", False)
        return all([*costs, memory(home)])


if __name__ == "__main__":
    sys.exit(not main())
