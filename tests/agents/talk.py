"""Playing an agent: hook events, and MCP through the SDK's own client."""

import itertools
import json
import subprocess
from pathlib import Path

from mcp import Client, StdioServerParameters

from tests.harness import MEMD, wait_until


def event(name, session="one", **fields):
    return json.dumps({"hook_event_name": name, "session_id": session, **fields})


def context_of(output):
    return json.loads(output)["hookSpecificOutput"]["additionalContext"] if output else ""


def hook_until_heard(command, home, payload):
    """Runs a hook as an agent's settings spell it. On a busy machine it may give up: try again."""

    def attempt():
        options = {"input": payload, "capture_output": True, "text": True, "check": True}
        return context_of(subprocess.run(command, shell=True, env=home.env, **options).stdout)

    return wait_until(attempt)


def mcp_client(home, *options, cwd=None, mode="auto"):
    server = StdioServerParameters(
        command=MEMD, args=["mcp", *map(str, options)], env=home.env, cwd=cwd or home.root
    )
    return Client(server, mode=mode)


async def use(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert bool(result.is_error) == fails, result.content
    return result.content[0].text


class Conversation:
    """An MCP client that writes the lines itself, for what the SDK's would not do or would hide."""

    def __init__(self, home, cwd=None, env=None, **options):
        self.process = subprocess.Popen(
            [MEMD, "mcp"],
            env=home.env | (env or {}),
            cwd=cwd or home.root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            **options,
        )
        self._ids = itertools.count()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.terminate()

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, **params):
        id = next(self._ids)
        self.send(id=id, method=method, params=params)
        reply = self.read()
        assert reply["id"] == id and "result" in reply, reply
        return reply["result"]

    def open(self, version="2025-06-18", name="test"):
        """Gives the answers to `initialize` and to `tools/list`."""
        client = {"name": name, "version": "1"}
        hello = self.ask("initialize", protocolVersion=version, capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")
        return hello, self.ask("tools/list")

    def use(self, tool, **arguments):
        return self.ask("tools/call", name=tool, arguments=arguments)["content"][0]["text"]


def hosts_of(home):
    return [pid for pid, words in processes_of(home).items() if "memd.agents.mcp.host" in words]


def processes_of(home):
    """The command line of each process that runs under this home, by id. Linux only."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if f"MEMD_HOME={home.dir}".encode() in (folder / "environ").read_bytes().split(b"\0"):
                found[int(folder.name)] = (folder / "cmdline").read_text().split("\0")
        except OSError:
            continue
    return found
