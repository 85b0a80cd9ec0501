import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from memd.api.records import SubscribeParams
from memd.daemon.server import MAX_CONNECTIONS
from memd.daemon.subscriptions import MAX_WAITING, Subscriptions
from memd.search.record_index import RecordIndex
from tests.harness import put


def connect(memd):
    link = socket.socket(socket.AF_UNIX)
    link.settimeout(30)
    link.connect(str(memd.socket))
    return link


def request(method, id=1, /, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode()


def test_each_bad_line_gets_its_code_and_the_connection_goes_on(memd):
    lines = {
        b"not json": -32700,
        b'{"method": "\xff"}': -32700,
        b'{"id":1,"method":"status","params":' + b"[" * 100_000: -32700,
        b"[1]": -32600,
        request("nothing"): -32601,
        request("search"): -32602,
        request("search", query="x", limit=-1): -32602,
        request("search", query="x", stores=["a\0"]): -32001,
        request("search", query="x", cwd="/a\0"): -32602,
        request("get", id="notes:missing"): -32001,
        request("search", query="x" * 9 * 2**20): -32004,
    }
    with connect(memd) as link, link.makefile("rb") as replies:
        for line, code in lines.items():
            link.sendall(line + b"\n")
            assert json.loads(replies.readline())["error"]["code"] == code, line[:60]
        link.sendall(
            b'\n{"jsonrpc":"2.0","method":"status"}\n' + request("status", "last") + b"\r\n"
        )
        assert json.loads(replies.readline())["id"] == "last"


def test_stalled_clients_hold_up_nobody(memd):
    with ExitStack() as stack:
        for _ in range(MAX_CONNECTIONS + 20):
            link = stack.enter_context(socket.socket(socket.AF_UNIX))
            link.connect(str(memd.socket))
        deaf = stack.enter_context(connect(memd))
        deaf.sendall((request("status") + b"\n") * 1000)
        assert memd.client.status()["pid"] == memd.process.pid


def test_the_socket_is_its_owners_alone(memd):
    assert memd.socket.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be a second user")
def test_another_user_is_refused_even_if_the_socket_is_open(memd, root):
    for path in (root, memd.root, memd.dir, memd.socket):
        path.chmod(0o777)
    program = (
        "import os, socket, sys; s = socket.socket(socket.AF_UNIX); os.seteuid(65534); "
        "s.connect(sys.argv[1]); sys.stdout.buffer.write(s.recv(999))"
    )
    reply = subprocess.check_output([sys.executable, "-c", program, memd.socket], timeout=30)
    assert json.loads(reply)["error"]["code"] == -32007


def test_a_subscriber_hears_of_its_stores(memd):
    changes = memd.client.subscribe(["notes"])
    memd.client.write("elsewhere", "d", "b", store="brain")
    put(memd.notes / ".draft", "walrus").rename(memd.notes / "a.md")
    assert next(changes) == {"store": "notes", "changed": ["notes:a"], "removed": []}
    memd.client.delete("notes:a")
    assert next(changes) == {"store": "notes", "changed": [], "removed": ["notes:a"]}


def test_a_subscriber_that_falls_behind_is_dropped(root):
    class Store:
        name, index = "s", RecordIndex("s", root, root / "cache")

    events = Subscriptions(stores=None)
    stream = events.subscribe(SubscribeParams())
    for _ in range(MAX_WAITING + 1):
        events.note_change(Store, ["a.md"], [])
    assert list(stream) == []
