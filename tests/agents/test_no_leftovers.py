import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.agents.talk import event, mcp_client, processes_of, use
from tests.benchmarks.measure import resident_megabytes
from tests.harness import note, put, wait_until


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_100_hook_calls_and_10_mcp_connections_leave_one_daemon_and_flat_memory(home):
    put(home.notes / "keys.md", note("Rotate the signing keys with vaultctl."))

    def hook(number):
        payload = event("UserPromptSubmit", f"session-{number}", prompt="rotate the signing keys")
        done = home.run("hook", input=payload)
        assert (done.returncode, done.stderr) == (0, "")
        return "vaultctl" in done.stdout

    async def connect():
        async with mcp_client(home) as client:
            assert "vaultctl" in await use(client, "search", query="signing keys")

    with ThreadPoolExecutor(5) as at_once:  # with no daemon yet
        list(at_once.map(hook, range(5)))
    asyncio.run(connect())
    daemon = home.client.status()["pid"]
    answered = sum(map(hook, range(5, 20)))
    warm = resident_megabytes(daemon)

    answered += sum(map(hook, range(20, 100)))
    for _ in range(9):
        asyncio.run(connect())

    assert answered >= 85, "of 95; on a busy machine, a few hooks may give up waiting"
    wait_until(lambda: [*processes_of(home)] == [daemon])  # the MCP host ends by itself
    assert not home.mcp_socket.exists()
    assert resident_megabytes(daemon) - warm < 5
