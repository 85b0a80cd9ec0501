"""Code search on Python's standard library: `python -m tests.benchmarks.code`. It needs ripgrep.

Indexing is held against tree-sitter's parse alone, a warm query against ripgrep, and an edit
against the same in a tree of five files.
"""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from statistics import median

import tree_sitter
import tree_sitter_python

from tests.benchmarks import measure
from tests.benchmarks.measure import median_seconds, report_ratio
from tests.harness import wait_until

RECORDS = 500
# A query, and what one would give ripgrep for it.
QUERIES = {
    "HTTPConnection": "HTTPConnection",
    "urlsplit": "urlsplit",
    "how are cookies parsed": "cookie",
    "retry when a system call is interrupted": "EINTR",
    "thread pool shutdown": "shutdown",
    "read a compressed archive member": "decompress",
    "rotating log files": "rotat",
}


def copy_library(tree, part):
    left_out = shutil.ignore_patterns("site-packages", "__pycache__", "config-*", "lib-dynload")
    shutil.copytree(os.path.join(sysconfig.get_path("stdlib"), part), tree, ignore=left_out)
    return tree


def parsing_seconds(tree):
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
    return sum(measure.timings(lambda file: parser.parse(file.read_bytes()), tree.rglob("*.py")))


def memory_seconds(home, questions, going_on):
    """The median of memory queries, some ten a second, for as long as something goes on."""
    seconds = []
    for question in questions:
        if seconds and not going_on(len(seconds)):
            break
        seconds += measure.timings(home.client.search, [question])
        time.sleep(0.1)
    return median(seconds)


def files_to_embed(home):
    return home.client.status()["model"]["pending"]


def edit_seconds(home, tree):
    def edit(number):
        name = f"walrus{number}"
        (tree / "edited.py").write_text(f"def {name}():\n    pass\n")
        hits = lambda: home.client.code_search(tree, name, limit=1)["hits"]  # noqa: E731
        wait_until(lambda: [hit["symbol"] for hit in hits()] == [name], step=0.01)

    return median_seconds(edit, range(25))


def ripgrep(tree, word):
    subprocess.run(["rg", "-in", word, tree], capture_output=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--package", default="", help="only this one, for a quick trial")
    arguments = parser.parse_args()
    with measure.scratch() as root, measure.user(root / "home") as home:
        tree = copy_library(root / "library", arguments.package)
        small = copy_library(root / "small", "json")
        measure.write_corpus(home.notes, RECORDS)
        home.configure(search={"embeddings": True}).start().settle()
        questions = measure.questions(5000)
        idle = memory_seconds(home, questions, lambda count: count < 100)

        parsing = parsing_seconds(tree)
        start = time.perf_counter()
        home.client.code_index(tree)
        busy = memory_seconds(
            home, questions, lambda _: home.client.status()["code"][0]["indexing"]
        )
        indexing = time.perf_counter() - start
        parsing = (parsing + parsing_seconds(tree)) / 2
        embedding = memory_seconds(
            home, questions, lambda count: count < 100 and files_to_embed(home)
        )
        home.settle()
        complete = time.perf_counter() - start
        assert home.client.status()["model"]["state"] == "ready"

        searching = median_seconds(
            lambda query: home.client.code_search(tree, query), [*QUERIES] * 9
        )
        grepping = median_seconds(lambda word: ripgrep(tree, word), [*QUERIES.values()] * 3)
        home.client.code_search(small, "json")
        edits = edit_seconds(home, tree), edit_seconds(home, small)

        print(f"{home.client.status()['code'][0]['files']} files, {os.cpu_count()} cores")
        met = [
            report_ratio("Keyword-searchable, against parsing alone", indexing, parsing, 3),
            report_ratio("All vectors, against parsing alone", complete, parsing, 60),
            report_ratio("A warm query, against ripgrep", searching, grepping, 1),
            report_ratio("An edit, against one in a tree of five files", *edits, 2),
            report_ratio("A memory query while indexing, against idle", busy, idle, 2),
            report_ratio("A memory query while embedding, against idle", embedding, idle, 2),
        ]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
