"""What a hook costs an agent, and what hooks and MCP connections cost the daemon.

There are 10,000 records with the model, of which 2,000 are about files of a repository that has
50,000. A hook is timed as a whole process, in turns with bare Python.
"""

import asyncio
import signal
import subprocess
import sys

from tests.agents.talk import event, mcp_client, use
from tests.benchmarks import measure
from tests.harness import MEMD, git, note, put, repository

RECORDS = 10_000
FILES, NAMED_FILES = 50_000, 2000
ROUNDS = 40
BARE = [sys.executable, "-c", "import json, socket"]


def write_project(folder, notes):
    """Gives the files that a record is about, and some that none is."""
    repository(folder)
    files = [folder / f"area{i % 50}/part{i % 1000}/module_{i}.py" for i in range(FILES)]
    for file in files:
        put(file, "")
    named, others = files[:NAMED_FILES], files[-ROUNDS:]
    for i, file in enumerate([*named, *others]):
        put(file, "".join(f"def step_{i}_{n}(value):\n    return value\n\n" for n in range(100)))
    git(folder, "add", ".")
    for i, (file, fact) in enumerate(zip(named, measure.questions(NAMED_FILES, 30), strict=True)):
        path = file.relative_to(folder)
        ways = [f"In `{path}`, {fact}.", f"In {file.name}, {fact}.", f"`step_{i}_1()`: {fact}."]
        put(notes / f"file-{i}.md", [*ways, note(fact, paths=f"{path.parent}/*_{i}.py")][i % 4])
    return named[:ROUNDS], others


def run(home, command, payload=""):
    options = {"env": home.env, "text": True, "capture_output": True, "check": True}
    return subprocess.run(command, input=payload, **options).stdout


def against_bare_python(home, name, payloads, most, answers=None):
    """Each call alternates with a bare start, so that both meet the same load."""

    def hook(payload):
        output = run(home, [MEMD, "hook"], payload)
        assert answers in (None, bool(output)), payload

    times = measure.in_turns(hook, lambda _: run(home, BARE), payloads)
    return measure.report_ratio(f"hook, {name}", *times, most)


def read_costs(home, project, named, others):
    def read(file):
        call = {"tool_name": "Read", "tool_input": {"file_path": str(file)}}
        return event("PostToolUse", "reader", cwd=str(project), **call)

    def cat(file):
        call = {"tool_name": "Bash", "tool_input": {"command": f"cat {file}"}}
        response = {"stdout": file.read_text()}
        return event("PostToolUse", "shell", cwd=str(project), tool_response=response, **call)

    yield against_bare_python(home, "a file with a record", [*map(read, named)], 1.7, True)
    yield against_bare_python(home, "a file without one", [*map(read, others)], 1.7, False)
    yield against_bare_python(home, "a file read by `cat`", [*map(cat, named)], 1.7, True)


def hook_costs(home):
    failure = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    kinds = {
        "start": lambda text: event("SessionStart", text, source="startup"),
        "prompt": lambda text: event("UserPromptSubmit", text, prompt=text),
        "failed command": lambda text: event("PostToolUseFailure", text, error=text, **failure),
    }
    for name, payload in kinds.items():
        yield against_bare_python(home, name, [*map(payload, measure.questions(ROUNDS))], 2)

    home.process.send_signal(signal.SIGSTOP)
    try:
        prompt = kinds["prompt"]("anything")
        waited = measure.median_seconds(lambda _: run(home, [MEMD, "hook"], prompt))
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
        project = root / "project"
        files = write_project(project, home.notes)
        measure.write_corpus(home.notes, RECORDS - NAMED_FILES)
        home.configure(search={"embeddings": True}).start().settle()
        return all([*read_costs(home, project, *files), *hook_costs(home), *footprint(home)])


if __name__ == "__main__":
    sys.exit(not main())
