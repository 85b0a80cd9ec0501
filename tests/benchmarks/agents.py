"""What a hook costs an agent, and what hooks and MCP connections cost the daemon."""

import asyncio
import signal
import subprocess
import sys
from statistics import median

from tests.agents.talk import event, mcp_client, use
from tests.benchmarks import measure
from tests.harness import MEMD

RECORDS = 1000
ROUNDS = 40
BARE = [sys.executable, "-c", "import json, socket"]


def hook_costs(home):
    """Each call alternates with a bare start, so that both meet the same load."""

    def seconds(command, payload=""):
        options = {"env": home.env, "text": True, "capture_output": True, "check": True}
        return measure.median_seconds(lambda _: subprocess.run(command, input=payload, **options))

    failure = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    kinds = {
        "start": lambda text: event("SessionStart", text, source="startup"),
        "prompt": lambda text: event("UserPromptSubmit", text, prompt=text),
        "failed command": lambda text: event("PostToolUseFailure", text, error=text, **failure),
    }
    for name, payload in kinds.items():
        pairs = [
            (seconds([MEMD, "hook"], payload(text)), seconds(BARE))
            for text in measure.questions(ROUNDS)
        ]
        yield measure.report_ratio(f"hook, {name}", *map(median, zip(*pairs, strict=True)), 2)

    home.process.send_signal(signal.SIGSTOP)
    try:
        waited = seconds([MEMD, "hook"], kinds["prompt"]("anything"))
    finally:
        home.process.send_signal(signal.SIGCONT)
    yield measure.report_value("hook, daemon hung", waited, "s", 1)


def footprint(home):
    async def connect():
        async with mcp_client(home) as client:
            await use(client, "search", query="class attributes")
            return (await client.list_tools()).model_dump_json(by_alias=True, exclude_none=True)

    before = measure.resident_megabytes(home.process.pid)
    for text in measure.questions(100, seed=3):
        home.ok("hook", input=event("UserPromptSubmit", text, prompt=text))
    listings = [asyncio.run(connect()) for _ in range(10)]
    growth = measure.resident_megabytes(home.process.pid) - before
    yield measure.report_value("growth over 100 hooks and 10 MCP connections", growth, "MB", 5)
    yield measure.report_value("MCP tool list", len(listings[0].encode()) / 1000, "KB", 7)


def main():
    with measure.scratch() as root, measure.user(root) as home:
        measure.write_corpus(home.notes, RECORDS)
        home.configure(search={"embeddings": True}).start().settle()
        return all([*hook_costs(home), *footprint(home)])


if __name__ == "__main__":
    sys.exit(not main())
