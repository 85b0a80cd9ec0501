"""Search by meaning: with the real model, and with an endpoint that the tests serve."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.harness import MODELS, note, put, wait_until

RECORDS = {
    "db": note("Customer rows live in PostgreSQL 16.", description="Our database"),
    "lunch": note("On Fridays we order pizza for everyone.", tags=["food"]),
    "ship": note("Releases go out on Tuesday, once the smoke tests pass."),
}
LONG = "".join(f"Section {i}. " + f"Some words about topic {i}. " * 6 + "\n\n" for i in range(12))


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.keys.add(self.headers["Authorization"])
        self.server.gate.wait(30 if len(request.get("input", ())) > 1 else 0)
        if self.server.broken:
            return self.send_error(503)
        if self.path == "/v1/chat/completions":
            self.server.chats.append(request)
            reply = {"choices": [{"message": {"content": "#Food, invented"}}]}
        else:
            self.server.texts += request["input"]
            reply = {"data": [{"embedding": bag(text)} for text in request["input"]]}
        self.send_response(200)
        self.end_headers()
        return self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


def bag(text):
    places = {zlib.crc32(word.encode()) % 256 for word in text.lower().split()}
    return [float(place in places) for place in range(256)]


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.texts, server.chats, server.keys, server.broken = [], [], set(), False
        server.gate = threading.Event()
        server.gate.set()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.gate.set()
        server.shutdown()


@pytest.fixture
def filled(home):
    for name, text in RECORDS.items():
        put(home.notes / f"{name}.md", text)
    return home


def test_the_real_model_finds_by_meaning_and_knows_when_to_say_nothing(filled):
    memd = filled.configure(search={}).start().settle()
    client = memd.client
    assert client.status()["model"]["state"] == "ready"
    result = client.search("when do we deploy new versions?")
    assert (result["mode"], result["hits"][0]["file"]) == ("hybrid", "ship.md")
    assert memd.files("relational storage", mode="semantic")[0] == "db.md"
    assert memd.files("relational storage", mode="keyword") == []
    assert client.context("which database holds the customers?")["ids"] == ["notes:db"]
    assert client.context("explain how the tides work")["text"] == ""
    assert client.search("cuisine")["hint_tags"] == ["food"]
    reworded = "We keep customer rows in Postgres, version 16."
    again = client.write("pg", "Our database", reworded, store="notes")
    assert again["similar"] == ["notes:db"]

    folder = next(Path(MODELS).glob("hub/models--Xenova--all-MiniLM-L6-v2/snapshots/*"))
    memd.configure(search={"model": folder}).settle()
    assert client.status()["model"]["name"] == str(folder)
    assert memd.files("when do we deploy?", mode="semantic")[0] == "ship.md"


def test_without_the_model_keywords_answer_and_the_reply_says_so(filled, root):
    filled.env |= {"HF_HOME": str(root / "no-models"), "HF_HUB_OFFLINE": "1"}
    memd = filled.configure(search={}).start().settle()
    result = memd.client.search("pizza")
    assert (result["mode"], result["hits"][0]["file"]) == ("keyword", "lunch.md")
    assert "keywords only" in result["notes"][0]
    assert memd.client.status()["model"]["state"] == "failed"


def test_a_rename_a_restart_and_an_unchanged_passage_cost_nothing(home, endpoint):
    put(home.notes / "long.md", note(LONG, name="long"))
    home.env["KEY"] = "k"
    home.configure(search={"endpoint": endpoint.url, "api_key_env": "KEY"}).start().settle()
    assert (len(endpoint.texts) > 10, endpoint.keys) == (True, {"Bearer k"})
    endpoint.texts.clear()
    (home.notes / "long.md").rename(home.notes / "moved.md")
    home.settle().stop()
    home.start().settle().call("reindex")
    assert home.settle() and endpoint.texts == ["memory"]  # the probe of the vectors' width
    put(home.notes / "moved.md", note(LONG.replace("Section 5", "Part 5"), name="long"))
    assert home.settle() and 1 < len(endpoint.texts) <= 3


def test_a_record_without_a_vector_ranks_fairly(filled, endpoint):
    memd = filled.configure(search={"endpoint": endpoint.url}).start().settle()
    endpoint.gate.clear()
    memd.client.write("new", "Pizza order", f"Order pizza from the corner shop.\n\n{LONG}")
    assert memd.files("order pizza from the shop")[0] == "new.md"
    assert memd.client.status()["model"]["pending"] == 1


def test_an_endpoint_that_fails_and_comes_back(filled, endpoint):
    memd = filled.configure(search={"endpoint": endpoint.url}).start().settle()
    endpoint.broken = True
    result = memd.client.search("pizza")
    assert (result["mode"], len(result["hits"])) == ("keyword", 1)
    endpoint.broken = False
    wait_until(lambda: memd.client.search("pizza")["mode"] == "hybrid", step=0.2)


def test_hint_tags_from_a_chat_endpoint_are_cached_and_fail_silently(filled, endpoint):
    memd = filled.configure(search={"embeddings": False, "hint_endpoint": endpoint.url}).start()
    for _ in range(2):
        result = memd.client.search("hungry")
        assert (result["hint_tags"], result["hits"][0]["file"]) == (["food"], "lunch.md")
    assert len(endpoint.chats) == 1
    assert "pizza" not in str(endpoint.chats)
    endpoint.broken = True
    assert memd.client.search("thirsty") == {"mode": "keyword", "hits": []}
