"""memd beside its peers: python -m tests.benchmarks.peers [RECORDS] [--chart FILE.svg]

Each peer is skipped unless its program (`qmd`, `bm`, `memsearch`) is on PATH. Each gets a
throw-away home and its own copy of the records. Warm figures are memd's over its socket and the
peers' over MCP.

The records have about 60 words. memd and qmd are timed in turns. basic-memory is timed afterwards,
so its ratios drift with the machine.
"""

import argparse
import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import hf_hub_download

from tests.benchmarks import measure as m
from tests.benchmarks.chart import bar_chart
from tests.harness import MODELS, clean_environment, put, wait_until

MODEL = "Xenova/all-MiniLM-L6-v2"
# figure, peer, how many times faster memd must be
TARGETS = [
    ("shell search", "qmd", 10),
    ("warm keyword search", "qmd", 20),
    ("warm hybrid search", "basic-memory", 30),
    ("write to searchable", "basic-memory", 30),
]
# Few words, because qmd finds only records that hold every one.
QUESTIONS = m.questions(100, words=4)


class Peer:
    def __init__(self, root, size, **variables):
        self.root, self.notes = root, root / "notes"
        m.write_corpus(self.notes, size)
        self.env = clean_environment() | {"HOME": str(root), "HF_HOME": MODELS} | variables

    def run(self, *command):
        options = {"env": self.env, "cwd": self.root, "capture_output": True, "text": True}
        done = subprocess.run([*map(str, command)], stdin=subprocess.DEVNULL, **options)
        assert done.returncode == 0, done.stderr[-2000:]
        return done.stdout

    def seconds(self, *command):
        return m.median_seconds(lambda _: self.run(*command))

    @contextmanager
    def mcp(self, *command):
        """Yields a function that calls a tool, and the server's process id."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=self.env, cwd=self.root, **pipes) as server:

            def send(**message):
                server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
                server.stdin.flush()

            def ask(method, **params):
                send(id=1, method=method, params=params)
                while "id" not in (reply := json.loads(server.stdout.readline())):
                    pass
                assert "result" in reply and not reply["result"].get("isError"), reply
                return json.dumps(reply["result"])

            try:
                client = {"name": "benchmark", "version": "1"}
                ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
                send(method="notifications/initialized")
                yield lambda tool, **args: ask("tools/call", name=tool, arguments=args), server.pid
            finally:
                server.terminate()


def warm(search):
    for question in QUESTIONS[:5]:
        search(question)
    return m.median_seconds(search, QUESTIONS[5:])


@contextmanager
def over_socket(home):
    """Yields a function that searches on one connection, as with the peers."""
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as replies:
        link.connect(str(home.socket))

        def search(query):
            request = {"jsonrpc": "2.0", "id": 1, "method": "search", "params": {"query": query}}
            link.sendall(json.dumps(request).encode() + b"\n")
            return json.loads(replies.readline())["result"]

        assert search("exception")["hits"]
        yield search


def write_to_searchable(notes, finds, times):
    """From saving a file, after a quiet moment, to a search that returns it."""
    seconds = []
    for number in range(times):
        time.sleep(1)
        word, start = f"fresh{number}word", time.perf_counter()
        put(notes / f"added-{number}.md", f"{word}\n")
        wait_until(lambda: f"added-{number}" in finds(word), 120, step=0.002)  # noqa: B023
        seconds.append(time.perf_counter() - start)
    return m.percentile(seconds, 0.5)


def tree_megabytes(pid):
    """Of a process and its children: a launcher may start the real server."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True).split()
    children = [int(c) for c, p in zip(table[::2], table[1::2], strict=True) if int(p) == pid]
    return m.resident_megabytes(pid) + sum(map(tree_megabytes, children))


def memd(root, size):
    with m.user(root) as home:
        m.write_corpus(home.notes, size)
        figures = {"cold keyword index": m.median_seconds(lambda _: home.start().settle())}
        figures["shell search"] = m.median_seconds(lambda q: home.ok("search", q), QUESTIONS[:31])
        with over_socket(home) as search:
            figures["warm keyword search"] = warm(search)
        figures["keyword memory"] = m.resident_megabytes(home.process.pid)
        vectors = m.median_seconds(lambda _: home.configure(search={}).settle())
        assert home.client.search("class")["mode"] == "hybrid"
        figures["cold hybrid index"] = figures["cold keyword index"] + vectors
        with over_socket(home) as search:
            figures["warm hybrid search"] = warm(search)
        finds = lambda word: str(home.files(word, mode="keyword"))  # noqa: E731
        figures["write to searchable"] = write_to_searchable(home.notes, finds, 11)
        return {"memd": figures | {"hybrid memory": m.resident_megabytes(home.process.pid)}}


def qmd(root, size):
    """Its searches take turns with memd's, since the machine's speed drifts."""
    peer, ours, theirs = Peer(root / "qmd", size), {}, {}
    adding = ("qmd", "collection", "add", peer.notes, "--name", "n")
    theirs["cold keyword index"] = peer.seconds(*adding)
    with m.user(root / "memd") as home:
        m.write_corpus(home.notes, size)
        home.start().settle()
        ours["shell search"], theirs["shell search"] = m.in_turns(
            lambda query: home.ok("search", query),
            lambda query: peer.run("qmd", "search", query, "--json", "-n", "5"),
            QUESTIONS[:31],
        )
        with peer.mcp("qmd", "mcp") as (call, pid), over_socket(home) as our_search:

            def search(query):
                searches = [{"type": "lex", "query": query}]
                return call("query", searches=searches, rerank=False, limit=5)

            assert "note-" in search("exception")
            ours["warm keyword search"], theirs["warm keyword search"] = m.in_turns(
                our_search, search, QUESTIONS, run=20
            )
            theirs["keyword memory"] = tree_megabytes(pid)
    return {"memd": ours, "qmd": theirs}


def lend_model(cache):
    """Puts memd's int8 model where fastembed looks for its MiniLM, so that both run the same."""
    repository, revision = cache / "models--Qdrant--all-MiniLM-L6-v2-onnx", "0" * 40
    put(repository / "refs/main", revision)
    files = ["config.json", "special_tokens_map.json", "tokenizer_config.json", "tokenizer.json"]
    for name, source in {
        "model.onnx": "onnx/model_quantized.onnx",
        **{f: f for f in files},
    }.items():
        data = Path(hf_hub_download(MODEL, source)).read_bytes()
        if name == "tokenizer.json":  # its padding to 128 tokens would slow every query
            data = json.dumps(json.loads(data) | {"padding": None})
        put(repository / "snapshots" / revision / name, data)
    return cache


def basic_memory(root, size):
    peer = Peer(
        root,
        size,
        BASIC_MEMORY_HOME=str(root / "notes"),
        BASIC_MEMORY_NO_PROMOS="1",
        BASIC_MEMORY_AUTO_UPDATE="false",
        BASIC_MEMORY_FORCE_LOCAL="true",
        FASTMCP_CHECK_FOR_UPDATES="off",
        BASIC_MEMORY_SEMANTIC_EMBEDDING_MODEL="sentence-transformers/all-MiniLM-L6-v2",
        BASIC_MEMORY_SEMANTIC_EMBEDDING_CACHE_DIR=str(lend_model(root / "models")),
        HF_HUB_OFFLINE="1",
    )
    figures = {"cold keyword index": peer.seconds("bm", "reindex", "--search")}
    vectors = peer.seconds("bm", "reindex", "--embeddings")
    figures["cold hybrid index"] = figures["cold keyword index"] + vectors
    shell = lambda question: peer.run("bm", "tool", "search-notes", question)  # noqa: E731
    figures["shell search"] = m.median_seconds(shell, QUESTIONS[:3])
    with peer.mcp("bm", "mcp") as (call, pid):

        def search(query, kind="text"):
            return call("search_notes", query=query, search_type=kind, page_size=5)

        assert "note-" in search("exception", "hybrid")
        wait_until(lambda: m.idle_share(pid, 3) < 0.1, 900)  # its scan at start
        figures["warm keyword search"] = warm(search)
        figures["warm hybrid search"] = warm(lambda query: search(query, "hybrid"))
        figures["write to searchable"] = write_to_searchable(peer.notes, search, 5)
        return {"basic-memory": figures | {"hybrid memory": tree_megabytes(pid)}}


def memsearch(root, size):
    peer = Peer(root, size)
    peer.run("memsearch", "config", "set", "embedding.provider", "onnx")
    peer.run("memsearch", "config", "set", "embedding.model", MODEL)

    def search(query):
        return peer.run("memsearch", "search", query, "-k", "5", "-j")

    figures = {"cold hybrid index": peer.seconds("memsearch", "index", peer.notes)}
    assert "note-" in search("exception")
    return {"memsearch": figures | {"shell search": m.median_seconds(search, QUESTIONS[:3])}}


TOOLS = {
    "qmd": (qmd, "qmd"),
    "basic-memory": (basic_memory, "bm"),
    "memsearch": (memsearch, "memsearch"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=int, nargs="?", default=2000)
    parser.add_argument("--chart")
    arguments = parser.parse_args()
    installed = {name: run for name, (run, program) in TOOLS.items() if shutil.which(program)}
    print("skipped:", ", ".join(TOOLS.keys() - installed.keys()) or "none")
    results = {}
    for run in (memd, *installed.values()):
        with m.scratch() as root:
            for name, figures in run(root / "home", arguments.records).items():
                results.setdefault(name, {}).update(figures)
    for name, figures in results.items():
        for figure, value in figures.items():
            shown = f"{value:.0f} MB" if "memory" in figure else f"{value * 1e3:.1f} ms"
            print(f"{name}, {figure}: {shown}", flush=True)
    for figure, peer, least in TARGETS:
        if peer in results:
            lead = results[peer][figure] / results["memd"][figure]
            verdict = "ok" if lead >= least else "MISSED"
            print(f"{figure}: {lead:.1f}x faster than {peer} (at least {least}x) {verdict}")
    if arguments.chart:
        groups = {
            figure: {name: found[figure] for name, found in results.items() if figure in found}
            for figure, _, _ in TARGETS
        }
        with open(arguments.chart, "w") as file:
            file.write(bar_chart(groups))


if __name__ == "__main__":
    main()
