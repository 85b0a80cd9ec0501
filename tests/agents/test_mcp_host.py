"""Many relays, and the one process that speaks MCP for them."""

import asyncio
import json
import os
import signal
import socket
import stat
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from memd.agents.mcp import frames
from memd.agents.mcp.openings import Openings
from tests.agents.talk import Conversation, hosts_of, mcp_client, processes_of, use
from tests.harness import put, repository, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they read /proc")


def kill_host(home):
    (host,) = wait_until(lambda: hosts_of(home))
    os.kill(host, signal.SIGKILL)
    wait_until(lambda: host not in processes_of(home))


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def appending(text):
    arguments = {"id": "notes:log", "text": text}
    return {"method": "tools/call", "params": {"name": "append", "arguments": arguments}}


@pytest.fixture
def listener(home):
    """In the place of the host, so that a test can play one."""
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(home.mcp_socket))
        listener.listen()
        listener.settimeout(30)
        yield listener


@contextmanager
def welcomed(listener):
    """Gives the next relay's link, once it has sent a message."""
    with listener.accept()[0] as link, link.makefile("rb") as lines:
        assert frames.decode(lines.readline())["kind"] == "hello"
        link.sendall(frames.encode("welcome"))
        assert frames.decode(lines.readline())["kind"] == "message"
        yield link, lines


def test_connections_share_a_private_host_and_nothing_else(memd):
    shop, extra = repository(memd.root / "shop"), memd.root / "extra"
    memd.client.write("port", "The port", "The shop's port is 8443.", cwd=shop)
    put(extra / "port.md", "The extra port is 9000.")
    own = {"MEMD_STORE_DIR": str(extra), "API_TOKEN": "for-one-agent"}
    with Conversation(memd, env=own) as one, Conversation(memd, cwd=shop) as two:
        assert one.open("2025-03-26")[0]["protocolVersion"] == "2025-03-26"
        assert two.open("2025-06-18")[0]["protocolVersion"] == "2025-06-18"
        wait_until(lambda: "9000" in one.use("search", query="port"))
        assert "8443" not in one.use("search", query="port", cwd=".")
        assert "8443" in two.use("search", query="port", cwd=".")

        (host,) = hosts_of(memd)
        with open(f"/proc/{host}/environ", "rb") as variables:
            assert b"for-one-agent" not in variables.read()
        assert stat.S_IMODE(memd.mcp_socket.stat().st_mode) == 0o600
        for pid in (one.process.pid, memd.process.pid):
            with open(f"/proc/{pid}/maps") as libraries:
                assert "pydantic" not in libraries.read()

        with ExitStack() as stack:  # more than the SDK has threads
            hello = {"version": "0", "instructions": "", "tools": [], "follow_roots": False}
            for _ in range(50):
                link = stack.enter_context(socket.socket(socket.AF_UNIX))
                link.connect(str(memd.mcp_socket))
                link.sendall(frames.encode("hello", **hello))
                assert link.recv(100)
            assert "8443" in two.use("search", query="port")

        memd.dir.rename(memd.root / "removed")
        wait_until(lambda: not hosts_of(memd))


def test_a_host_that_is_killed_is_replaced_and_a_write_under_way_is_made_once(memd):
    log = put(memd.notes / "log.md", "Start.\n")
    memd.settle()
    with Conversation(memd) as agent:
        agent.open()
        with frozen(memd.process.pid):
            agent.send(id="kept", **appending("Once."))
            agent.send(id="kept", **appending("Same id."))
            assert "not answered yet" in agent.read()["error"]["message"]
            agent.ask("ping")
            agent.ask("ping")  # by now the tool waits for the daemon
            with frozen(hosts_of(memd)[0]):
                agent.send(id="dropped", **appending("Cancelled."))
                agent.send(method="notifications/cancelled", params={"requestId": "dropped"})
                agent.ask("tools/list")
            kill_host(memd)
        reply = agent.read()
        assert (reply["id"], reply["result"]["isError"]) == ("kept", False)
        assert "Once." in agent.use("get", id="notes:log")
    assert log.read_text().split() == ["Start.", "Once."]


def test_relays_that_start_together_start_one_host(home):
    with ExitStack() as stack:
        agents = [stack.enter_context(Conversation(home)) for _ in range(4)]
        for _ in range(2):
            for agent in agents:
                agent.send(id=1, method="ping")
            assert [agent.read()["result"] for agent in agents] == [{}] * 4
            kill_host(home)  # which expects just one


def test_a_request_that_no_host_survives_gets_an_error_and_runs_once(memd, listener):
    log = put(memd.notes / "log.md", "Start.\n")
    memd.settle()
    with Conversation(memd) as agent:
        agent.send(id=7, **appending("Once."))
        for _ in range(3):
            with welcomed(listener) as (link, lines):
                link.sendall(frames.encode("run", id="7", roots=[]))
                assert frames.decode(lines.readline())["text"].startswith("Added to notes:log")
        assert "may have taken effect" in agent.read()["error"]["message"]
    assert log.read_text().split() == ["Start.", "Once."]


def test_a_host_gives_way_to_a_newer_relay_and_to_stop(home):
    async def converse():
        async with mcp_client(home) as client:
            await use(client, "unknown", fails=True)
            (older,) = hosts_of(home)
            with socket.socket(socket.AF_UNIX) as link:
                link.connect(str(home.mcp_socket))
                link.sendall(frames.encode("hello", version="999.0"))
                assert link.recv(100) == b""
            assert "There is no tool" in await use(client, "unknown", fails=True)
            assert older not in hosts_of(home)

            home.ok("stop")
            assert not hosts_of(home) and not home.mcp_socket.exists()

    asyncio.run(converse())


def test_a_later_conversation_opens_without_waiting_for_a_host(home):
    with Conversation(home) as first:
        answers = first.open(name="first-agent")
        first.ask("ping")
    assert "first-agent" not in (home.dir / "cache/mcp.json").read_text()
    (host,) = hosts_of(home)
    with ExitStack() as stack:
        with frozen(host):
            second = stack.enter_context(Conversation(home))
            assert second.open(name="second-agent") == answers
        assert "There is no tool" in second.use("unknown")
    kill_host(home)
    home.ok("stop")
    assert not home.mcp_socket.exists()


def test_an_answer_is_kept_only_for_the_same_question(root, monkeypatch):
    def questions(version="2025-06-18", **listing):
        openings = Openings(root)
        hello = {"method": "initialize", "params": {"protocolVersion": version}}
        return [*map(openings.question, [hello, {"method": "tools/list", "params": listing}])]

    usual = questions()
    assert questions() == usual and questions(cursor="2")[1] != usual[1]
    assert not {*questions("2025-03-26")} & {*usual}
    assert Openings(root).question({"method": "tools/list"}) not in usual
    assert Openings(root).question({"method": "tools/call"}) is None
    monkeypatch.setattr("memd.agents.mcp.openings.VERSION", "999.0")
    assert not {*questions()} & {*usual}

    for damage in ('{"cut', "[]", json.dumps({usual[0]: 1})):
        put(root / "mcp.json", damage)
        assert Openings(root).recall(usual[0]) is None
        Openings(root).keep(usual[0], {"kept": True})
        assert Openings(root).recall(usual[0]) == {"kept": True}


def test_where_no_host_can_listen_a_script_still_gets_every_answer(home):
    client = {"name": "script", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    with Conversation(home, env={"MEMD_SOCKET": str(home.dir / ("long" * 30))}) as script:
        script.send(id=1, method="initialize", params=hello)
        script.process.stdin.write(b"\xff no JSON\n[]\n")
        script.send(id=2, method="tools/call", params=3)
        script.send(id=3, method="tools/call", params={"name": "get", "arguments": {"id": "x"}})
        script.process.stdin.close()
        replies = {reply["id"]: reply for reply in map(json.loads, script.process.stdout)}
    assert "result" in replies[1] and "error" in replies[2]
    assert "MEMD_SOCKET" in replies[3]["result"]["content"][0]["text"]
    assert not processes_of(home)


def test_a_terminated_relay_empties_its_process_group_before_it_is_reaped(home, listener):
    """Codex waits for that at its exit."""
    with Conversation(home, process_group=0) as agent:
        agent.send(id=1, method="ping")
        with welcomed(listener):
            os.killpg(agent.process.pid, signal.SIGTERM)
            os.waitid(os.P_PID, agent.process.pid, os.WEXITED | os.WNOWAIT)
        with pytest.raises(ProcessLookupError):
            os.killpg(agent.process.pid, 0)


def test_a_relay_leaves_a_hanging_host_that_has_lost_its_socket(memd):
    put(memd.notes / "log.md", "Start.\n")
    memd.env["HOMEBREW_TOKEN"] = "for the agent alone"
    with Conversation(memd.settle()) as agent:
        agent.open()
        agent.ask("ping")
        (host,) = hosts_of(memd)
        if sys.platform == "linux":
            assert b"HOMEBREW" not in Path(f"/proc/{host}/environ").read_bytes()
        with frozen(host):
            os.unlink(f"{memd.socket}.mcp")  # as `memd stop` does once its patience has ended
            assert "Start." in agent.use("get", id="notes:log")
